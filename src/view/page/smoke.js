// Smoke: the fluid, which the pointer stirs.

import {addKeys, addSection, checkbox, find, hint, make} from './dom.js';
import {command} from './link.js';
import {coloursOf, watchPictures} from './pictures.js';
import {Camera, Viewport, zoomControls} from './viewport.js';

export function start() {
  const viewport = new Viewport(new Camera(), 'The smoke; the arrow keys stir it');
  const canvas = viewport.sheet.appendChild(make('canvas'));
  find('stage').append(viewport.element);
  const adds = checkbox('Add smoke while stirring', true);
  addSection(
      'Stir', hint('Drag through the picture. It changes what the job writes, too.'), adds.label,
      zoomControls(viewport));
  addKeys({'Enter': 'A puff of smoke at the pointer; the arrows stir'});

  // Movements that come while one is being sent are joined.
  let stroke = null;
  let isSending = false;
  const stir = async (to, from) => {
    stroke = {from: stroke?.from ?? from, to};
    if (isSending) return;
    isSending = true;
    while (stroke) {
      const {x, y} = stroke.to;
      const [across, down] = [x - stroke.from.x, y - stroke.from.y];
      stroke = null;
      await command('stir', {x, y, across, down, smoke: Number(adds.box.checked)});
    }
    isSending = false;
  };
  viewport.aims = true;
  viewport.onPress = (place) => stir(place, place);
  viewport.onMove = (place, from) => from && stir(place, from);

  watchPictures('step', () => viewport.camera.framing(), (picture) => {
    viewport.paint(canvas, picture.stills[0], coloursOf(picture, picture.stills[0]));
  });
  return {};
}
