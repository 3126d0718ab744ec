// Several cameras: a tile for each, which leads to that camera's own page.

import {addSection, find, hint, make, makeShape, setText} from './dom.js';
import {ask, hasEnded, sleep} from './link.js';
import {boxShapes} from './motion.js';
import {coloursOf} from './pictures.js';

// A browser opens six connections, and the job's state needs one.
const REQUESTS_AT_ONCE = 4;
const MIN_MILLISECONDS_BETWEEN_PICTURES = 80;

class Tile {
  isLive = false;
  isAsked = false;
  askedAt = -Infinity;

  constructor(name, index) {
    this.path = `camera-${index}/`;
    this.canvas = make('canvas', {width: 16, height: 9});
    this.boxes = makeShape('svg', {viewBox: '0 0 1 1', preserveAspectRatio: 'none'});
    this.sheet = make('div', {className: 'sheet'}, this.canvas, this.boxes);
    this.status = make('span', {className: 'status'});
    this.element = make(
        'a', {className: 'tile', href: this.path, title: name}, this.sheet,
        make('span', {className: 'tag'}, make('strong', {}, name), this.status));
  }

  show(camera) {
    this.isLive = camera.state === 'watching' || camera.state === 'motion';
    this.element.dataset.state = camera.state;
    const events = `${camera.events} event${camera.events === 1 ? '' : 's'}`;
    const text = {watching: events, absent: camera.absence}[camera.state] ?? camera.state;
    setText(this.status, ` · ${text}`);
  }

  async refresh() {
    const [width, height] = [this.element.clientWidth, this.element.clientHeight].map(
        (side) => Math.max(Math.round(side * devicePixelRatio), 1));
    const query = {left: 0, top: 0, right: 1, bottom: 1, width, height, after: -1};
    const picture = await ask(`${this.path}picture`, query).catch(() => null);
    if (!picture?.stills) return;
    const [still] = picture.stills;
    Object.assign(this.canvas, {width: still.columns, height: still.rows});
    this.canvas.getContext('2d').putImageData(
        new ImageData(coloursOf(picture, still), still.columns), 0, 0);
    this.sheet.style.setProperty('--aspect', still.size[0] * still.aspect / still.size[1]);
    this.boxes.replaceChildren(...boxShapes(picture.boxes, still.size));
    this.element.dataset.pictures = Number(this.element.dataset.pictures ?? 0) + 1;
  }
}

// The tile that has waited longest goes next.
async function keepRefreshing(tiles) {
  while (!hasEnded()) {
    const [tile] =
        tiles.filter((one) => one.isLive && !one.isAsked).sort((a, b) => a.askedAt - b.askedAt);
    if (document.hidden || !tile ||
        performance.now() - tile.askedAt < MIN_MILLISECONDS_BETWEEN_PICTURES) {
      await sleep(20);
      continue;
    }
    Object.assign(tile, {isAsked: true, askedAt: performance.now()});
    await tile.refresh();
    tile.isAsked = false;
  }
}

// The number of columns that makes the largest tiles of 16:9.
function columnsFor(count, {width, height}) {
  const sizeWith = (columns) =>
      Math.min(width / columns, height / Math.ceil(count / columns) * 16 / 9);
  return Array.from({length: count}, (_, i) => i + 1)
      .reduce((best, columns) => sizeWith(columns) > sizeWith(best) ? columns : best);
}

export function start(facts) {
  const tiles = facts.cameras.map((name, index) => new Tile(name, index));
  const wall = make('div', {id: 'wall'}, ...tiles.map((tile) => tile.element));
  find('stage').append(wall);
  new ResizeObserver(([{contentRect}]) => {
    wall.style.setProperty('--columns', columnsFor(tiles.length, contentRect));
  }).observe(wall);
  // The loads are sums over the cameras, and so say nothing of a limit.
  for (const id of ['transport', 'stages', 'limit']) find(id).hidden = true;
  const summary = make('p', {className: 'finding', id: 'summary'});
  addSection('Cameras', summary, hint('Choose one for its events, its mask and its regions.'));
  for (let i = 0; i < REQUESTS_AT_ONCE; ++i) keepRefreshing(tiles);

  return {
    take({cameras}) {
      cameras.forEach((camera, index) => tiles[index].show(camera));
      setText(summary, `${tiles.filter((tile) => tile.isLive).length} of ${tiles.length} watched`);
    },
  };
}
