// The beam jobs: the array and its map, the beams and sources to move, and the sound to hear.

import {BeamScene, COLOURS} from './beam_scene.js';
import {Board, Dome} from './beam_surfaces.js';
import {Targets} from './beam_targets.js';
import {makeRamp, paletteOf} from './colours.js';
import {addKeys, addSection, ARROWS, button, find, hint, make, row, setText} from './dom.js';
import {keepAsking} from './link.js';
import {Listener} from './listener.js';
import {clamp} from './numbers.js';
import {THREE} from './three.js';

const PALETTE = paletteOf('Ember');
const NO_MAP = {
  layout: 'solid',
  axis: [0, 0, 1],
  side: [1, 0, 0],
  rings: 2,
  columns: 1
};

const placeText = ({place}) => place.map((metres) => Number(metres.toFixed(3)) + 0).join(',');

// Weak places are see-through, so that the far side of a dome shows.
function paintMap(surface, values, decibels) {
  const peak = values.reduce((most, value) => value > most ? value : most, 0);
  surface.paint((index) => {
    const level = clamp(1 + 10 * Math.log10(values[index] / peak) / decibels || 0, 0, 1);
    const opacity = Math.round(255 * Math.max(0.8 * level ** 1.5, surface.leastOpacity));
    return PALETTE[Math.round(255 * level)] & 0xffffff | opacity << 24;
  });
}

class BeamPanel {
  #found = [];
  #values = null;
  #scene = null;
  #hasResult = false;

  constructor(facts) {
    this.facts = facts;
    const map = facts.map ?? NO_MAP;
    this.surface = new (map.layout === 'plane' ? Board : Dome)(map, facts.microphones);
    this.beams = new Targets('Beam', 'steer', this.surface, () => this.#showTargets());
    this.sources = new Targets('Source', 'move', this.surface, () => this.#showTargets());
    this.#addScene();
    this.#addMapSection();
    this.#addBeamSection();
    if (facts.job === 'beam simulate')
      addSection(
          'Simulated sources', this.sources.element, this.sourceFlags = make('code'),
          hint('Drag one in the scene.'));

    let after = -1;
    keepAsking('map', () => ({after}), (reply) => {
      if (!this.#scene?.isDragging) {
        this.beams.take(reply.beams);
        this.sources.take(reply.sources);
      }
      if (!reply.values || this.#hasResult) return;
      after = reply.serial;
      [this.#values, this.#found] = [reply.array(Float32Array, reply.values), reply.found];
      this.#showMap();
    });
  }

  get #chosen() {
    return Math.max(this.choice.selectedIndex, 0);
  }

  #addScene() {
    const ariaLabel = 'The array and its map; the arrow keys steer the beam';
    const pane = make('div', {className: 'pane aims', tabIndex: 0, role: 'application', ariaLabel});
    find('stage').append(pane);
    try {
      this.#scene = new BeamScene(pane, this.surface, this.facts.microphones);
    } catch {
      const need = THREE ? 'WebGL, which this browser does not offer' :
                           'three.js, which was not found when Headrace was built';
      pane.replaceWith(make('p', {}, `The scene needs ${need}.`));
      return;
    }
    this.#scene.onAim = (ray, marker) => {
      const old = this.beams.all[this.#chosen];
      if (!old) return;
      const source =
          marker && (marker.kind === 'found' ? this.#found : this.sources.all)[marker.index];
      this.beams.move(this.#chosen, source ?? this.surface.targetOn(ray, old, false));
    };
    this.#scene.onDrag = ({kind, index}, ray) =>
        this[kind].move(index, this.surface.targetOn(ray, this[kind].all[index], true));
    pane.onkeydown = (event) => this.#key(event);
    addKeys({
      'Arrows': 'In the scene: steer the beam; with Shift, turn the view',
      '+ −': 'Come nearer, or go back'
    });
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const factor = {'+': 1.2, '=': 1.2, '-': 1 / 1.2}[event.key];
    if (factor) this.#scene.approach(factor);
    if (!(event.key in ARROWS) || this.beams.all.length === 0) return;
    event.preventDefault();
    const [across, down] = ARROWS[event.key];
    if (event.shiftKey) {
      this.#scene.turn(across / 10, down / 10);
    } else {
      this.beams.nudge(this.#chosen, [across * this.surface.rightward, -down]);
    }
  }

  #addBeamSection() {
    const level = make('span', {className: 'grows', id: 'level'});
    let shownAt = 0;
    const listener = new Listener(this.facts.sample_rate, () => this.#chosen, (decibels) => {
      if (performance.now() - shownAt < 200) return;
      shownAt = performance.now();
      setText(level, Number.isFinite(decibels) ? `${decibels.toFixed(0)} dB` : 'silent');
    });
    const listen = button('Listen', () => {
      listener.toggle();
      listen.ariaPressed = listener.isOn;
      setText(level, '');
    });
    Object.assign(listen, {id: 'listen', ariaPressed: false});
    this.choice = make('select', {onchange: () => this.#showTargets()});
    this.beamFlags = make('code', {id: 'beam-flags'});
    this.gaps = hint('Without real time, a file is heard in pieces.');
    const effect =
        this.facts.steers_output ? 'The output follows.' : 'This beam is only for listening.';
    addSection(
        'Beam', this.beams.element, this.beamFlags, hint(`Click in the scene to steer. ${effect}`),
        make('label', {hidden: true}, 'Steer and hear', this.choice), row(listen, level),
        this.gaps);
    this.listener = listener;
  }

  #addMapSection() {
    const ramp = makeRamp();
    ramp.show(PALETTE);
    const oninput = () => this.#showMap();
    const value = this.surface instanceof Board ? 15 : 8;
    this.range = make('input', {type: 'range', id: 'range', min: 1, max: 30, value, oninput});
    this.lowest = make('span', {className: 'hint'});
    this.list = make('ul', {id: 'found'});
    find('strip').append(
        row(this.lowest, ramp.element, make('span', {className: 'hint'}, 'peak'),
            make('label', {htmlFor: 'range', className: 'apart'}, 'Range'), this.range));
    const {map_excuse: excuse, is_map_quick: isQuick} = this.facts;
    this.remark = hint(excuse ?? (isQuick ? 'In a quick map of the latest 0.1 s.' : ''));
    addSection('Located', this.list, this.remark);
    this.#showMap();
  }

  #showMap() {
    setText(this.lowest, `−${this.range.value} dB`);
    if (this.#values && this.#scene) paintMap(this.surface, this.#values, this.range.valueAsNumber);
    this.#scene?.show('found', this.#found, () => '');
    this.list.replaceChildren(...this.#found.map((source) => {
      const chip = make('span', {className: 'chip'});
      chip.style.setProperty('--colour', `var(${COLOURS.found})`);
      return make('li', {className: 'row'}, chip, `Found at ${this.surface.textOf(source)}`);
    }));
  }

  #showTargets() {
    const {beams, sources, surface} = this;
    const isChosen = (targets, i) =>
        targets === beams && beams.all.length > 1 && i === this.#chosen;
    for (const [kind, targets] of Object.entries({beams, sources}))
      this.#scene?.show(
          kind, targets.all, (_, i) => targets.nameOf(i) + (isChosen(targets, i) ? ' ✓' : ''));
    while (this.choice.length < beams.all.length)
      this.choice.append(make('option', {}, beams.nameOf(this.choice.length)));
    this.choice.parentElement.hidden = beams.all.length < 2;

    const lines = (targets, farText, endings = []) => targets.all.map(
        (one, i) =>
            (one.is_far ? farText(...surface.numbersOf(one)) : `--point ${placeText(one)}`) +
            (endings[i] ?? ''));
    const steering =
        lines(beams, (azimuth, elevation) => `--azimuth ${azimuth} --elevation ${elevation}`);
    setText(this.beamFlags, steering.join('\n'));
    const placing =
        lines(sources, (...angles) => `--direction ${angles}`, this.facts.source_sounds);
    if (this.sourceFlags) setText(this.sourceFlags, placing.join('\n'));
  }

  // The only entry is the result of a job that makes one map of the whole sound.
  take(state) {
    for (const {found, picture} of state.entries) {
      [this.#found, this.#hasResult] = [found, true];
      if (picture) this.#values = state.array(Float32Array, picture);
      setText(this.remark, 'The job’s result, from the whole sound.');
      this.#showMap();
    }
    this.gaps.hidden = !this.listener.isOn || state.paced || state.rate < 1.5;
  }
}

export const start = (facts) => new BeamPanel(facts);
