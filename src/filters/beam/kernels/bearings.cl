// The direction of the plane wave that fits each bin of each block best.

FUNCTION Lanes reciprocal_size(struct Complex value) {
  return splat(1) / square_root(add_dot(splat(1e-30F), value, value));
}

// `phase`, less the delay that a wave from `way` has at that microphone.
FUNCTION struct Complex aligned_phase(struct Complex phase, GLOBAL const float* delay,
                                      const Lanes* way, Lanes bin) {
  const Lanes turns =
      way[0] * splat(delay[0]) + way[1] * splat(delay[1]) + way[2] * splat(delay[2]);
  return add_product(complex_zero(), phase, delayed(splat(1), bin, turns));
}

// Items: a bin of a tile; the tile and a block. The best of a few `directions` is refined by least
// squares on the phases that it leaves.
KERNEL find_bearings(INPUT(spectra), INPUT(subarray), INPUT(directions), OUTPUT(bearings),
                     const struct BearingParameters p) {
  enum { kRefinements = 2 };
  const int tile = item_row() / p.blocks;
  if (tile >= p.tiles) return;
  GLOBAL const struct SubarrayLayout* array = READ(struct SubarrayLayout, subarray);
  const long first = (long)tile * p.signal_pitch + item_row() % p.blocks * p.channels;
  const Lanes bin = larger(count_from(tile * kTile + item_column()), splat(1));
  const Lanes share = splat(1.0F / (float)array->count);
  struct Complex phases[kMaxSubarray];
  Lanes power = splat(0);
  for (int m = 0; m < array->count; ++m) {
    const struct Complex heard =
        load_cell(READ(float, spectra) + item_column(), first + array->channels[m]);
    power = add_dot(power, heard, heard);
    phases[m] = scaled(heard, reciprocal_size(heard) * share);
  }

  Lanes way[3] = {splat(0), splat(0), splat(0)};
  Lanes fit = splat(0);
  for (int d = 0; d < p.directions; ++d) {
    GLOBAL const float* tried = READ(float, directions) + 3 * d;
    struct Complex sum = complex_zero();
    for (int m = 0; m < array->count; ++m) {
      GLOBAL const float* delay = array->delays[m];
      const float turns = tried[0] * delay[0] + tried[1] * delay[1] + tried[2] * delay[2];
      sum = add_product(sum, phases[m], delayed(splat(1), bin, splat(turns)));
    }
    const Lanes own = add_dot(splat(0), sum, sum);
    UNROLLED for (int i = 0; i < 3; ++i) way[i] = where_larger(own, fit, splat(tried[i]), way[i]);
    fit = larger(own, fit);
  }

  for (int step = 0; step < kRefinements; ++step) {
    struct Complex left[kMaxSubarray];
    struct Complex sum = complex_zero();
    for (int m = 0; m < array->count; ++m) {
      left[m] = aligned_phase(phases[m], array->delays[m], way, bin);
      sum = complex_of(sum.re + left[m].re, sum.im + left[m].im);
    }
    fit = add_dot(splat(0), sum, sum);
    const Lanes scale = reciprocal_size(sum) / (share * bin);
    for (int m = 0; m < array->count; ++m) {
      const Lanes sine = add_conjugate_product(complex_zero(), left[m], sum).im * scale;
      UNROLLED for (int i = 0; i < 3; ++i) way[i] =
          multiply_add(sine, splat(array->slopes[m][i]), way[i]);
    }
  }

  GLOBAL float* to =
      WRITE(float, bearings) + (long)item_row() * kBearingRows * kTile + item_column();
  UNROLLED for (int i = 0; i < 3; ++i) store_lanes(to + (kBearingX + i) * kTile, way[i]);
  store_lanes(to + kBearingFit * kTile, fit);
  store_lanes(to + kBearingPower * kTile, power * share);
}
