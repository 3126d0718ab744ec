// The eigendecomposition of cross-spectra by one-sided Jacobi, and the maps that are made from it.
// Pairs of a matrix's columns are rotated until all are at right angles. Each is then an
// eigenvector, and its length is the eigenvalue.

FUNCTION long column_at(int bin, int column, int microphones) {
  return ((long)(bin / kTile) * microphones + column) * microphones * kCell + bin % kTile;
}

// Items: a bin of a tile; the tile and a column.
KERNEL copy_columns(INPUT(sums), INPUT(levels), INPUT(numbers), OUTPUT(columns),
                    const struct EigenParameters p) {
  const int first = item_row() / p.microphones * kTile;
  if (first >= p.bins) return;
  const int own_bin = first + item_column();
  const int column = item_row() % p.microphones;
  const int bin = READ(int, numbers)[own_bin < p.bins ? own_bin : first] - p.first_bin;
  const float level = READ(float, levels)[bin];
  const float scale = level > 1e-30F ? (float)kEigenLevel / level : 0;
  GLOBAL const float* from =
      READ(float, sums) + bin / kTile * triangle(p.microphones) * kCell + bin % kTile;
  GLOBAL float* to = WRITE(float, columns) + column_at(own_bin, column, p.microphones);
  for (int m = 0; m < p.microphones; ++m) {
    const long at = (m >= column ? triangle(m) + column : triangle(column) + m) * kCell;
    to[m * kCell] = scale * from[at];
    to[m * kCell + kTile] = (m > column ? scale : m < column ? -scale : 0) * from[at + kTile];
  }
}

// Items: a bin of a tile; the tile and a pair. One round of a tournament in which every two columns
// meet. `turns` says whether the item has rotated any since round 0. Columns that are at right
// angles stay the same to the bit, so a bin's result does not depend on how long others take.
KERNEL rotate_columns(OUTPUT(columns), OUTPUT(turns), const struct EigenParameters p) {
  const int pairs = (p.microphones + 1) / 2;
  const int first = item_row() / pairs * kTile;
  if (first >= p.bins) return;
  const int pair = item_row() % pairs;
  const int rounds = 2 * pairs - 1;
  const int left = (p.round + pair) % rounds;
  const int right = pair == 0 ? rounds : (p.round + rounds - pair) % rounds;
  GLOBAL float* turned = WRITE(float, turns) + item_row() * kTile + item_column();
  if (p.round == 0) store_lanes(turned, splat(0));
  if (right >= p.microphones) return;
  GLOBAL float* a = WRITE(float, columns) + column_at(first + item_column(), left, p.microphones);
  GLOBAL float* b = WRITE(float, columns) + column_at(first + item_column(), right, p.microphones);

  Lanes a_energy = splat(0);
  Lanes b_energy = splat(0);
  struct Complex shared = complex_zero();
  for (int m = 0; m < p.microphones; ++m) {
    const struct Complex x = load_cell(a, m);
    const struct Complex y = load_cell(b, m);
    a_energy = add_dot(a_energy, x, x);
    b_energy = add_dot(b_energy, y, y);
    shared = add_conjugate_product(shared, y, x);
  }
  const Lanes square = add_dot(splat(0), shared, shared);
  const Lanes turn = where_larger(
      smaller(a_energy, b_energy), splat(p.least * p.least),
      where_larger(square, splat(1e-11F) * a_energy * b_energy, splat(1), splat(0)), splat(0));
  if (!is_any_positive(turn)) return;
  store_lanes(turned, larger(turn, load_lanes(turned)));

  const Lanes gap = splat(0.5F) * (b_energy - a_energy);
  const Lanes divisor = magnitude(gap) + square_root(multiply_add(gap, gap, square));
  const Lanes ratio =
      where_larger(splat(0), gap, splat(0) - turn, turn) / larger(divisor, splat(1e-18F));
  const Lanes cosine = splat(1) / square_root(multiply_add(ratio * ratio, square, splat(1)));
  const struct Complex sine = scaled(shared, cosine * ratio);
  const struct Complex minus_sine = scaled(sine, splat(-1));
  for (int m = 0; m < p.microphones; ++m) {
    const struct Complex x = load_cell(a, m);
    const struct Complex y = load_cell(b, m);
    store_cell(a, m, add_conjugate_product(scaled(x, cosine), y, minus_sine));
    store_cell(b, m, add_product(scaled(y, cosine), x, sine));
  }
}

// Items: a bin of a tile; the tile and a column. A cell of `values` has the column's length, and
// what its outer product is multiplied by in the matrix's root.
KERNEL measure_columns(INPUT(columns), OUTPUT(values), const struct EigenParameters p) {
  const int first = item_row() / p.microphones * kTile;
  if (first >= p.bins) return;
  GLOBAL const float* column =
      READ(float, columns) + (long)item_row() * p.microphones * kCell + item_column();
  float energy = 0;
  for (int part = 0; part < 2 * p.microphones; ++part)
    energy += column[part * kTile] * column[part * kTile];
  const float length = sqrt(energy);
  GLOBAL float* to = WRITE(float, values) + item_row() * kCell + item_column();
  to[0] = length > p.least ? length : 0;
  to[kTile] = length > p.least ? pow(length / (float)kEigenLevel, p.root) / energy : 0;
}

// Items: a bin of a tile; the tile and a row. The roots are laid out as cross-spectra are.
KERNEL compose_roots(INPUT(columns), INPUT(values), OUTPUT(roots), const struct EigenParameters p) {
  enum { kColumns = 4 };
  const int tile = item_row() / p.microphones;
  if (tile * kTile >= p.bins) return;
  const int row = item_row() % p.microphones;
  GLOBAL const float* factors = READ(float, values) + tile * p.microphones * kCell + item_column();
  for (int left = 0; left <= row; left += kColumns) {
    struct Complex sums[kColumns];
    UNROLLED for (int c = 0; c < kColumns; ++c) sums[c] = complex_zero();
    for (int k = 0; k < p.microphones; ++k) {
      GLOBAL const float* vector =
          READ(float, columns) + column_at(tile * kTile + item_column(), k, p.microphones);
      const struct Complex own = scaled(load_cell(vector, row), load_cell(factors, k).im);
      UNROLLED for (int c = 0; c < kColumns; ++c) {
        sums[c] =
            add_conjugate_product(sums[c], own, load_cell(vector, left + c < row ? left + c : row));
      }
    }
    UNROLLED for (int c = 0; c < kColumns; ++c) {
      if (left + c > row) continue;
      store_cell(WRITE(float, roots) + item_column(),
                 tile * triangle(p.microphones) + triangle(row) + left + c, sums[c]);
    }
  }
}

// Items: a point of a tile; a bin and the tile. Functional beamforming (Dougherty, 2014) raises the
// map of the root, for weights of unit length, to the exponent. `energies` are those of the
// weights.
KERNEL raise_maps(INPUT(energies), OUTPUT(maps), const struct ExponentParameters p) {
  const int at = item_row() * kTile + item_column();
  if (at >= p.bins * p.points) return;
  const float energy = READ(float, energies)[at % p.points];
  const float value = WRITE(float, maps)[at] / energy;
  WRITE(float, maps)[at] = value > 0 ? pow(value, p.exponent) * energy : 0;
}

// Items: a bin of a tile; the tile and a column. Keeps the strongest, in order.
KERNEL rank_columns(INPUT(columns), INPUT(values), OUTPUT(components), OUTPUT(strengths),
                    const struct ComponentParameters p) {
  const int tile = item_row() / p.microphones;
  const int bin = tile * kTile + item_column();
  if (bin >= p.bins) return;
  const int own = item_row() % p.microphones;
  GLOBAL const float* lengths = READ(float, values) + tile * p.microphones * kCell + item_column();
  const float length = lengths[own * kCell];
  int rank = 0;
  for (int k = 0; k < p.microphones; ++k)
    rank += lengths[k * kCell] > length || (lengths[k * kCell] == length && k < own);
  if (rank >= p.components) return;
  WRITE(float, strengths)[bin * p.pitch + rank] = length * p.scale;
  GLOBAL const float* from = READ(float, columns) + column_at(bin, own, p.microphones);
  GLOBAL float* to = WRITE(float, components) + 2L * (bin * p.pitch + rank) * p.microphones;
  for (int part = 0; part < 2 * p.microphones; ++part)
    to[part] = length > 0 ? from[part * kTile] / length : 0;
}

// Items: a column of the tiles of points; a bin and kComponentsAtOnce of its components.
KERNEL find_component_peaks(INPUT(components), INPUT(steering), INPUT(numbers), OUTPUT(peaks),
                            const struct ComponentParameters p) {
  const int first = item_row() * kComponentsAtOnce;
  if (first >= p.bins * p.pitch) return;
  const int bin = first / p.pitch;
  const Lanes cycles = splat((float)READ(int, numbers)[bin]);
  GLOBAL const float* vectors = READ(float, components) + 2L * first * p.microphones;
  GLOBAL struct Peaks* own = WRITE(struct Peaks, peaks) + first;
  for (int point = 0; point < p.points; point += kTile) {
    GLOBAL const float* cells = READ(float, steering) + 2L * point * p.microphones + item_column();
    struct Complex sums[kComponentsAtOnce];
    Lanes squares[kComponentsAtOnce];
    UNROLLED for (int c = 0; c < kComponentsAtOnce; ++c) {
      sums[c] = complex_zero();
      squares[c] = splat(0);
    }
    for (int m = 0; m < p.microphones; ++m) {
      const struct Complex weight = steering_weight(cells, m, cycles);
      const Lanes square = add_dot(splat(0), weight, weight);
      UNROLLED for (int c = 0; c < kComponentsAtOnce; ++c) {
        GLOBAL const float* parts = vectors + 2 * (c * p.microphones + m);
        const struct Complex v = complex_of(splat(parts[0]), splat(parts[1]));
        sums[c] = add_conjugate_product(sums[c], v, weight);
        squares[c] = multiply_add(square, add_dot(splat(0), v, v), squares[c]);
      }
    }
    UNROLLED for (int c = 0; c < kComponentsAtOnce; ++c) {
      GLOBAL float* values = own[c].values + item_column();
      GLOBAL float* places = own[c].points + item_column();
      Lanes value = add_dot(squares[c] * splat(p.diagonal - 1), sums[c], sums[c]);
      Lanes place = count_from(point + item_column());
      if (point > 0) {
        place = where_larger(value, load_lanes(values), place, load_lanes(places));
        value = larger(value, load_lanes(values));
      }
      store_lanes(values, value);
      store_lanes(places, place);
    }
  }
}

// Items: one, and a bin. Orthogonal deconvolution (Sarradj, 2010) puts each eigenvalue at the peak
// of its eigenvector's map. The maps start as zeros.
KERNEL place_components(INPUT(peaks), INPUT(strengths), OUTPUT(maps),
                        const struct ComponentParameters p) {
  const int bin = item_row();
  if (bin >= p.bins) return;
  for (int at = bin * p.pitch; at < bin * p.pitch + p.components; ++at) {
    GLOBAL const struct Peaks* own = READ(struct Peaks, peaks) + at;
    const int point = (int)own->points[highest_column(own)];
    WRITE(float, maps)[bin * p.points + point] += READ(float, strengths)[at];
  }
}
