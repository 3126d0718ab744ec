// three.js, with the same names and colours in every release from r111 on. It is undefined if the
// build found none.

const exported = await import('./three.library.js').catch(() => ({}));

// A plain script exports nothing, and sets a global.
const library = exported.REVISION ? exported : window.THREE;

function adapted() {
  const three = {...library};
  for (const shape of ['Cylinder', 'Plane', 'Ring', 'Sphere'])
    three[`${shape}BufferGeometry`] ??= library[`${shape}Geometry`];

  // Later releases have this only as an add-on.
  three.ParametricBufferGeometry = class extends three.PlaneBufferGeometry {
    constructor(setPlace, columns, rows) {
      super(1, 1, columns, rows);
      const {position, uv} = this.attributes;
      const place = new three.Vector3();
      for (let i = 0; i < uv.count; ++i) {
        setPlace(uv.getX(i), uv.getY(i), place);
        position.setXYZ(i, place.x, place.y, place.z);
      }
    }
  };

  // The page's colours are sRGB already, and later releases would convert them.
  if (three.ColorManagement) three.ColorManagement.enabled = false;
  three.WebGLRenderer = class extends library.WebGLRenderer {
    constructor(options) {
      super(options);
      this.outputColorSpace = three.LinearSRGBColorSpace;
    }
  };
  return three;
}

export const THREE = library && adapted();
