import {showPosition} from './dashboard.js';
import {oncePerFrame} from './dom.js';
import {keepAsking} from './link.js';
import {clockText} from './numbers.js';

// Fetches the job's pictures as `framingOf` says, and has `show` draw the latest at each frame of
// the screen. The window then gets a "picture" event. With a `noun`, pictures are shown with their
// numbers. It returns a function that draws again.
export function watchPictures(noun, framingOf, show) {
  let latest = null;
  let [asked, answered] = ['', ''];
  const draw = oncePerFrame(() => {
    if (!latest) return;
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
    if (!reply.stills) return;
    [latest, answered] = [reply, asked];
    draw();
  });
  return draw;
}

export const coloursOf = (picture, still) => picture.array(Uint8ClampedArray, still.pixels);
