// Follows the job's state, and hands it to the dashboard and to the job's own panel.

import {showEnding, showFacts, showState, startDashboard} from './dashboard.js';
import {find} from './dom.js';
import {ask, end, sleep} from './link.js';

// A panel's module gives start(facts). What that returns may have restart(facts), for another
// input, and take(state).
async function follow() {
  let panel = null;
  let known = {run: -1, after: -1};
  for (let failures = 0; failures < 4;) {
    const state = await ask('state', known).catch(() => null);
    if (!state) {
      ++failures;
      await sleep(250);
      continue;
    }
    failures = 0;
    known = {run: state.run, after: state.revision ?? -1};
    if (state.facts) {
      showFacts(state.facts);
      if (panel) {
        panel.restart?.(state.facts);
      } else {
        const module = await import(`./${state.facts.panel}.js`).catch(() => null);
        if (!module) break;
        find('stage').replaceChildren();
        panel = await module.start(state.facts);
      }
    }
    showState(state);
    if (state.entries || state.cameras) panel.take?.(state);
    if (state.ending) return state.ending;
  }
  return null;
}

startDashboard();
// So that the job does not wait at its end for a page that was closed.
addEventListener('pagehide', () => navigator.sendBeacon('farewell'));
const ending = await follow();
end();
if (ending) {
  // The job stays a moment for these.
  const detail = await ask('last', {}).catch(() => null);
  if (detail?.stills) dispatchEvent(new CustomEvent('last-picture', {detail}));
  ask('farewell', {}, 'POST').catch(() => null);
}
showEnding(ending);
