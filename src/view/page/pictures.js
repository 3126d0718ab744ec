import {showPosition} from './dashboard.js';
import {find, make, oncePerFrame} from './dom.js';
import {keepAsking} from './link.js';
import {clockText} from './numbers.js';

// Fetches the job's pictures as `framingOf` says, and has `show` draw the latest at each frame of
// the screen. The window then gets a "picture" event. With a `noun`, pictures are shown with their
// numbers. It returns a function that draws again.
export function watchPictures(noun, framingOf, show) {
  const waiting = make('p', {className: 'waiting'}, 'Waiting for the next picture.');
  find('stage').append(waiting);
  let latest = null;
  let isFinal = false;
  let [asked, answered] = ['', ''];
  const draw = oncePerFrame(() => {
    if (!latest) return;
    waiting.remove();
    show(latest);
    const parts = latest.time === null ? [] : [clockText(latest.time, 3)];
    if (noun) parts.push(`${noun} ${latest.number.toLocaleString('en')}`);
    showPosition(parts.join(' · '));
    dispatchEvent(new CustomEvent('picture', {detail: latest}));
  });
  const queryOf = () => {
    const framing = framingOf();
    asked = JSON.stringify(framing);
    return {...framing, after: asked === answered ? latest.serial : -1};
  };
  keepAsking('picture', queryOf, (reply) => {
    if (!reply.stills || isFinal) return;
    [latest, answered] = [reply, asked];
    draw();
  });
  addEventListener('last-picture', ({detail}) => {
    if (detail.serial < latest?.serial) return;
    [latest, isFinal] = [detail, true];
    draw();
  });
  return draw;
}

export const coloursOf = (picture, still) => picture.array(Uint8ClampedArray, still.pixels);
