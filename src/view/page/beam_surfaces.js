// The two things that a map of sound is drawn on. Each says where a target is shown, which target a
// ray or two typed numbers mean, and how far the scene reaches. A target is {place, is_far}.

import {clamp} from './numbers.js';
import {THREE} from './three.js';

const DEGREE = Math.PI / 180;
export const vector = (parts) => new THREE.Vector3(...parts);

function mapMesh(columns, rows, placeAt) {
  const texture = new THREE.DataTexture(new Uint8Array(4 * columns * rows), columns, rows);
  texture.magFilter = texture.minFilter = THREE.LinearFilter;
  const geometry = new THREE.ParametricBufferGeometry((u, v, to) => to.copy(placeAt(u, v)), 64, 32);
  // The first and last texels' middles lie on the edges.
  const {uv} = geometry.attributes;
  for (let i = 0; i < uv.count; ++i)
    uv.setXY(
        i, (uv.getX(i) * (columns - 1) + 0.5) / columns, (uv.getY(i) * (rows - 1) + 0.5) / rows);
  const material = new THREE.MeshBasicMaterial(
      {map: texture, side: THREE.DoubleSide, transparent: true, depthWrite: false});
  return new THREE.Mesh(geometry, material);
}

function paintMesh(mesh, colourAt) {
  const texture = mesh.material.map;
  const {data, width, height} = texture.image;
  const pixels = new Uint32Array(data.buffer);
  for (let row = 0; row < height; ++row) {
    for (let column = 0; column < width; ++column)
      pixels[row * width + column] = colourAt(column, row);
  }
  texture.needsUpdate = true;
}

const path = (count, pointAt) => Array.from({length: count + 1}, (_, i) => pointAt(i / count));

function unitOf(azimuth, elevation) {
  const level = Math.cos(elevation * DEGREE);
  return [
    level * Math.cos(azimuth * DEGREE), level * Math.sin(azimuth * DEGREE),
    Math.sin(elevation * DEGREE)
  ];
}
const directionOf = (...angles) => vector(unitOf(...angles));

// All directions, at a distance of one. The array is drawn larger than it is, and a point is shown
// in its direction and keeps its distance.
export class Dome {
  fields = [{name: 'Azimuth', step: 5}, {name: 'Elevation', step: 5}];
  radius = 1;
  view = {turn: -1.05, tilt: 0.7};
  leastOpacity = 0.1;
  rightward = 1;

  constructor(map, microphones) {
    this.map = map;
    if (!THREE) return;  // the rest is for the scene
    this.centre = vector([0, 0, 0]);
    this.arrayScale = 0.4 / (Math.max(...microphones.map((place) => vector(place).length())) || 1);
    const [axis, side] = [vector(map.axis), vector(map.side)];
    const third = axis.clone().cross(side);
    this.axis = axis;
    this.isHalf = map.layout === 'flat';
    const directionAt = (turn, tilt) => {
      const [round, down] = [2 * Math.PI * turn, (this.isHalf ? 0.5 : 1) * Math.PI * tilt];
      return axis.clone()
          .multiplyScalar(Math.cos(down))
          .addScaledVector(side, Math.sin(down) * Math.cos(round))
          .addScaledVector(third, Math.sin(down) * Math.sin(round));
    };
    this.mesh = mapMesh(map.columns + 1, map.rings, directionAt);
    if (this.isHalf) this.centre = axis.clone().multiplyScalar(0.2);

    const lowest = this.isHalf && axis.z > 0.99 ? 0 : -90;
    this.lines = [-60, -30, 0, 30, 60]
                     .filter((elevation) => elevation >= lowest)
                     .map((elevation) => path(72, (part) => directionOf(360 * part, elevation)));
    this.labels = [];
    for (let azimuth = 0; azimuth < 360; azimuth += 30) {
      this.lines.push(path(36, (part) => directionOf(azimuth, lowest + (90 - lowest) * part)));
      const axisName = {0: ' +x', 90: ' +y'}[azimuth] ?? '';
      this.labels.push(
          {text: `${azimuth}°${axisName}`, at: directionOf(azimuth, 0).multiplyScalar(1.13)});
    }
  }

  paint(colourOf) {
    const {columns} = this.map;
    paintMesh(this.mesh, (column, ring) => colourOf(ring * columns + column % columns));
  }

  shownAt(target) {
    return vector(target.place).normalize();
  }

  #towards(direction, old) {
    const distance = old.is_far ? 1 : Math.hypot(...old.place);
    return {place: direction.map((part) => part * distance), is_far: old.is_far};
  }

  // A ray meets the sphere twice. A drag stays on the side that it is on.
  targetOn(ray, old, isDrag) {
    const nearest = ray.closestPointToPoint(vector([0, 0, 0]), vector([0, 0, 0]));
    const half = Math.sqrt(Math.max(1 - nearest.lengthSq(), 0));
    let hits = [-half, half].map(
        (along) => nearest.clone().addScaledVector(ray.direction, along).normalize());
    if (this.isHalf) {
      const above = hits.filter((hit) => hit.dot(this.axis) >= 0);
      const onPlane = ray.intersectPlane(new THREE.Plane(this.axis, 0), vector([0, 0, 0]));
      hits =
          above.length > 0 ? above : [(onPlane ?? nearest).projectOnPlane(this.axis).normalize()];
    }
    const from = this.shownAt(old);
    if (isDrag) hits.sort((a, b) => a.distanceTo(from) - b.distanceTo(from));
    return this.#towards(hits[0].toArray(), old);
  }

  numbersOf({place: [x, y, z]}) {
    const tenths = (angle) => Math.round(angle / DEGREE * 10) / 10 + 0;
    return [(tenths(Math.atan2(y, x)) + 360) % 360, tenths(Math.atan2(z, Math.hypot(x, y)))].map(
        (angle) => Number(angle.toFixed(1)));
  }

  targetOf([azimuth, elevation], old) {
    // At the very pole the azimuth would be lost.
    return this.#towards(unitOf(azimuth, clamp(elevation, -89.99, 89.99)), old);
  }

  textOf(target) {
    return this.numbersOf(target).map((angle) => `${Math.round(angle) % 360}°`).join(', ');
  }
}

// The grid of `beam map`, to scale.
export class Board {
  arrayScale = 1;
  leastOpacity = 1;

  constructor(map, microphones) {
    this.map = map;
    const {x, y, z} = map;
    const longest = Math.max(x.last - x.first, y.last - y.first, 0.01);
    this.fields = ['x', 'y'].map(
        (name) => ({name: `${name} (m)`, step: Number((longest / 50).toPrecision(1))}));
    if (!THREE) return;  // the rest is for the scene
    // A grid that is one point wide still gets a strip.
    const along = (axis, part) => axis.count > 1 ? axis.first + part * (axis.last - axis.first) :
                                                   axis.first + (part - 0.5) * longest / 20;
    const placeAt = (u, v) => vector([along(x, u), along(y, v), z]);
    this.mesh = mapMesh(x.count, y.count, placeAt);
    const corners = [[0, 0], [1, 0], [1, 1], [0, 1]].map(([u, v]) => placeAt(u, v));
    this.lines =
        [[...corners, corners[0]], ...corners.map((corner) => [vector([0, 0, 0]), corner])];
    this.labels = corners.map((corner) => ({
                                text: this.textOf({place: corner.toArray()}),
                                at: corner.clone().lerp(placeAt(0.5, 0.5), -0.14),
                              }));
    const bounds = new THREE.Box3()
                       .setFromPoints([...corners, ...microphones.map(vector)])
                       .getBoundingSphere(new THREE.Sphere());
    [this.centre, this.radius] = [bounds.center, bounds.radius];
    // From either side y runs up the screen.
    this.view = map.is_from_behind ? {turn: 1.2, tilt: z > 0 ? -0.9 : -0.7} :
                                     {turn: -1.2, tilt: z < 0 ? 0.35 : 0.7};
    this.rightward = map.is_from_behind ? -1 : 1;
  }

  paint(colourOf) {
    paintMesh(this.mesh, (column, row) => colourOf(column * this.map.y.count + row));
  }

  shownAt(target) {
    return vector(target.place);
  }

  targetOn(ray, old) {
    const hit =
        ray.intersectPlane(new THREE.Plane(vector([0, 0, 1]), -this.map.z), vector([0, 0, 0]));
    return hit ? this.targetOf([hit.x, hit.y]) : old;
  }

  numbersOf({place}) {
    return place.slice(0, 2).map((metres) => Number(metres.toFixed(3)) + 0);
  }

  targetOf([across, along]) {
    const {x, y, z} = this.map;
    return {
      place: [clamp(across, x.first, x.last), clamp(along, y.first, y.last), z],
      is_far: false
    };
  }

  textOf(target) {
    return `${this.numbersOf(target).join(', ')} m`;
  }
}
