// What every job shows: its name, the playback controls, the progress, and the stages' loads.

import {addKeys, find, make, setText, warn} from './dom.js';
import {command} from './link.js';
import {clockText, rateText, trafficText} from './numbers.js';

const loads = new Map();
let isPaused = false;
let unit = '';
let shownMessages = '';
// A state that was on its way must not undo what the user has just done.
let commandedAt = -Infinity;

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
  setText(find('theme'), isDark ? 'Light' : 'Dark');
  dispatchEvent(new Event('theme'));
}

function setStatus(status) {
  find('status').dataset.status = status.toLowerCase();
  setText(find('status'), status);
}

function setPaused(paused) {
  isPaused = paused;
  setText(find('pause'), paused ? 'Play' : 'Pause');
}

function control(name, query, paused) {
  commandedAt = performance.now();
  setPaused(paused);
  command(name, query);
}

export function startDashboard() {
  const darkness = matchMedia('(prefers-color-scheme: dark)');
  darkness.onchange = () => setTheme(darkness.matches);
  darkness.onchange();
  find('theme').onclick = () => setTheme(document.documentElement.dataset.theme !== 'dark');

  find('pause').onclick = () => control('pause', {on: isPaused ? 0 : 1}, !isPaused);
  find('step').onclick = () => control('step', {}, true);
  find('pace').onchange = ({target}) => control('pace', {on: Number(target.checked)}, isPaused);
  addEventListener('keydown', (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === ' ' && !event.target.closest('button, [type=checkbox], select, summary')) {
      event.preventDefault();
      find('pause').click();
    } else if (event.key === '.' && !event.target.closest('input[type=number]')) {
      find('step').click();
    }
  });
  // Otherwise Space would press again what the mouse has just pressed.
  addEventListener('click', ({detail}) => {
    const focused = document.activeElement;
    if (detail > 0 && focused.matches('button, [type=checkbox]')) focused.blur();
  });
  addKeys({'Space': 'Pause or play', '.': 'Step', 'Tab': 'To the picture, and to each control'});
}

export function showFacts(facts) {
  document.title = `${facts.input} – Headrace ${facts.job}`;
  setText(find('job'), facts.job);
  setText(find('input'), facts.input.length > 48 ? `…${facts.input.slice(-46)}` : facts.input);
  find('input').title = facts.input;
  setText(find('device'), facts.device ? `${facts.backend} · ${facts.device}` : '');
  unit = facts.panel === 'beam' ? '× real time' : `${facts.unit}/s`;
  setText(find('unit'), unit);
}

export function showPosition(text) {
  setText(find('position'), text);
}

function loadRow(name) {
  if (!loads.has(name)) {
    const fill = make('div');
    const bar = make('div', {className: 'bar', role: 'meter', ariaLabel: `${name} busy`}, fill);
    const [share, traffic] = [make('span'), make('span')];
    const element = make('div', {className: 'load'}, make('span', {}, name), bar, share, traffic);
    find('stages').append(element);
    loads.set(name, {element, bar, fill, share, traffic});
  }
  return loads.get(name);
}

function showStages(state) {
  const most = Math.max(...state.stages.map((stage) => stage.load));
  for (const stage of state.stages) {
    const {element, bar, fill, share, traffic} = loadRow(stage.name);
    element.classList.toggle('busiest', stage.name === state.busiest && most > 0);
    element.classList.toggle('limits', stage.name === state.busiest && most >= 0.5);
    element.classList.toggle('idle', stage.load === 0);
    fill.style.transform = `scaleX(${stage.load})`;
    bar.ariaValueNow = Math.round(100 * stage.load);
    setText(share, `${bar.ariaValueNow}%`);
    setText(traffic, trafficText(stage.bytes_per_second));
  }
  let limit = state.limit;
  if (state.at_end && !state.ending) {
    limit = 'At the end. The job stays until the last page is closed.';
  } else if (state.paused && !state.ending) {
    limit = 'Paused. It goes on by itself ten seconds after the last page is closed.';
  } else if (most === 0) {
    limit = 'Nothing has finished in the last two seconds.';
  } else if (state.behind) {
    limit = `It cannot keep up with real time. The busiest stage is ${state.busiest}.`;
  } else if (state.busiest === 'read' && most >= 0.5 && !('progress' in state)) {
    limit = 'Waiting for the input, or decoding it, sets the pace.';
  } else if (state.paced) {
    limit = `Held to real time. The busiest stage is ${state.busiest}.`;
  }
  setText(find('limit'), limit);
}

function showMessages(messages) {
  if (messages.join('\n') === shownMessages) return;
  shownMessages = messages.join('\n');
  find('messages').hidden = false;
  const items = messages.map((text) => make('li', {}, text));
  find('messages').querySelector('ul').replaceChildren(...items);
}

export function showState(state) {
  if (performance.now() - commandedAt > 400) {
    setPaused(state.paused);
    find('pace').checked = state.paced;
  }
  showMessages(state.messages);
  if (state.seeking) setStatus('Working');
  if (state.absence) setStatus('Offline');
  if (!state.stages) return;
  if (!state.seeking && !state.absence) setStatus(isPaused ? 'Paused' : 'Running');
  setText(find('rate'), rateText(state.rate));
  showStages(state);
  if ('time' in state) showPosition(clockText(state.time, 2));
  const parts = [];
  find('progress').hidden = !('progress' in state);
  if ('progress' in state) {
    find('progress').value = state.progress;
    parts.push(`${Math.floor(100 * state.progress)}%`);
  }
  if ('seconds_left' in state && !state.paused && !state.ending)
    parts.push(`${clockText(state.seconds_left)} left`);
  setText(find('left'), parts.join(' · '));
}

// Null if the job went without a word.
export function showEnding(ending) {
  for (const id of ['pause', 'step', 'pace']) find(id).disabled = true;
  for (const slider of document.querySelectorAll('#scrub, .option')) slider.disabled = true;
  setStatus(!ending ? 'Disconnected' : ending.has_failed ? 'Failed' : 'Ended');
  const text = ending?.summary ||
      (ending ? 'The job failed; its terminal says why.' : 'The job no longer answers.');
  setText(find('limit'), text);
  if (ending?.has_failed) warn(text, true);
  const waiting = document.querySelector('.waiting');
  if (waiting) setText(waiting, text);
}
