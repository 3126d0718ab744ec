// Motion: the picture with its boxes and mask, and the events so far.

import {addSection, checkbox, find, hint, make, makeShape, row} from './dom.js';
import {clockText} from './numbers.js';
import {coloursOf, watchPictures} from './pictures.js';
import {RegionEditor} from './regions.js';
import {Timeline} from './timeline.js';
import {Camera, Viewport, zoomControls} from './viewport.js';

const MASK_COLOUR = [255, 48, 96];

function tinted(colours, mask) {
  const pixels = colours.slice();
  for (let i = mask.indexOf(255); i >= 0; i = mask.indexOf(255, i + 1)) {
    for (let part = 0; part < 3; ++part)
      pixels[4 * i + part] = (pixels[4 * i + part] + MASK_COLOUR[part]) / 2;
  }
  return pixels;
}

export function boxShapes(boxes, [columns, rows]) {
  return boxes.map(([left, top, width, height]) => makeShape('rect', {
                     class: 'box',
                     x: left / columns,
                     y: top / rows,
                     width: width / columns,
                     height: height / rows,
                   }));
}

const lengthText = (event) =>
    event.has_ended ? `${(event.end - event.start).toFixed(1)} s` : 'going on';

class EventStrip {
  #cards = new Map();

  constructor() {
    this.none = make('li', {}, hint('No events yet.'));
    this.element = make(
        'ul', {className: 'events', id: 'events', tabIndex: 0, ariaLabel: 'Events'}, this.none);
  }

  drop(number) {
    this.#cards.get(number)?.remove();
    this.#cards.delete(number);
    this.none.hidden = this.#cards.size > 0;
  }

  put(event, state) {
    const {element} = this;
    const isAtEnd = element.scrollLeft + element.clientWidth >= element.scrollWidth - 2;
    if (!this.#cards.has(event.number))
      this.#cards.set(event.number, element.appendChild(make('li')));
    const canvas = make('canvas', {width: 128, height: 72});
    if (event.picture) {
      const image = new ImageData(state.array(Uint8ClampedArray, event.picture), event.columns);
      Object.assign(canvas, {width: image.width, height: image.height});
      canvas.getContext('2d').putImageData(image, 0, 0);
    }
    this.#cards.get(event.number)
        .replaceChildren(
            canvas, make('strong', {}, String(event.number)),
            ` ${clockText(event.start, 1)} · ${lengthText(event)}`);
    this.none.hidden = true;
    if (isAtEnd) element.scrollLeft = element.scrollWidth;
  }
}

export function start(facts) {
  const viewport = new Viewport(new Camera(), 'The picture');
  const canvas = make('canvas');
  const boxes = makeShape('svg', {viewBox: '0 0 1 1', preserveAspectRatio: 'none'});
  viewport.sheet.append(canvas, boxes);
  find('stage').append(viewport.element);
  const [showsBoxes, showsMask] =
      ['Boxes', 'Mask'].map((name) => checkbox(name, true, () => redraw()));
  addSection('Picture', row(showsBoxes.label, showsMask.label), zoomControls(viewport));
  new RegionEditor(viewport, facts.regions, facts.camera);
  if (facts.camera) find('input').before(make('a', {id: 'back', href: '../'}, 'All cameras'));

  const strip = new EventStrip();
  const describe = (event) => ({
    colour: 'var(--accent)',
    title: `Event ${event.number}: ${clockText(event.start, 1)}, ${lengthText(event)}`,
  });
  const timeline = new Timeline('Events so far', describe, (number) => strip.drop(number));
  find('strip').append(timeline.element, strip.element);

  const redraw = watchPictures(null, () => viewport.camera.framing(), (picture) => {
    const [still] = picture.stills;
    const colours = coloursOf(picture, still);
    viewport.paint(
        canvas, still,
        showsMask.box.checked ? tinted(colours, picture.array(Uint8Array, picture.mask)) : colours);
    boxes.replaceChildren(...boxShapes(showsBoxes.box.checked ? picture.boxes : [], still.size));
    if (picture.time !== null) timeline.setTime(picture.time);
  });

  return {
    restart: () => timeline.clear(),
    take(state) {
      for (const event of state.entries) strip.put(event, state);
      timeline.update(state.entries);
    },
  };
}
