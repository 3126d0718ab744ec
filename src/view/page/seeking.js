// The scrub bar and the sliders of the filters' options. For either, the job runs again.

import {addKeys, addSection, button, find, hint, make, row, setText} from './dom.js';
import {commandLine} from './link.js';
import {clamp, clockText} from './numbers.js';

// What the job says may be older than what the user has just done.
const SETTLING_MILLISECONDS = 600;

function addScrubBar([start, end]) {
  const bar = make(
      'input', {type: 'range', id: 'scrub', ariaLabel: 'Time', min: start, max: end, step: 'any'});
  const line = commandLine('seek');
  let time = start;
  let soughtAt = -Infinity;
  let isSeeking = false;
  let isHeld = false;
  let shown = start;
  const place = (seconds) => {
    bar.value = time = clamp(seconds, start, end);
    bar.ariaValueText = clockText(time, 1);
  };
  const seek = (seconds) => {
    if (bar.disabled) return;
    place(seconds);
    soughtAt = performance.now();
    setText(find('position'), clockText(time, 3));
    line.send({time});
  };
  const follow = () => {
    if (!isHeld && !isSeeking && performance.now() - soughtAt > SETTLING_MILLISECONDS) place(shown);
  };
  place(start);
  bar.oninput = () => seek(Number(bar.value));
  bar.onpointerdown = () => isHeld = true;
  bar.onpointerup = bar.onpointercancel = () => isHeld = false;
  addEventListener('picture', ({detail}) => {
    shown = detail.time;
    follow();
  });

  addEventListener('keydown', (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    const isFree = event.target === bar || !event.target.closest('input, .scrolls');
    const target = {
      // The picture before holds any moment just before this one.
      ',': shown - 0.002,
      'j': time - 10,
      'l': time + 10,
      ...isFree && {ArrowLeft: time - 5, ArrowRight: time + 5, Home: start, End: end},
    }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    seek(target);
  });
  addKeys({
    ',': 'Step back',
    'J L': 'Ten seconds back or on',
    '← →': 'Outside the picture: five seconds back or on',
    'Home End': 'To the first or the last picture',
  });
  find('progress').before(bar);
  find('left').before(make('span', {id: 'length', className: 'figure'}, clockText(end)));
  return (state) => {
    isSeeking = state.seeking;
    follow();
  };
}

function addSlider(control, index, obstacle) {
  const {min, max} = control;
  const step = 10 ** Math.ceil(Math.log10((max - min) / 100)) / 2;
  const id = `${control.filter}-${control.option}`;
  const slider = make('input', {type: 'range', id, className: 'option', min, max, step});
  slider.disabled = Boolean(obstacle);
  const flag = make('code', {className: 'grows'});
  const show = (value) => {
    slider.value = value;
    setText(flag, `${control.flag} ${value}`);
  };
  show(control.value);
  const line = commandLine('option');
  let movedAt = -Infinity;
  slider.oninput = () => {
    movedAt = performance.now();
    show(slider.value);
    line.send({control: index, value: slider.value});
  };
  // There is no clipboard for a page that comes from another machine.
  const copy = navigator.clipboard ?
      button('Copy', () => navigator.clipboard.writeText(flag.textContent)) :
      '';
  const name = control.option[0].toUpperCase() + control.option.slice(1);
  addSection(
      control.filter, row(make('label', {htmlFor: id, title: control.help}, name), slider),
      row(flag, copy),
      hint(obstacle || 'Nothing is being written. Give this flag when you name an output.'));
  return ({value}) => performance.now() - movedAt > SETTLING_MILLISECONDS && show(value);
}

// Gives restart(facts) and take(state), as a panel has them.
export function addSeeking(facts) {
  const take = facts.span ? addScrubBar(facts.span) : null;
  const sliders = facts.controls.map((control, i) => addSlider(control, i, facts.obstacle));
  if (facts.obstacle) find('progress').title = facts.obstacle;
  return {
    // Another page may have moved them.
    restart: ({controls}) => controls.forEach((control, i) => sliders[i]?.(control)),
    take: (state) => take?.(state),
  };
}
