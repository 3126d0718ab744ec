import {make} from './dom.js';

// All but the last rise steadily in lightness.
const STOPS = {
  'Ember': [[6, 6, 30], [74, 18, 110], [176, 48, 98], [243, 120, 32], [252, 244, 170]],
  'Lagoon': [[52, 10, 84], [54, 84, 142], [30, 146, 140], [100, 200, 96], [250, 232, 44]],
  'Grey': [[0, 0, 0], [255, 255, 255]],
  'Blue to red': [[36, 84, 170], [140, 180, 220], [244, 244, 244], [232, 150, 120], [172, 28, 40]],
};
export const PALETTE_NAMES = Object.keys(STOPS);

// 256 colours, each as an ImageData pixel.
export function paletteOf(name) {
  const stops = STOPS[name];
  const bytes = new Uint8ClampedArray(4 * 256).fill(255);
  for (let level = 0; level < 256; ++level) {
    const place = level / 255 * (stops.length - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    for (let part = 0; part < 3; ++part) {
      const [from, to] = [stops[below][part], stops[below + 1][part]];
      bytes[4 * level + part] = from + (to - from) * (place - below);
    }
  }
  return new Uint32Array(bytes.buffer);
}

export function makeRamp() {
  const element = make('canvas', {className: 'ramp', width: 256, height: 1});
  const show = (palette) => element.getContext('2d').putImageData(
      new ImageData(new Uint8ClampedArray(palette.buffer), 256), 0, 0);
  return {element, show};
}
