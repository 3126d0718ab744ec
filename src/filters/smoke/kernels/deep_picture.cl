// The picture of three dimensions: smoke and obstacles on a floor, under a warm lamp and a cool
// sky.

// How much of a light reaches each cell. An item is one ray, from the top down. Where it leaves by
// one side, another enters by the opposite one.
KERNEL cast_light(INPUT(density), INPUT(faces), OUTPUT(light), const struct Lighting task) {
  const struct Grid grid = task.grid;
  int x = item_column();
  int z = item_row();
  if (x >= grid.size[0] || z >= grid.size[2]) return;
  float left = 1;
  for (int y = grid.size[1] - 1; y >= 0; --y) {
    const int at = index_of(grid, x, y, z);
    const float thickness = FACES(faces)[at] == 0 ? 1 : task.thickness * FIELD(density)[at];
    const float after = left / (1 + (thickness > 0 ? thickness * (1 + 0.5F * thickness) : 0));
    NEW_FIELD(light)[at] = 0.5F * (left + after);
    left = after > 1e-6F ? after : 0;
    x -= task.slant_x;
    z -= task.slant_z;
    if (x < 0 || x >= grid.size[0] || z < 0 || z >= grid.size[2]) {
      x = (x + grid.size[0]) % grid.size[0];
      z = (z + grid.size[2]) % grid.size[2];
      left = 1;
    }
  }
}

struct Ray {
  Lanes start[3];
  Lanes way[3];
};

// How far along a ray it enters something, and leaves it. It misses if they are out of order.
struct RayInterval {
  Lanes entry;
  Lanes exit;
};

FUNCTION struct RayInterval pass_through(const struct Ray* ray, const struct Shape shape) {
  struct RayInterval interval = {splat(0), splat(1e9F)};
  Lanes along = splat(0);
  Lanes square = splat(0);
  EACH_OF_THREE (axis) {
    const Lanes gap = shape.centre[axis] - ray->start[axis];
    along = along + gap * ray->way[axis];
    square = square + gap * gap;
    const Lanes pace =
        1.0F / choose(magnitude(ray->way[axis]) > 1e-9F, ray->way[axis], splat(1e-9F));
    interval.entry = larger(interval.entry, gap * pace - shape.reach[axis] * magnitude(pace));
    interval.exit = smaller(interval.exit, gap * pace + shape.reach[axis] * magnitude(pace));
  }
  if (shape.is_block) return interval;
  const Lanes spare = shape.reach[0] * shape.reach[0] - (square - along * along);
  const Lanes chord = choose(spare > 0.0F, square_root(magnitude(spare)), splat(-1));
  interval.entry = larger(along - chord, splat(0));
  interval.exit = along + chord;
  return interval;
}

FUNCTION struct RayInterval pass_through_box(const struct Ray* ray, const struct Grid grid) {
  struct Shape box = {1, {0, 0, 0}, {0, 0, 0}};
  EACH_OF_THREE (axis) box.centre[axis] = box.reach[axis] = 0.5F * (float)grid.size[axis];
  return pass_through(ray, box);
}

FUNCTION struct Spot spot_along(const struct Ray* ray, const struct Grid grid, Lanes distance) {
  Lanes place[3];
  EACH_OF_THREE (axis) place[axis] = ray->start[axis] + distance * ray->way[axis] - 0.5F;
  return spot_at(grid, place, 0, 0, 0);
}

FUNCTION struct Colour lit_by(Lanes lamp, Lanes sky) {
  return plus(tint(lamp, 1.25F, 1.12F, 0.95F), tint(0.22F + sky, 0.075F, 0.125F, 0.23F), splat(1));
}

// The lamp is up, to the left and to the front, along the cells' diagonals.
FUNCTION float towards_lamp(int axis) { return axis == 0 ? -0.57735F : 0.57735F; }

FUNCTION struct Colour backdrop(const struct Ray* ray) {
  return tint(held(1.0F - 2.0F * ray->way[1], 0.4F, 1.6F), 0.004F, 0.006F, 0.013F);
}

// It lies in a pool of light that fades into the backdrop.
FUNCTION struct Colour shade_floor(const struct Ray* ray, Lanes distance, const struct Grid grid,
                                   GLOBAL const float* lamp, GLOBAL const float* sky) {
  struct Ray up;
  EACH_OF_THREE (axis) {
    up.start[axis] = ray->start[axis] + distance * ray->way[axis];
    up.way[axis] = splat(towards_lamp(axis));
  }
  const struct RayInterval interval = pass_through_box(&up, grid);
  const Lanes shadow = 1.0F - sample_at(lamp, grid, spot_along(&up, grid, interval.entry)).value;
  const Lanes across = up.start[0] * (1.0F / (float)grid.size[0]) - 0.5F;
  const Lanes deep = up.start[2] * (1.0F / (float)grid.size[2]) - 0.5F;
  const Lanes roofed = held(3.0F - 6.0F * larger(magnitude(across), magnitude(deep)), 0, 1);
  const Lanes gloom = 1.0F - sample_at(sky, grid, spot_along(&up, grid, splat(0))).value;
  const struct Colour light = lit_by(1.0F - zero_where(interval.entry > interval.exit, shadow),
                                     1.0F - 0.6F * roofed * gloom);
  const Lanes pool = transmittance(1.5F * (across * across + deep * deep));
  return plus(backdrop(ray), light, 0.07F * pool);
}

FUNCTION struct Colour shade_obstacle(const struct Ray* ray, Lanes distance, const struct View view,
                                      GLOBAL const struct Shape* shapes, GLOBAL const float* lamp,
                                      GLOBAL const float* sky) {
  struct Ray out;
  EACH_OF_THREE (axis) out.start[axis] = ray->start[axis] + distance * ray->way[axis];
  const Lanes here = distance_to_any(shapes, view, out.start);
  Lanes facing = splat(0);
  Lanes shine = splat(0);
  Lanes square = splat(0);
  EACH_OF_THREE (axis) {
    Lanes moved[3] = {out.start[0], out.start[1], out.start[2]};
    moved[axis] = moved[axis] + 0.125F;
    out.way[axis] = held(8.0F * (distance_to_any(shapes, view, moved) - here), -1, 1);
    facing = facing + towards_lamp(axis) * out.way[axis];
    const Lanes halfway = towards_lamp(axis) - ray->way[axis];
    shine = shine + halfway * out.way[axis];
    square = square + halfway * halfway;
  }
  shine = held(shine / square_root(square), 0, 1);
  for (int i = 0; i < 6; ++i) shine = larger(shine * shine, splat(1e-6F));
  // Clear of the solid cells, which shade themselves in steps.
  const struct Spot spot = spot_along(&out, view.grid, splat(2));
  const struct Colour light =
      lit_by(sample_at(lamp, view.grid, spot).value * (larger(facing, splat(0)) + 3.0F * shine),
             (0.5F + 0.5F * out.way[1]) * (0.6F + sample_at(sky, view.grid, spot).value));
  const struct Colour colour = {
      {0.06F * light.parts[0], 0.26F * light.parts[1], 0.34F * light.parts[2]}};
  return colour;
}

KERNEL draw_deep(INPUT(density), INPUT(heat), INPUT(lamp), INPUT(sky), INPUT(obstacles),
                 OUTPUT(drawn), const struct View view) {
  const int x = item_column();
  const int y = item_row();
  if (x >= view.width || y >= view.height) return;
  const struct Grid grid = view.grid;
  struct Ray ray;
  Lanes square = splat(0);
  EACH_OF_THREE (axis) {
    ray.start[axis] = splat(view.eye[axis]);
    ray.way[axis] = ray_part(view, x, y, axis);
    square = square + ray.way[axis] * ray.way[axis];
  }
  EACH_OF_THREE (axis) ray.way[axis] = ray.way[axis] / square_root(square);

  Lanes reach = ray.start[1] / larger(0.0F - ray.way[1], splat(1e-3F));
  struct Colour behind = shade_floor(&ray, reach, grid, FIELD(lamp), FIELD(sky));
  GLOBAL const struct Shape* shapes = (GLOBAL const struct Shape*)BYTES(obstacles);
  const Lanes to_floor = reach;
  for (int i = 0; i < view.obstacles; ++i) {
    const struct RayInterval interval = pass_through(&ray, shapes[i]);
    reach = choose(interval.entry < interval.exit, smaller(reach, interval.entry), reach);
  }
  if (is_any(reach < to_floor)) {
    const struct Colour solid = shade_obstacle(&ray, reach, view, shapes, FIELD(lamp), FIELD(sky));
    EACH_OF_THREE (i) behind.parts[i] = choose(reach < to_floor, solid.parts[i], behind.parts[i]);
  }

  const struct RayInterval interval = pass_through_box(&ray, grid);
  reach = smaller(reach, interval.exit);
  struct Colour colour = tint(splat(0), 0, 0, 0);
  Lanes clear = splat(1);
  for (Lanes distance = interval.entry + view.stride * scatter(x, y); is_any(distance < reach);
       distance = distance + view.stride) {
    const struct Spot spot = spot_along(&ray, grid, distance);
    const Lanes thickness = choose(
        distance < reach, view.thickness * sample_at(FIELD(density), grid, spot).value, splat(0));
    if (!is_any(thickness > 1e-4F)) continue;
    const Lanes share =
        choose(thickness > 1e-4F, clear * (1.0F - transmittance(thickness)), splat(0));
    colour = plus(
        colour,
        lit_by(sample_at(FIELD(lamp), grid, spot).value, sample_at(FIELD(sky), grid, spot).value),
        0.85F * share);
    colour = plus(colour, glow_of(sample_at(FIELD(heat), grid, spot).value), 2.0F * share);
    clear = clear - share;
    reach = zero_where(clear < 0.004F, reach);
  }
  put_pixel(NEW_FIELD(drawn), view, x, y, plus(colour, behind, clear));
}
