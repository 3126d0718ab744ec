// Filters of video: a wipe between the input and the result, and what the footage is.

import {addSection, find, hint, make, row, setText} from './dom.js';
import {clamp, clockText, percent} from './numbers.js';
import {coloursOf, watchPictures} from './pictures.js';
import {addSeeking} from './seeking.js';
import {Timeline} from './timeline.js';
import {Camera, drawStill, Viewport, zoomControls} from './viewport.js';

// In the order of deinterlace::Footage.
const FOOTAGE_COLOURS =
    ['#2f9bc1', '#3fa867', '#9a74d6', '#e08a2b', '#cf5d8a', '#b5a62b', '#8a6d5c'];

const spanText = (section) => `${clockText(section.start, 1)}–${clockText(section.end, 1)}`;

// The divider keeps its place on the screen while the picture moves under it.
function addWipe(viewport, before) {
  const slider = make('input', {type: 'range', id: 'wipe', min: 0, max: 100, value: 50});
  const tag = (text) => make('span', {className: 'tag'}, text);
  const divider = make('div', {className: 'divider'}, tag('Before'), tag('After'));
  viewport.element.append(divider);
  const span = () => {
    const {left, width} = viewport.rect;
    return [Math.max(left, 0), Math.min(width, viewport.room.width)];
  };
  let share = 0.5;
  viewport.onLayOut = () => {
    const [first, length] = span();
    const {left, top, width, height} = viewport.rect;
    const x = first + share * length;
    divider.hidden = !viewport.size;
    Object.assign(divider.style, {
      left: `${x}px`,
      top: `${Math.max(top, 0)}px`,
      height: `${Math.min(height, viewport.room.height)}px`,
    });
    before.style.clipPath = `inset(0 ${percent(1 - (x - left) / width)} 0 0)`;
  };
  slider.oninput = () => {
    share = slider.value / 100;
    viewport.layOut();
  };
  divider.onpointerdown = (event) => {
    event.stopPropagation();
    divider.setPointerCapture(event.pointerId);
  };
  divider.onpointermove = (event) => {
    if (!divider.hasPointerCapture(event.pointerId)) return;
    const [first, length] = span();
    const x = event.clientX - viewport.element.getBoundingClientRect().left;
    share = clamp((x - first) / length, 0, 1);
    slider.value = 100 * share;
    viewport.layOut();
  };
  return row(make('label', {htmlFor: 'wipe'}, 'Wipe'), slider);
}

function sectionItem(section) {
  const chip = make('span', {className: 'chip'});
  chip.style.setProperty('--colour', FOOTAGE_COLOURS[section.footage]);
  const text = make('span', {className: 'grows'}, section.text);
  return make(
      'li', {className: 'row'}, chip, text, make('span', {className: 'hint'}, spanText(section)));
}

function remarksOn(section) {
  const remarks =
      [`${section.frames.toLocaleString('en')} frame${section.frames === 1 ? '' : 's'}`];
  if (section.flagged) remarks.push(`flagged ${section.flagged}`);
  if (section.cadence_breaks > 0) remarks.push(`cadence breaks: ${section.cadence_breaks}`);
  return remarks.join(' · ');
}

export function start(facts) {
  const viewport = new Viewport(new Camera(), 'The picture');
  const canvases = [make('canvas', {id: 'before'}), make('canvas', {id: 'after'})];
  const before = make('div', {className: 'layer'}, canvases[0]);
  const hasResult = facts.job !== 'inspect';
  viewport.sheet.append(...(hasResult ? [canvases[1], before] : [before]));
  find('stage').append(viewport.element);
  addSection('Picture', hasResult ? addWipe(viewport, before) : '', zoomControls(viewport));
  const seeking = addSeeking(facts);

  const describe = (section) => ({
    colour: FOOTAGE_COLOURS[section.footage],
    title: `${spanText(section)}: ${section.text}`,
  });
  const timeline = new Timeline('Content so far', describe);
  if (facts.has_content) find('strip').append(timeline.element);
  const finding = make('p', {className: 'finding', id: 'finding'}, '–');
  const remarks = hint('');
  const list = make('ul', {className: 'scrolls', tabIndex: 0, ariaLabel: 'Sections', hidden: true});
  if (facts.has_content) addSection('Content', finding, remarks, list);

  let time = Infinity;
  watchPictures(null, () => viewport.camera.framing(), (picture) => {
    // The input is cut to the part that the result shows, and is stretched to its shape.
    viewport.fit(picture.stills.at(-1));
    picture.stills.forEach((still, i) => drawStill(canvases[i], still, coloursOf(picture, still)));
    time = picture.time;
    timeline.setTime(time);
  });

  return {
    restart(latest) {
      timeline.clear();
      seeking.restart(latest);
    },
    take(state) {
      const {entries} = state;
      seeking.take(state);
      timeline.update(entries);
      const sections = [...timeline.entries.values()].sort((a, b) => b.number - a.number);
      const shown = sections.find((section) => section.start <= time) ?? sections[0];
      if (!shown) return;
      setText(finding, shown.text[0].toUpperCase() + shown.text.slice(1));
      setText(remarks, remarksOn(shown));
      list.hidden = sections.length < 2;
      if (entries.length > 0) list.replaceChildren(...sections.slice(0, 50).map(sectionItem));
    },
  };
}
