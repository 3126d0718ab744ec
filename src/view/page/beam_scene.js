// The array, its map and its targets in three dimensions, with z up.

import {vector} from './beam_surfaces.js';
import {make, oncePerFrame, setText} from './dom.js';
import {clamp} from './numbers.js';
import {THREE} from './three.js';

const GRIP_PIXELS = 18;
const CLICK_PIXELS = 4;
// The style sheet's colours.
export const COLOURS = {
  beams: '--accent',
  sources: '--good',
  found: '--busy'
};

export class BeamScene {
  // onAim(ray, marker) is for a click, perhaps on a source, and onDrag(marker, ray) for a drag.
  onAim = null;
  onDrag = null;
  #scene = new THREE.Scene();
  #camera = new THREE.PerspectiveCamera(28);
  #materials = new Map();
  #markers = {beams: [], sources: [], found: []};
  #labels = [];
  #grip = null;
  #distance = 1;

  // It throws where the browser has no WebGL.
  constructor(element, surface, microphones) {
    this.element = element;
    this.surface = surface;
    this.view = {...surface.view};
    this.renderer = new THREE.WebGLRenderer({antialias: true});
    this.renderer.domElement.className = 'scene';
    element.append(this.renderer.domElement);
    this.draw = oncePerFrame(() => this.#render());
    this.#camera.up.set(0, 0, 1);

    this.#scene.add(surface.mesh);
    const faint =
        this.#material('--faint', THREE.LineBasicMaterial, {transparent: true, opacity: 0.35});
    for (const points of surface.lines)
      this.#scene.add(new THREE.Line(new THREE.BufferGeometry().setFromPoints(points), faint));
    for (const {text, at} of surface.labels) this.#addLabel(at, '').textContent = text;
    const size = surface.radius * clamp(0.07 / Math.sqrt(microphones.length), 0.006, 0.02);
    const ball = new THREE.SphereBufferGeometry(size, 10, 8);
    for (const place of microphones) {
      const microphone =
          new THREE.Mesh(ball, this.#material('--ink', undefined, {transparent: true}));
      microphone.renderOrder = 1;
      microphone.position.copy(vector(place).multiplyScalar(surface.arrayScale));
      this.#scene.add(microphone);
    }

    element.onpointerdown = (event) => this.#press(event);
    element.onpointermove = (event) => this.#move(event);
    element.onpointerup = (event) => this.#release(event);
    element.onlostpointercapture = () => this.#grip = null;
    element.addEventListener('wheel', (event) => {
      event.preventDefault();
      this.approach(2 ** clamp(-event.deltaY / 800, -1, 1));
    }, {passive: false});
    new ResizeObserver(this.draw).observe(element);
    addEventListener('theme', this.draw);
  }

  get isDragging() {
    return Boolean(this.#grip?.marker);
  }

  #material(colour, Type = THREE.MeshBasicMaterial, options = {}) {
    if (!this.#materials.has(colour)) this.#materials.set(colour, new Type(options));
    return this.#materials.get(colour);
  }

  #addLabel(at, className) {
    const label = this.element.appendChild(make('span', {className: `scene-label ${className}`}));
    this.#labels.push({label, at});
    return label;
  }

  // A beam is a line from the origin, a source a ball, and what was found a ring.
  #makeMarker(kind) {
    const size = 0.035 * this.surface.radius;
    const geometry = {
      beams: () => new THREE.CylinderBufferGeometry(size / 2, size / 10, 1).translate(0, -0.5, 0),
      sources: () => new THREE.SphereBufferGeometry(size, 16, 12),
      found: () => new THREE.RingBufferGeometry(1.6 * size, 2 * size, 32),
    }[kind]();
    const options = {transparent: true, depthTest: false};
    const mesh = new THREE.Mesh(geometry, this.#material(COLOURS[kind], undefined, options));
    mesh.renderOrder = 1;
    this.#scene.add(mesh);
    return {mesh, label: this.#addLabel(mesh.position, `named ${kind}`)};
  }

  show(kind, targets, nameOf) {
    const markers = this.#markers[kind];
    while (markers.length < targets.length) markers.push(this.#makeMarker(kind));
    markers.forEach(({mesh, label}, i) => {
      mesh.visible = i < targets.length;
      setText(label, mesh.visible ? nameOf(targets[i], i) : '');
      label.hidden = label.textContent === '';
      if (!mesh.visible) return;
      mesh.position.copy(this.surface.shownAt(targets[i]));
      if (kind !== 'beams') return;
      mesh.scale.y = mesh.position.length();
      mesh.quaternion.setFromUnitVectors(vector([0, 1, 0]), mesh.position.clone().normalize());
    });
    this.draw();
  }

  turn(across, down) {
    this.view.turn -= across;
    this.view.tilt = clamp(this.view.tilt + down, -1.55, 1.55);
    this.draw();
  }

  approach(factor) {
    this.#distance = clamp(this.#distance / factor, 0.4, 2);
    this.draw();
  }

  #screenPlace(point) {
    const {x, y} = point.clone().project(this.#camera);
    return [(1 + x) / 2 * this.element.clientWidth, (1 - y) / 2 * this.element.clientHeight];
  }

  #render() {
    const {clientWidth: width, clientHeight: height} = this.element;
    if (width === 0 || height === 0) return;
    const style = getComputedStyle(this.element);
    const colourOf = (name) => new THREE.Color(style.getPropertyValue(name).trim());
    for (const [name, material] of this.#materials) material.color = colourOf(name);
    this.#scene.background = colourOf('--ground');

    const camera = this.#camera;
    const {centre, radius} = this.surface;
    const {turn, tilt} = this.view;
    const distance = 4.7 * radius * this.#distance * Math.max(1.15 * height / width, 1);
    const way =
        vector([Math.cos(turn) * Math.cos(tilt), Math.sin(turn) * Math.cos(tilt), Math.sin(tilt)]);
    camera.position.copy(centre).addScaledVector(way, distance);
    camera.lookAt(centre);
    Object.assign(camera, {aspect: width / height, near: distance / 20, far: distance * 3});
    camera.updateProjectionMatrix();
    for (const {mesh} of this.#markers.found) mesh.quaternion.copy(camera.quaternion);

    if (this.size !== `${width} ${height} ${devicePixelRatio}`) {
      this.size = `${width} ${height} ${devicePixelRatio}`;
      this.renderer.setPixelRatio(devicePixelRatio);
      this.renderer.setSize(width, height);
    }
    this.renderer.render(this.#scene, camera);
    for (const {label, at} of this.#labels) {
      const [x, y] = this.#screenPlace(at);
      Object.assign(label.style, {left: `${x}px`, top: `${y}px`});
    }
  }

  #placeOf(event) {
    const {left, top} = this.element.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  #rayOf(event) {
    const [x, y] = this.#placeOf(event);
    const caster = new THREE.Raycaster();
    caster.setFromCamera(
        {x: 2 * x / this.element.clientWidth - 1, y: 1 - 2 * y / this.element.clientHeight},
        this.#camera);
    return caster.ray;
  }

  #markerAt(event, kinds = ['sources', 'beams']) {
    const [x, y] = this.#placeOf(event);
    for (const kind of kinds) {
      const index = this.#markers[kind].findIndex(({mesh}) => {
        const [across, down] = this.#screenPlace(mesh.position);
        return mesh.visible && Math.hypot(across - x, down - y) < GRIP_PIXELS;
      });
      if (index >= 0) return {kind, index};
    }
    return null;
  }

  #press(event) {
    if (event.button !== 0) return;
    this.element.setPointerCapture(event.pointerId);
    this.#grip = {place: this.#placeOf(event), marker: this.#markerAt(event), hasMoved: false};
  }

  #move(event) {
    const grip = this.#grip;
    if (!grip) {
      this.element.style.cursor = this.#markerAt(event) ? 'grab' : '';
      return;
    }
    const place = this.#placeOf(event);
    const [across, down] = [place[0] - grip.place[0], place[1] - grip.place[1]];
    if (!grip.hasMoved && Math.hypot(across, down) < CLICK_PIXELS) return;
    Object.assign(grip, {place, hasMoved: true});
    if (grip.marker) {
      this.onDrag(grip.marker, this.#rayOf(event));
    } else {
      this.turn(across / 150, down / 150);
    }
  }

  #release(event) {
    if (!this.#grip || this.#grip.hasMoved) return;
    this.onAim(this.#rayOf(event), this.#markerAt(event, ['sources', 'found']));
  }
}
