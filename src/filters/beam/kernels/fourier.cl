// Fourier transforms of many blocks at once, with the signals in lanes. `roots` has the real and
// imaginary parts of exp(-2 pi i k / N), for k from 0 to N / 2.

FUNCTION int cell_offset(int signal, int index, int log_half) {
  return (((signal / kTile) << log_half) + index) * kCell + signal % kTile;
}

// Items: a signal of a tile; the tile and a pair of samples.
KERNEL cut_blocks(INPUT(samples), INPUT(starts), INPUT(taper), INPUT(reversed), OUTPUT(cells),
                  const struct FourierParameters p) {
  const int tile = item_row() >> p.log_half;
  if (tile * kTile >= p.signals) return;
  const int pair = item_row() - (tile << p.log_half);
  GLOBAL const int* start = READ(int, starts) + tile * kTile + item_column();
  const Lanes even = load_signals(READ(float, samples), start, 2 * pair * p.channels, p.values);
  const Lanes odd =
      load_signals(READ(float, samples), start, (2 * pair + 1) * p.channels, p.values);
  GLOBAL const float* weights = READ(float, taper) + 2 * pair;
  store_cell(WRITE(float, cells) + item_column(), (tile << p.log_half) + READ(int, reversed)[pair],
             complex_of(even * splat(weights[0]), odd * splat(weights[1])));
}

// Items: a signal of a tile; the tile and a part. Eight cells stay in registers for three stages.
KERNEL butterflies(INPUT(roots), OUTPUT(cells), const struct ButterflyParameters p) {
  enum { kCells = 1 << kStagesInPass };
  const int tile = item_row() / p.parts;
  if (tile >= p.tiles) return;
  const int count = (1 << p.log_half) / kCells / p.parts;
  const int first = item_row() % p.parts * count;
  GLOBAL float* own = WRITE(float, cells) + (tile << p.log_half) * kCell + item_column();
  for (int stage = p.first_stage; stage < p.end_stage; stage += kStagesInPass) {
    // A last pass of fewer stages starts early, and skips those that are done.
    const int base = stage + kStagesInPass > p.log_half ? p.log_half - kStagesInPass : stage;
    for (int group = first; group < first + count; ++group) {
      const int place = group & ((1 << base) - 1);
      const int low = kCells * (group - place) + place;
      struct Complex values[kCells];
      UNROLLED for (int k = 0; k < kCells; ++k) values[k] = load_cell(own, low + (k << base));
      UNROLLED for (int step = 0; step < kStagesInPass; ++step) {
        if (base + step < stage) continue;
        const int span = 1 << step;
        UNROLLED for (int pair = 0; pair < kCells / 2; ++pair) {
          const int k = 2 * pair - pair % span;
          const int turn = (place + ((pair % span) << base)) << (p.log_half - base - step);
          GLOBAL const float* root = READ(float, roots) + 2 * turn;
          const struct Complex a = values[k];
          const struct Complex b = add_product(complex_zero(), values[k + span],
                                               complex_of(splat(root[0]), splat(root[1])));
          values[k] = complex_of(a.re + b.re, a.im + b.im);
          values[k + span] = complex_of(a.re - b.re, a.im - b.im);
        }
      }
      UNROLLED for (int k = 0; k < kCells; ++k) store_cell(own, low + (k << base), values[k]);
    }
  }
}

// Items: a bin of a tile; the tile and a signal. Gives twice the real block's spectrum. Cells have
// signals in their lanes and spectra have bins, so a vector does a square of kWidth of each.
KERNEL untangle(INPUT(cells), INPUT(roots), OUTPUT(spectra), const struct FourierParameters p) {
  const int tile = item_row() / p.signals;
  const int signal = item_row() - tile * p.signals;
  if (tile * kTile >= p.bins || signal % kWidth != 0) return;
  const int mask = (1 << p.log_half) - 1;
  GLOBAL const float* own = READ(float, cells) + cell_offset(signal, 0, p.log_half);
  Lanes re[kWidth];
  Lanes im[kWidth];
  for (int k = 0; k < kWidth; ++k) {
    const int index = tile * kTile + item_column() + k;
    const int bin = index < p.bins ? p.first_bin + index : 0;
    const struct Complex a = load_cell(own, bin & mask);
    const struct Complex b = load_cell(own, -bin & mask);
    GLOBAL const float* root = READ(float, roots) + 2 * bin;
    const struct Complex odd = complex_of(a.im + b.im, b.re - a.re);
    re[k] = (a.re + b.re) + (splat(root[0]) * odd.re - splat(root[1]) * odd.im);
    im[k] = (a.im - b.im) + (splat(root[0]) * odd.im + splat(root[1]) * odd.re);
  }
  transpose_lanes(re);
  transpose_lanes(im);
  for (int k = 0; k < kWidth && signal + k < p.signals; ++k) {
    store_cell(WRITE(float, spectra) + item_column(), (long)tile * p.signal_pitch + signal + k,
               complex_of(re[k], im[k]));
  }
}

// Items as for untangle. Leaves the phase alone, as SRP-PHAT needs.
KERNEL whiten(OUTPUT(spectra), const struct FourierParameters p) {
  const int tile = item_row() / p.signals;
  if (tile * kTile >= p.bins) return;
  GLOBAL float* own = WRITE(float, spectra) + (long)tile * p.signal_pitch * kCell + item_column();
  const struct Complex value = load_cell(own, item_row() % p.signals);
  const Lanes size = square_root(add_dot(splat(1e-30F), value, value));
  store_cell(own, item_row() % p.signals, scaled(value, splat(1) / size));
}

// Items: a signal of a tile; the tile and an index. Undoes untangle, for spectra of all bins, and
// conjugates, so that the same butterflies transform back.
KERNEL tangle(INPUT(spectra), INPUT(roots), INPUT(reversed), OUTPUT(cells),
              const struct FourierParameters p) {
  const int tile = item_row() >> p.log_half;
  if (tile * kTile >= p.signals) return;
  const int bin = item_row() - (tile << p.log_half);
  const int mirror = (1 << p.log_half) - bin;
  const int signal = tile * kTile + item_column();
  GLOBAL const float* own = READ(float, spectra) + (signal < p.signals ? signal : 0) * kCell;
  GLOBAL const float* a = own + (long)(bin / kTile) * p.signal_pitch * kCell + bin % kTile;
  GLOBAL const float* b = own + (long)(mirror / kTile) * p.signal_pitch * kCell + mirror % kTile;
  GLOBAL const float* root = READ(float, roots) + 2 * bin;
  // The first and last bins of a real signal are real.
  const float odd_im = bin > 0 ? a[kTile] + b[kTile] : 0;
  const float even_im = bin > 0 ? a[kTile] - b[kTile] : 0;
  const float odd_re = a[0] - b[0];
  GLOBAL float* to =
      WRITE(float, cells) + cell_offset(signal, READ(int, reversed)[bin], p.log_half);
  to[0] = (a[0] + b[0]) - (root[0] * odd_im - root[1] * odd_re);
  to[kTile] = -(even_im + (root[0] * odd_re + root[1] * odd_im));
}

// Items: a channel, and a sample of half a block. A block's first half and the tail of the one
// before make the sound.
KERNEL overlap_blocks(INPUT(cells), INPUT(taper), OUTPUT(tails), OUTPUT(samples),
                      const struct FourierParameters p) {
  const int channel = item_column();
  const int sample = item_row();
  const int hop = 1 << p.log_half;
  if (channel >= p.channels || sample >= hop) return;
  // An inverse transform divides by its length, and the odd samples are conjugated back.
  const float scale = (sample % 2 == 0 ? 1.0F : -1.0F) / (float)hop;
  float tail = WRITE(float, tails)[sample * p.channels + channel];
  int at = sample * p.channels + channel;
  for (int signal = channel; signal < p.signals; signal += p.channels, at += hop * p.channels) {
    GLOBAL const float* from =
        READ(float, cells) + cell_offset(signal, sample / 2, p.log_half) + sample % 2 * kTile;
    if (at < p.values)
      WRITE(float, samples)[at] = (tail + from[0] * READ(float, taper)[sample]) * scale;
    tail = from[hop / 2 * kCell] * READ(float, taper)[hop + sample];
  }
  WRITE(float, tails)[sample * p.channels + channel] = tail;
}
