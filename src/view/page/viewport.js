// A picture that can be zoomed, dragged and pointed at, by mouse or by keyboard. Places are in
// parts of the picture's width and height.

import {addKeys, ARROWS, button, make, row, setText} from './dom.js';
import {clamp, percent} from './numbers.js';

// Several viewports may share one.
export class Camera {
  zoom = 1;
  centre = {x: 0.5, y: 0.5};
  pointer = null;
  viewports = [];

  update() {
    for (const viewport of this.viewports) viewport.layOut();
  }

  // What the job must send to fill them all.
  framing() {
    const parts = this.viewports.map((viewport) => viewport.visiblePart());
    const least = (key) => Math.min(...parts.map((part) => part[key]));
    const most = (key) => Math.max(...parts.map((part) => part[key]));
    return {
      left: least('left'),
      top: least('top'),
      right: most('right'),
      bottom: most('bottom'),
      width: most('width'),
      height: most('height'),
    };
  }
}

// Sizes and places `canvas` for the part of the picture that `still` holds.
export function drawStill(canvas, still, pixels) {
  const [width, height] = still.size;
  if (canvas.width !== still.columns) canvas.width = still.columns;
  if (canvas.height !== still.rows) canvas.height = still.rows;
  canvas.getContext('2d', {alpha: false}).putImageData(new ImageData(pixels, still.columns), 0, 0);
  Object.assign(canvas.style, {
    left: percent(still.left / width),
    top: percent(still.top / height),
    width: percent(still.columns * still.step / width),
    height: percent(still.rows * still.step / height),
  });
}

export class Viewport {
  // Each gets a place. While `aims` is set, a drag is theirs and does not move the picture.
  onPress = null;
  onMove = null;
  onLayOut = null;
  #aims = false;
  #size = null;
  #aspect = 1;
  #drag = null;
  #isKeyed = false;
  #rect = {left: 0, top: 0, width: 1, height: 1};
  #room = {width: 1, height: 1};

  constructor(camera, label) {
    this.camera = camera;
    camera.viewports.push(this);
    this.cursor = make('div', {className: 'cursor', hidden: true});
    this.sheet = make('div', {className: 'sheet', hidden: true}, this.cursor);
    this.element = make(
        'div', {className: 'pane', tabIndex: 0, role: 'application', ariaLabel: label}, this.sheet);
    this.element.onpointerdown = (event) => this.#press(event);
    this.element.onpointermove = (event) => this.#move(event);
    this.element.onlostpointercapture = () => this.#drag = null;
    this.element.onpointerleave = () => this.#point(null, false);
    this.element.onblur = () => this.#isKeyed && this.#point(null, false);
    this.element.onkeydown = (event) => this.#key(event);
    this.element.addEventListener('wheel', (event) => {
      event.preventDefault();
      this.zoomBy(2 ** clamp(-event.deltaY / 300, -1, 1), this.#placeOf(event));
    }, {passive: false});
    new ResizeObserver(([{contentRect}]) => {
      this.#room = contentRect;
      this.layOut();
    }).observe(this.element);
  }

  get size() {
    return this.#size;
  }

  get rect() {
    return this.#rect;
  }

  get room() {
    return this.#room;
  }

  set aims(aims) {
    this.#aims = aims;
    this.element.classList.toggle('aims', aims);
  }

  paint(canvas, still, pixels) {
    this.fit(still);
    drawStill(canvas, still, pixels);
  }

  // Takes the shape of the picture that `still` is of.
  fit(still) {
    const [width, height] = still.size;
    // A single row would be too thin to see.
    const aspect = clamp(width * still.aspect / height, 1 / 12, 12);
    if (String(still.size) !== String(this.#size) || aspect !== this.#aspect) {
      this.#size = still.size;
      this.#aspect = aspect;
      this.sheet.hidden = false;
      this.layOut();
    }
  }

  layOut() {
    const {zoom, centre, pointer} = this.camera;
    const room = this.#room;
    const width = zoom * Math.min(room.width, room.height * this.#aspect);
    const height = width / this.#aspect;
    const offset = (side, space, middle) => Math.round(
        side <= space ? (space - side) / 2 : clamp(space / 2 - middle * side, space - side, 0));
    const left = offset(width, room.width, centre.x);
    const top = offset(height, room.height, centre.y);
    this.#rect = {left, top, width: Math.max(width, 1), height: Math.max(height, 1)};
    for (const [key, value] of Object.entries(this.#rect)) this.sheet.style[key] = `${value}px`;
    this.sheet.classList.toggle('coarse', this.magnification() * devicePixelRatio >= 2.5);
    this.element.classList.toggle('zoomed', zoom > 1);
    this.cursor.hidden = !pointer || (pointer.viewport === this && !this.#isKeyed) ||
        (pointer.viewport !== this && String(pointer.viewport.size) !== String(this.#size));
    if (pointer)
      Object.assign(this.cursor.style, {left: percent(pointer.x), top: percent(pointer.y)});
    this.onLayOut?.();
  }

  // Screen pixels for each of the picture's.
  magnification() {
    return this.#size ?
        Math.min(this.#rect.width / this.#size[0], this.#rect.height / this.#size[1]) :
        1;
  }

  visiblePart() {
    const {left, top, width, height} = this.#rect;
    const pixels = (side) => clamp(Math.round(side * devicePixelRatio), 1, 1 << 24);
    return {
      left: clamp(-left / width, 0, 1),
      top: clamp(-top / height, 0, 1),
      right: clamp((this.#room.width - left) / width, 0, 1),
      bottom: clamp((this.#room.height - top) / height, 0, 1),
      width: pixels(this.#size ? width : this.#room.width),
      height: pixels(this.#size ? height : this.#room.height),
    };
  }

  #middle() {
    const {left, top, right, bottom} = this.visiblePart();
    return {x: (left + right) / 2, y: (top + bottom) / 2};
  }

  // `anchor` stays where it is on the screen.
  zoomBy(factor, anchor = this.#middle()) {
    if (!this.#size) return;
    const camera = this.camera;
    const closest = Math.max(Math.max(...this.#size) / 16, 1);
    const zoom = clamp(camera.zoom * factor, 1, closest);
    const middle = this.#middle();
    const shrink = camera.zoom / zoom;
    camera.zoom = zoom;
    camera.centre = {
      x: anchor.x + (middle.x - anchor.x) * shrink,
      y: anchor.y + (middle.y - anchor.y) * shrink,
    };
    camera.update();
  }

  #placeOf(event) {
    const bounds = this.element.getBoundingClientRect();
    const {left, top, width, height} = this.#rect;
    return {
      x: clamp((event.clientX - bounds.left - left) / width, 0, 1),
      y: clamp((event.clientY - bounds.top - top) / height, 0, 1),
    };
  }

  #point(place, isKeyed) {
    this.#isKeyed = isKeyed;
    this.camera.pointer = place && {...place, viewport: this};
    this.camera.update();
  }

  #press(event) {
    if (event.button !== 0) return;
    this.element.setPointerCapture(event.pointerId);
    this.#drag = {x: event.clientX, y: event.clientY, middle: this.#middle()};
    this.#point(this.#placeOf(event), false);
    if (this.#aims) this.onPress?.(this.#placeOf(event));
  }

  #move(event) {
    const drag = this.#drag;
    if (drag && !this.#aims) {
      this.camera.centre = {
        x: drag.middle.x - (event.clientX - drag.x) / this.#rect.width,
        y: drag.middle.y - (event.clientY - drag.y) / this.#rect.height,
      };
    }
    const from = this.camera.pointer;
    const place = this.#placeOf(event);
    this.#point(place, false);
    this.onMove?.(place, drag && from);
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || !this.#size) return;
    const from = this.camera.pointer ?? this.#middle();
    const factor = {'+': 2, '=': 2, '-': 0.5, '0': 0}[event.key];
    if (factor !== undefined) {
      this.zoomBy(factor, from);
    } else if (event.key in ARROWS) {
      this.#nudge(from, ARROWS[event.key], event.shiftKey);
    } else if (event.key === 'Enter' && this.#aims) {
      this.#point(from, true);
      this.onPress?.(from);
    } else {
      return;
    }
    event.preventDefault();
  }

  #nudge(from, [across, down], isFine) {
    const stride = (side) => isFine ? 1 / side : Math.max(0.04 / this.camera.zoom, 1 / side);
    const place = {
      x: clamp(from.x + across * stride(this.#size[0]), 0, 1),
      y: clamp(from.y + down * stride(this.#size[1]), 0, 1),
    };
    this.camera.centre = place;
    this.#point(place, true);
    this.onMove?.(place, from);
  }
}

// Buttons and keys for the zoom. This takes the viewport's onLayOut, and calls the one that it had.
export function zoomControls(viewport) {
  const figure = make('span', {className: 'grows'});
  const earlier = viewport.onLayOut;
  viewport.onLayOut = () => {
    earlier?.();
    setText(figure, `Zoom ${Math.round(100 * viewport.magnification())}%`);
  };
  addKeys({
    '+ − 0': 'In the picture: zoom in, out, and to fit',
    'Arrows': 'Move the pointer; with Shift, by one pixel',
  });
  const zoom = (text, ariaLabel, factor) =>
      Object.assign(button(text, () => viewport.zoomBy(factor)), {ariaLabel});
  return row(figure, zoom('−', 'Zoom out', 0.5), zoom('+', 'Zoom in', 2), zoom('Fit', 'Fit', 0));
}
