// The picture of two dimensions: smoke by its density, lit as a relief, and glowing where hot.

FUNCTION Lanes value_near(GLOBAL const float* field, const struct Grid grid, const Lanes* place,
                          float across, float up) {
  const Lanes moved[3] = {place[0] + (across - 0.5F), place[1] + (up - 0.5F), splat(0)};
  return sample_at(field, grid, spot_at(grid, moved, 0, 0, 0)).value;
}

FUNCTION Lanes opacity_near(GLOBAL const float* density, const struct Grid grid, const Lanes* place,
                            float across, float up) {
  return 1.0F -
         transmittance(2.0F * larger(value_near(density, grid, place, across, up), splat(0)));
}

KERNEL draw_flat(INPUT(density), INPUT(heat), INPUT(obstacles), OUTPUT(drawn),
                 const struct View view) {
  const int x = item_column();
  const int y = item_row();
  if (x >= view.width || y >= view.height) return;
  const struct Grid grid = view.grid;
  const Lanes place[3] = {ray_part(view, x, y, 0), ray_part(view, x, y, 1), splat(0)};
  const Lanes height = place[1] * (1.0F / (float)grid.size[1]);
  struct Colour colour = tint(1.0F - 0.6F * height, 0.003F, 0.005F, 0.013F);

  const Lanes opacity = opacity_near(FIELD(density), grid, place, 0, 0);
  const Lanes relief = opacity_near(FIELD(density), grid, place, view.stride, -view.stride) -
                       opacity_near(FIELD(density), grid, place, -view.stride, view.stride);
  const Lanes light = opacity * held(1.0F + 1.6F * relief, 0.35F, 2);
  colour = plus(colour,
                blend(tint(light, 0.05F, 0.25F, 0.62F), tint(light, 0.62F, 0.8F, 0.92F), opacity),
                opacity);
  const Lanes warmth = value_near(FIELD(heat), grid, place, 0, 0);
  colour = blend(colour, glow_of(warmth), held(2.2F * warmth - 0.2F, 0, 1));

  GLOBAL const struct Shape* shapes = (GLOBAL const struct Shape*)BYTES(obstacles);
  const Lanes depth = distance_to_any(shapes, view, place) * (-1.0F / view.across[0]);
  const Lanes rim = 0.35F + 2.5F * transmittance(0.3F * larger(depth, splat(0)));
  colour = blend(colour, tint(rim, 0.07F, 0.08F, 0.1F), held(depth + 0.5F, 0, 1));

  // A picture of another shape than the grid has bars.
  EACH_AXIS (axis, grid) {
    const Lanes middle = splat(0.5F * (float)grid.size[axis]);
    colour = blend(colour, tint(splat(0), 0, 0, 0),
                   choose(magnitude(place[axis] - middle) > middle, splat(1), splat(0)));
  }
  put_pixel(NEW_FIELD(drawn), view, x, y, colour);
}
