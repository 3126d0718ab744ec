// Cross-spectral matrices and their algebra, with the bins in lanes. A matrix is divided by its
// level, the mean of its diagonal, wherever it is read, so that loud and faint bins fare alike.

FUNCTION Lanes inverse_level(GLOBAL const float* level) {
  return splat(1) / larger(load_lanes(level), splat(1e-30F));
}

// Items: a bin of a tile; the tile, kCrossRows rows that share their loads, and a span of columns.
KERNEL add_cross_spectra(INPUT(spectra), OUTPUT(sums), OUTPUT(excess),
                         const struct CrossParameters p) {
  enum { kParts = kSumsAtOnce / 2, kColumns = kParts / (int)kCrossRows };
  const int groups = (p.microphones + kCrossRows - 1) / kCrossRows;
  const int spans = (p.microphones + p.span - 1) / p.span;
  const int tile = item_row() / spans / groups;
  if (tile >= p.tiles) return;
  const int top = item_row() / spans % groups * kCrossRows;
  const int first = item_row() % spans * p.span;
  const int last = top + kCrossRows < p.microphones ? top + kCrossRows - 1 : p.microphones - 1;
  GLOBAL const float* own =
      READ(float, spectra) + (long)tile * p.signal_pitch * kCell + item_column();
  for (int left = first; left <= last && left < first + p.span; left += kColumns) {
    struct Complex parts[kParts];
    UNROLLED for (int i = 0; i < kParts; ++i) parts[i] = complex_zero();
    for (int signal = 0; signal < p.blocks * p.microphones; signal += p.microphones) {
      UNROLLED for (int i = 0; i < kParts; ++i) {
        const int row = top + i % kCrossRows;
        const int column = left + i / kCrossRows;
        parts[i] =
            add_conjugate_product(parts[i], load_cell(own, signal + (row < last ? row : last)),
                                  load_cell(own, signal + (column < last ? column : last)));
      }
    }
    UNROLLED for (int i = 0; i < kParts; ++i) {
      const int row = top + i % kCrossRows;
      const int column = left + i / kCrossRows;
      if (row > last || column > row) continue;
      const long at =
          (tile * triangle(p.microphones) + triangle(row) + column) * kCell + item_column();
      add_exactly(WRITE(float, sums) + at, WRITE(float, excess) + at, p.keep, parts[i].re);
      add_exactly(WRITE(float, sums) + at + kTile, WRITE(float, excess) + at + kTile, p.keep,
                  parts[i].im);
    }
  }
}

// Items: a bin of a tile; the tile and a row. Clears the row and the column of each microphone
// whose mark is not zero.
KERNEL leave_out(INPUT(marks), OUTPUT(sums), OUTPUT(excess), const struct CrossParameters p) {
  const int tile = item_row() / p.microphones;
  if (tile >= p.tiles) return;
  const int row = item_row() % p.microphones;
  for (int column = 0; column <= row; ++column) {
    if (READ(int, marks)[row] == 0 && READ(int, marks)[column] == 0) continue;
    const long index = tile * triangle(p.microphones) + triangle(row) + column;
    store_cell(WRITE(float, sums) + item_column(), index, complex_zero());
    store_cell(WRITE(float, excess) + item_column(), index, complex_zero());
  }
}

// Items: a bin of a tile, and the tile.
KERNEL measure_levels(INPUT(sums), OUTPUT(levels), const struct CrossParameters p) {
  const int tile = item_row();
  if (tile >= p.tiles) return;
  GLOBAL const float* matrix =
      READ(float, sums) + tile * triangle(p.microphones) * kCell + item_column();
  Lanes trace = splat(0);
  for (int m = 0; m < p.microphones; ++m) trace = trace + load_cell(matrix, triangle(m) + m).re;
  store_lanes(WRITE(float, levels) + tile * kTile + item_column(),
              trace * splat(1.0F / (float)p.working));
}

// Items: a bin of a tile; the tile and a row. One column of C + loading = L D L*. The factor holds
// L D below its diagonal and 1 / D on it. Above it, the same elimination turns the identity into
// X = inverse(L*), so that the inverse of the matrix is X X* with 1 / D between.
KERNEL factor_column(INPUT(sums), INPUT(levels), OUTPUT(factors), const struct FactorParameters p) {
  const int tile = item_row() / p.microphones;
  if (tile >= p.tiles) return;
  const int row = item_row() % p.microphones;
  const int size = p.microphones;
  GLOBAL float* factor = WRITE(float, factors) + (long)tile * size * size * kCell + item_column();
  struct Complex value;
  if (row >= p.column) {
    value = scaled(load_cell(READ(float, sums) + item_column(),
                             tile * triangle(size) + triangle(row) + p.column),
                   inverse_level(READ(float, levels) + tile * kTile + item_column()));
  } else {
    const struct Complex below = load_cell(factor, p.column * size + row);
    value =
        scaled(complex_of(splat(0) - below.re, below.im), load_cell(factor, row * size + row).re);
  }
  struct Complex known = complex_zero();
  for (int k = row >= p.column ? 0 : row + 1; k < p.column; ++k) {
    known = add_conjugate_product(
        known, scaled(load_cell(factor, row * size + k), load_cell(factor, k * size + k).re),
        load_cell(factor, p.column * size + k));
  }
  value = complex_of(value.re - known.re, value.im - known.im);
  // Only rounding could make a pivot less than the loading.
  if (row == p.column)
    value = complex_of(splat(1) / (larger(value.re, splat(0)) + splat(p.loading)), splat(0));
  store_cell(factor, row * size + p.column, value);
}

// Items: a bin of a tile; the tile and a beam. `arrivals` has a gain and a delay for each beam and
// microphone, which make a. The weights are inverse(C) a / (a* inverse(C) a).
KERNEL solve_weights(INPUT(factors), INPUT(arrivals), OUTPUT(weights),
                     const struct VectorParameters p) {
  const int tile = item_row() / p.vectors;
  if (tile >= p.tiles) return;
  const int size = p.microphones;
  GLOBAL const float* factor =
      READ(float, factors) + (long)tile * size * size * kCell + item_column();
  GLOBAL const float* arrival = READ(float, arrivals) + item_row() % p.vectors * size * 2;
  GLOBAL float* own = WRITE(float, weights) + (long)item_row() * size * kCell + item_column();
  const Lanes bin = count_from(p.first_bin + tile * kTile + item_column());
  for (int m = 0; m < size; ++m)
    store_cell(own, m, delayed(splat(arrival[2 * m]), bin, splat(arrival[2 * m + 1])));
  Lanes response = splat(0);
  for (int column = size - 1; column >= 0; --column) {
    struct Complex sum = load_cell(own, column);
    for (int m = 0; m < column; ++m)
      sum = add_conjugate_product(sum, load_cell(own, m), load_cell(factor, m * size + column));
    const struct Complex divided = scaled(sum, load_cell(factor, column * size + column).re);
    response = add_dot(response, sum, divided);
    store_cell(own, column, divided);
  }
  for (int row = 0; row < size; ++row) {
    struct Complex sum = load_cell(own, row);
    for (int m = row + 1; m < size; ++m)
      sum = add_product(sum, load_cell(own, m), load_cell(factor, row * size + m));
    store_cell(own, row, scaled(sum, splat(1) / response));
  }
}

// Items: a bin of a tile; the tile, a block and a beam.
KERNEL apply_weights(INPUT(spectra), INPUT(weights), OUTPUT(beams),
                     const struct VectorParameters p) {
  const int tile = item_row() / (p.blocks * p.vectors);
  if (tile >= p.tiles) return;
  const int block = item_row() / p.vectors % p.blocks;
  const long heard = (long)tile * p.signal_pitch + block * p.microphones;
  const long own = (long)(tile * p.vectors + item_row() % p.vectors) * p.microphones;
  struct Complex sum = complex_zero();
  for (int m = 0; m < p.microphones; ++m) {
    sum = add_conjugate_product(sum, load_cell(READ(float, spectra) + item_column(), heard + m),
                                load_cell(READ(float, weights) + item_column(), own + m));
  }
  store_cell(WRITE(float, beams) + item_column(), item_row(), sum);
}

// Items: a bin of a tile; the tile and a row. Half a step of subspace iteration. A little of each
// vector is kept, so that they stay independent where the matrix has a lower rank than their count.
KERNEL multiply_basis(INPUT(sums), INPUT(levels), INPUT(basis), OUTPUT(products),
                      const struct VectorParameters p) {
  const int tile = item_row() / p.microphones;
  if (tile >= p.tiles) return;
  const int row = item_row() % p.microphones;
  GLOBAL const float* matrix =
      READ(float, sums) + tile * triangle(p.microphones) * kCell + item_column();
  const Lanes scale = inverse_level(READ(float, levels) + tile * kTile + item_column());
  for (int v = 0; v < p.vectors; ++v) {
    const long own = (long)(tile * p.vectors + v) * p.microphones * kCell + item_column();
    GLOBAL const float* from = READ(float, basis) + own;
    struct Complex sum = complex_zero();
    for (int m = 0; m <= row; ++m)
      sum = add_product(sum, load_cell(from, m), load_cell(matrix, triangle(row) + m));
    for (int m = row + 1; m < p.microphones; ++m)
      sum = add_conjugate_product(sum, load_cell(from, m), load_cell(matrix, triangle(m) + row));
    const struct Complex kept = complex_of(splat(1e-5F * (float)p.microphones), splat(0));
    store_cell(WRITE(float, products) + own, row,
               add_product(scaled(sum, scale), kept, load_cell(from, row)));
  }
}

// Items: a bin of a tile, and the tile. Gram-Schmidt, twice over, as float32 needs.
KERNEL orthonormalise(OUTPUT(basis), const struct VectorParameters p) {
  if (item_row() >= p.tiles) return;
  const int size = p.microphones;
  GLOBAL float* all =
      WRITE(float, basis) + (long)item_row() * p.vectors * size * kCell + item_column();
  for (int v = 0; v < p.vectors; ++v) {
    GLOBAL float* own = all + v * size * kCell;
    for (int turn = 0; turn < 2 * v; ++turn) {
      GLOBAL const float* other = all + turn % v * size * kCell;
      struct Complex shared = complex_zero();
      for (int m = 0; m < size; ++m)
        shared = add_conjugate_product(shared, load_cell(own, m), load_cell(other, m));
      shared = scaled(shared, splat(-1));
      for (int m = 0; m < size; ++m)
        store_cell(own, m, add_product(load_cell(own, m), shared, load_cell(other, m)));
    }
    Lanes energy = splat(1e-30F);
    for (int m = 0; m < size; ++m) energy = add_dot(energy, load_cell(own, m), load_cell(own, m));
    const Lanes scale = splat(1) / square_root(energy);
    for (int m = 0; m < size; ++m) store_cell(own, m, scaled(load_cell(own, m), scale));
  }
}
