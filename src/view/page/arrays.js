// Remap and apply: the input beside the output, each with a colour scale and the value under the
// pointer.

import {makeRamp, PALETTE_NAMES, paletteOf} from './colours.js';
import {addSection, checkbox, find, hint, make, row, setText} from './dom.js';
import {hasEnded} from './link.js';
import {watchPictures} from './pictures.js';
import {Camera, Viewport, zoomControls} from './viewport.js';

const NAN_COLOUR = 0xff00e000;
const DECADES = 3;

// Without the outermost half per cent, so that a hot pixel does not darken the rest.
function usualRange(values) {
  const stride = Math.floor(values.length / 4000) | 1;
  const picked = [];
  for (let i = 0; i < values.length; i += stride) {
    if (Number.isFinite(values[i])) picked.push(values[i]);
  }
  const sorted = Float32Array.from(picked).sort();
  const edge = Math.floor(sorted.length / 200);
  if (sorted.at(-1 - edge) > sorted[edge]) return [sorted[edge], sorted.at(-1 - edge)];
  // Sparse counts on a flat ground.
  const finite = values.filter(Number.isFinite);
  if (finite.length === 0) return [0, 1];
  return [finite.reduce((a, b) => Math.min(a, b)), finite.reduce((a, b) => Math.max(a, b))];
}

// From 4,096 even steps of the range to colours.
function colourTable(palette, isLogarithmic) {
  return Uint32Array.from({length: 4096}, (_, step) => {
    const part = step / 4095;
    const level = isLogarithmic ? Math.log10(1 + part * (10 ** DECADES - 1)) / DECADES : part;
    return palette[Math.round(255 * level)];
  });
}

function colour(values, [low, high], table) {
  const pixels = new Uint32Array(values.length);
  const last = table.length - 1;
  const scale = last / (high - low || 1);
  for (let i = 0; i < values.length; ++i) {
    const step = (values[i] - low) * scale;
    pixels[i] = step !== step ? NAN_COLOUR : table[step < 0 ? 0 : step > last ? last : step | 0];
  }
  return new Uint8ClampedArray(pixels.buffer);
}

// As few digits as tell the ends apart, with some to spare.
function endText(end, [low, high]) {
  const spare = Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low));
  const digits = Number.isFinite(spare) ? Math.min(4 + Math.max(Math.floor(spare), 0), 9) : 7;
  return String(Number(end.toPrecision(digits)));
}

// With the job gone, there is only the picture, which may be scaled and is in float32.
function keptValue(still, values, pointer) {
  const [x, y] = [pointer.x, pointer.y].map(
      (part, i) => Math.min(Math.floor(part * still.size[i]), still.size[i] - 1));
  const [column, line] = [x - still.left, y - still.top].map((at) => Math.floor(at / still.step));
  if (column < 0 || column >= still.columns || line < 0 || line >= still.rows) return null;
  return {x, y, sign: '≈', value: Number(values[line * still.columns + column].toPrecision(7))};
}

class ArrayView {
  #range = [0, 1];

  constructor(camera, name, redraw) {
    this.viewport = new Viewport(camera, name);
    this.viewport.onMove = () => hasEnded() && redraw();
    this.canvas = this.viewport.sheet.appendChild(make('canvas'));
    this.shape = make('span', {className: 'hint'});
    this.reading = make('output', {ariaLive: 'off'});
    this.ramp = makeRamp();
    this.auto = checkbox('Auto', true, redraw);
    this.ends = ['low', 'high'].map((end, i) => {
      const ariaLabel = `${name}: ${end} end of the colour scale`;
      const onfocus = () => this.isTyping = true;
      const onblur = () => this.isTyping = false;
      const oninput = ({target}) => {
        if (!Number.isFinite(target.valueAsNumber)) return;
        this.#range[i] = target.valueAsNumber;
        this.auto.box.checked = false;
        redraw();
      };
      return make('input', {type: 'number', step: 'any', ariaLabel, onfocus, onblur, oninput});
    });
    this.element = make(
        'figure', {className: 'array', id: name.toLowerCase() + '-array'},
        make('figcaption', {}, make('strong', {}, name), this.shape, this.reading),
        this.viewport.element, row(this.ends[0], this.ramp.element, this.ends[1], this.auto.label));
  }

  show(still, values, table) {
    if (this.auto.box.checked && !this.isTyping) {
      this.#range = usualRange(values);
      this.ends.forEach((input, i) => input.value = endText(this.#range[i], this.#range));
    }
    this.viewport.paint(this.canvas, still, colour(values, this.#range, table));
    setText(this.shape, `${still.size[1]}×${still.size[0]} ${still.type}`);
    const {pointer} = this.viewport.camera;
    const isPointedAt = String(pointer?.viewport.size) === String(still.size);
    const probe = isPointedAt && (hasEnded() ? keptValue(still, values, pointer) : still.probe);
    setText(
        this.reading, probe ? `[${probe.y}, ${probe.x}] ${probe.sign ?? '='} ${probe.value}` : '');
  }
}

export function start() {
  const camera = new Camera();
  const views = ['Input', 'Output'].map((name) => new ArrayView(camera, name, () => redraw()));
  find('stage').append(...views.map((view) => view.element));

  let table;
  const recolour = () => {
    table = colourTable(paletteOf(choice.value), logarithm.box.checked);
    const ramp = Uint32Array.from({length: 256}, (_, i) => table[Math.round(i * 4095 / 255)]);
    for (const view of views) view.ramp.show(ramp);
    redraw();
  };
  const options = PALETTE_NAMES.map((name) => make('option', {}, name));
  const choice =
      make('select', {className: 'grows', ariaLabel: 'Colours', onchange: recolour}, ...options);
  const logarithm = checkbox('Logarithmic', false, recolour);
  addSection(
      'Picture', row(choice, logarithm.label), zoomControls(views[1].viewport),
      hint('Point at a pixel for its exact value, as [row, column]. NaN is green.'));

  const framing = () => {
    const {pointer} = camera;
    return {...camera.framing(), ...(pointer && {x: pointer.x, y: pointer.y})};
  };
  const redraw = watchPictures('frame', framing, (picture) => {
    picture.stills.forEach(
        (still, i) => views[i].show(still, picture.array(Float32Array, still.pixels), table));
  });
  recolour();
  return {};
}
