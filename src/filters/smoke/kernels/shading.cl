// What the pictures of two and of three dimensions share. A picture is first drawn as a float a
// pixel, which holds its red, green and blue bytes as a whole number.

struct Colour {
  Lanes parts[3];  // of light, where 1 is near white
};

FUNCTION struct Colour tint(Lanes amount, float red, float green, float blue) {
  const struct Colour colour = {{red * amount, green * amount, blue * amount}};
  return colour;
}

FUNCTION struct Colour plus(struct Colour a, const struct Colour b, Lanes share) {
  EACH_OF_THREE (i) a.parts[i] = a.parts[i] + share * b.parts[i];
  return a;
}

FUNCTION struct Colour blend(struct Colour a, const struct Colour b, Lanes share) {
  EACH_OF_THREE (i) a.parts[i] = between(a.parts[i], b.parts[i], share);
  return a;
}

// Near exp(-thickness), and the same bits on every device.
FUNCTION Lanes transmittance(Lanes thickness) {
  return 1.0F / (1.0F + thickness * (1.0F + thickness * (0.5F + thickness * 0.2F)));
}

// From dull red through orange to white.
FUNCTION struct Colour glow_of(Lanes heat) {
  const Lanes h = held(heat, 0, 2);
  const Lanes square = h * h;
  const struct Colour colour = {
      {2.6F * square, square * (0.22F + 0.75F * h), square * (0.04F + 0.16F * square)}};
  return colour;
}

// Evenly spread from 0 to 1, and unlike in neighbouring pixels.
FUNCTION Lanes scatter(int x, int y) {
  const Lanes phase = 0.7548777F * count_from(x) + 0.5698403F * splat((float)y);
  return phase - rounded_down(phase);
}

// Rolls off the highlights, and dithers, since dark smoke shows bands.
FUNCTION void put_pixel(GLOBAL float* picture, const struct View view, int x, int y,
                        const struct Colour colour) {
  Lanes word = splat(0);
  EACH_OF_THREE (i) {
    const Lanes level = square_root(1.0F - transmittance(1.3F * larger(colour.parts[i], splat(0))));
    word = 256.0F * word + as_lanes(whole_within(255.0F * level + scatter(x, y), 255));
  }
  store_some(picture + y * view.width + x, word, view.width - x);
}

FUNCTION Lanes ray_part(const struct View view, int x, int y, int axis) {
  return view.across[axis] * count_from(x) + (view.corner[axis] + view.down[axis] * (float)y);
}

FUNCTION Lanes distance_to_any(GLOBAL const struct Shape* shapes, const struct View view,
                               const Lanes* place) {
  Lanes least = splat(1e9F);
  for (int i = 0; i < view.obstacles; ++i)
    least = smaller(least, distance_to(shapes[i], view.grid, place));
  return least;
}

// In planes of green, blue and red. An item is one pixel.
KERNEL print_rgb(INPUT(drawn), OUTPUT(picture), const struct Print size) {
  if (item_column() >= size.width || item_row() >= size.height) return;
  const int at = item_row() * size.width + item_column();
  const int word = (int)FIELD(drawn)[at];
  BYTES(picture)[at] = (uchar)(word >> 8);
  BYTES(picture)[size.width * size.height + at] = (uchar)word;
  BYTES(picture)[2 * size.width * size.height + at] = (uchar)(word >> 16);
}

// As BT.709 4:2:0 of limited range. An item is two pixels by two.
KERNEL print_yuv(INPUT(drawn), OUTPUT(picture), const struct Print size) {
  if (2 * item_column() >= size.width || 2 * item_row() >= size.height) return;
  int blueness = 0;
  int redness = 0;
  for (int i = 0; i < 4; ++i) {
    const int at = (2 * item_row() + i / 2) * size.width + 2 * item_column() + i % 2;
    const int word = (int)FIELD(drawn)[at];
    const int red = word >> 16;
    const int green = word >> 8 & 255;
    const int blue = word & 255;
    BYTES(picture)[at] = (uchar)(16 + ((11966 * red + 40254 * green + 4064 * blue + 32768) >> 16));
    blueness += -6596 * red - 22188 * green + 28784 * blue;
    redness += 28784 * red - 26145 * green - 2639 * blue;
  }
  const int area = size.width * size.height;
  GLOBAL uchar* chroma = BYTES(picture) + area + item_row() * (size.width / 2) + item_column();
  chroma[0] = (uchar)((blueness + (257 << 17)) >> 18);
  chroma[area / 4] = (uchar)((redness + (257 << 17)) >> 18);
}
