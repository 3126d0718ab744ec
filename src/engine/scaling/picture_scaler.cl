// An item is one pixel of the result.

FUNCTION int tap_place(int first, int last, int pixel, int tap, const struct Scaling scaling) {
  return min(first + pixel * scaling.step + tap * scaling.step / scaling.taps, last);
}

FUNCTION int video_sample(GLOBAL const uchar* picture, int index, int is_wide) {
  return is_wide ? ((GLOBAL const ushort*)picture)[index] : picture[index];
}

KERNEL scale_colours(INPUT(picture), OUTPUT(pixels), const struct Colouring task) {
  const struct Scaling scaling = task.scaling;
  if (item_column() >= scaling.columns || item_row() >= scaling.rows) return;
  int sums[3] = {0, 0, 0};
  for (int down = 0; down < scaling.taps; ++down) {
    const int y = tap_place(scaling.top, scaling.bottom, item_row(), down, scaling);
    for (int across = 0; across < scaling.taps; ++across) {
      const int x = tap_place(scaling.left, scaling.right, item_column(), across, scaling);
      const int chroma =
          (y >> task.chroma_shift_y) * task.chroma_pitch + (x >> task.chroma_shift_x);
      sums[0] += video_sample(BYTES(picture), y * scaling.pitch + x, scaling.sample_type);
      sums[1] += video_sample(BYTES(picture), task.second_plane + chroma, scaling.sample_type);
      sums[2] += video_sample(BYTES(picture), task.third_plane + chroma, scaling.sample_type);
    }
  }
  uint pixel = 0xff000000;
  for (int part = 0; part < 3; ++part) {
    const float level = task.weights[part][0] * (float)sums[0] +
                        task.weights[part][1] * (float)sums[1] +
                        task.weights[part][2] * (float)sums[2] + task.weights[part][3];
    pixel |= (uint)clamp((int)level, 0, 255) << (8 * part);
  }
  ((GLOBAL uint*)BYTES(pixels))[item_row() * scaling.columns + item_column()] = pixel;
}

// Not every device has float64. This cuts off the low bits, and tiny values become zero.
FUNCTION float narrowed(ulong bits) {
  const int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + 127;
  const int is_nan = (bits << 1) > ((ulong)0x7ff << 53);
  union {
    uint bits;
    float value;
  } single;
  single.bits = exponent <= 0     ? 0
                : exponent >= 255 ? (is_nan ? 0x7fc00000 : 0x7f800000)
                                  : (uint)exponent << 23 | (uint)(bits >> 29 & 0x7fffff);
  single.bits |= (uint)(bits >> 32) & 0x80000000;
  return single.value;
}

// The types are in SampleType's order.
FUNCTION float array_value(GLOBAL const uchar* array, int index, int type) {
  switch (type) {
    case 0: return array[index];
    case 1: return ((GLOBAL const signed char*)array)[index];
    case 2: return ((GLOBAL const ushort*)array)[index];
    case 3: return ((GLOBAL const short*)array)[index];
    case 4: return (float)((GLOBAL const uint*)array)[index];
    case 5: return (float)((GLOBAL const int*)array)[index];
    case 6: return ((GLOBAL const float*)array)[index];
    default: return narrowed(((GLOBAL const ulong*)array)[index]);
  }
}

KERNEL scale_values(INPUT(array), OUTPUT(values), const struct Scaling scaling) {
  if (item_column() >= scaling.columns || item_row() >= scaling.rows) return;
  const float share = 1.0F / (float)(scaling.taps * scaling.taps);
  float mean = 0;
  for (int down = 0; down < scaling.taps; ++down) {
    const int y = tap_place(scaling.top, scaling.bottom, item_row(), down, scaling);
    for (int across = 0; across < scaling.taps; ++across) {
      const int x = tap_place(scaling.left, scaling.right, item_column(), across, scaling);
      mean += share * array_value(BYTES(array), y * scaling.pitch + x, scaling.sample_type);
    }
  }
  ((GLOBAL float*)BYTES(values))[item_row() * scaling.columns + item_column()] = mean;
}
