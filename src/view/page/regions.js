// Regions to watch and to ignore: drawn on the picture, and saved as the file that --regions takes.

import {addKeys, addSection, button, hint, make, makeShape, row, setText} from './dom.js';

const NAMES = {
  watch: 'Watch',
  ignore: 'Ignore'
};
const CLOSING_PIXELS = 8;

const pointsText = (corners) => corners.map((corner) => corner.join(',')).join(' ');

// Two corners are a rectangle's.
function completed(corners) {
  if (corners.length !== 2) return corners;
  const [[left, top], [right, bottom]] = corners;
  return [[left, top], [right, top], [right, bottom], [left, bottom]];
}

function areaOf(corners) {
  const next = (i) => corners[(i + 1) % corners.length];
  return Math.abs(corners.reduce((sum, [x, y], i) => sum + x * next(i)[1] - y * next(i)[0], 0)) / 2;
}

function fileText(regions, [width, height], camera) {
  const list = (kind) => {
    const lines = regions.filter((region) => region.kind === kind).map((region) => {
      const pixels =
          region.corners.map(([x, y]) => [Math.round(x * width), Math.round(y * height)]);
      return `\n    ${JSON.stringify(pixels)}`;
    });
    return `"${kind}": [${lines.join(',')}${lines.length > 0 ? '\n  ' : ''}]`;
  };
  const parts = ['"version": 2', `"size": [${width}, ${height}]`, list('watch'), list('ignore')];
  if (camera) parts.splice(1, 0, `"camera": ${JSON.stringify(camera)}`);
  return `{\n  ${parts.join(',\n  ')}\n}\n`;
}

export class RegionEditor {
  #regions;
  #draft = null;

  // `camera` is empty unless the job has several.
  constructor(viewport, regions, camera) {
    this.viewport = viewport;
    this.camera = camera;
    this.fileName = camera ? `regions.${camera}.json` : 'regions.json';
    this.#regions = JSON.parse(sessionStorage.getItem(location.pathname)) ?? regions;
    this.drawing = makeShape('svg', {viewBox: '0 0 1 1', preserveAspectRatio: 'none'});
    viewport.sheet.append(this.drawing);
    this.tools = Object.keys(NAMES).map(
        (kind) =>
            Object.assign(button(NAMES[kind], () => this.#choose(kind)), {id: kind, value: kind}));
    this.saving = Object.assign(button('Save', () => this.#save()), {id: 'save'});
    this.list = make('ul', {className: 'scrolls', id: 'regions'});
    this.help = hint('');
    addSection(
        'Regions', row(...this.tools, make('span', {className: 'grows'}), this.saving), this.help,
        make('code', {}, `--regions ${this.fileName}`), this.list);
    addKeys({
      'Enter': 'While drawing: a corner; again in the same place ends the region',
      'Backspace': 'Take back a corner',
      'Escape': 'Give up the region',
    });

    viewport.onPress = (place) => this.#addCorner(place);
    viewport.onMove = () => this.#draft && this.#drawShapes();
    viewport.element.addEventListener('pointerup', () => this.#release());
    viewport.element.addEventListener('keydown', ({key}) => {
      if (key === 'Backspace') this.#draft?.corners.pop();
      if (key === 'Escape') this.#draft = null;
      if (key === 'Backspace' || key === 'Escape') this.#show();
    });
    this.#show();
  }

  #choose(kind) {
    this.#draft = this.#draft?.kind === kind ? null : {kind, corners: []};
    this.#show();
    if (this.#draft) this.viewport.element.focus();
  }

  #isNear({x, y}, corner, pixels = CLOSING_PIXELS) {
    const {width, height} = this.viewport.rect;
    return corner && Math.hypot((x - corner[0]) * width, (y - corner[1]) * height) < pixels;
  }

  #addCorner(place) {
    const {corners} = this.#draft;
    if (this.#isNear(place, corners.at(-1)) || this.#isNear(place, corners[0]))
      return this.#close();
    corners.push([place.x, place.y]);
    this.#drawShapes();
  }

  // A drag from the first corner makes a rectangle.
  #release() {
    const {pointer} = this.viewport.camera;
    const corners = this.#draft?.corners;
    if (corners?.length !== 1 || !pointer || this.#isNear(pointer, corners[0])) return;
    corners.push([pointer.x, pointer.y]);
    this.#close();
  }

  #close() {
    const corners = completed(this.#draft.corners);
    const [width, height] = this.viewport.size;
    if (areaOf(corners) * width * height < 1) return;
    this.#regions.push({kind: this.#draft.kind, corners});
    this.#draft = null;
    this.#show();
  }

  #save() {
    if (!this.viewport.size) return;
    const text = fileText(this.#regions, this.viewport.size, this.camera);
    const href = URL.createObjectURL(new Blob([text]));
    make('a', {href, download: this.fileName}).click();
    URL.revokeObjectURL(href);
  }

  #drawShapes() {
    const shape = (tag, kind, corners) =>
        makeShape(tag, {class: kind, points: pointsText(corners)});
    const shapes = this.#regions.map(({kind, corners}) => shape('polygon', kind, corners));
    if (this.#draft) {
      const {pointer} = this.viewport.camera;
      const corners = [...this.#draft.corners, ...(pointer ? [[pointer.x, pointer.y]] : [])];
      const isDragged = corners.length === 2 && this.viewport.element.matches(':active');
      shapes.push(shape(
          'polyline', this.#draft.kind, isDragged ? [...completed(corners), corners[0]] : corners));
    }
    this.drawing.replaceChildren(...shapes);
  }

  #item(region, index) {
    const name = `${NAMES[region.kind]}, ${region.corners.length} corners`;
    const remove = button('Remove', () => {
      this.#regions.splice(index, 1);
      this.#show();
      this.tools[0].focus();
    });
    remove.ariaLabel = `Remove region ${index + 1}`;
    return make(
        'li', {className: `row ${region.kind}`}, make('span', {className: 'chip'}),
        make('span', {className: 'grows'}, name), remove);
  }

  #show() {
    // So that a reload loses none.
    sessionStorage.setItem(location.pathname, JSON.stringify(this.#regions));
    this.viewport.aims = Boolean(this.#draft);
    for (const tool of this.tools) tool.ariaPressed = tool.value === this.#draft?.kind;
    this.saving.disabled = this.#regions.length === 0;
    setText(
        this.help,
        this.#draft ? 'Drag a rectangle, or click each corner and the first one again.' :
                      'Draw them and save. The next run takes the file:');
    this.list.replaceChildren(...this.#regions.map((region, i) => this.#item(region, i)));
    this.#drawShapes();
  }
}
