// Maps of single bins, with the points in lanes, and their sum.

// Items: a row; a microphone and a bin. `source` is the cross-spectra, their factors or a basis.
KERNEL make_forms(INPUT(source), INPUT(levels), INPUT(numbers), OUTPUT(forms),
                  const struct FormParameters p) {
  const int row = item_column();
  const int m = item_row() / p.bins;
  if (row >= p.pitch || m >= p.microphones) return;
  const int own_bin = item_row() - m * p.bins;
  const int bin = READ(int, numbers)[own_bin] - p.first_bin;
  const long tile = bin / kTile;
  GLOBAL const float* cells = READ(float, source) + bin % kTile;
  float re = 0;
  float im = 0;
  if (p.kind == kSubspaceForm && row < p.rows) {
    cells += ((tile * p.rows + row) * p.microphones + m) * kCell;
    re = cells[0];
    im = -cells[kTile];
  } else if (p.kind == kCrossForm && row < p.rows && row >= m) {
    const float level = READ(float, levels)[bin];
    const float scale = level > 1e-30F ? (row == m ? p.diagonal : 2) / level : 0;
    cells += (tile * triangle(p.rows) + triangle(row) + m) * kCell;
    re = scale * cells[0];
    im = row == m ? 0 : scale * cells[kTile];
  } else if (p.kind == kInverseForm && row < p.rows && row >= m) {
    cells += tile * p.rows * p.rows * kCell;
    const float scale = sqrt(cells[(row * p.rows + row) * kCell]);
    re = row == m ? scale : scale * cells[(m * p.rows + row) * kCell];
    im = -scale * cells[(m * p.rows + row) * kCell + kTile];
  }
  const long place = ((long)own_bin * p.microphones + m) * p.pitch + row;
  GLOBAL float* to = WRITE(float, forms) + 2 * place;
  to[0] = re;
  to[1] = im;
}

FUNCTION Lanes pseudo_spectrum(Lanes in_subspace, float least) {
  return splat(1) / (larger(splat(1) - in_subspace, splat(0)) + splat(least));
}

// Items: a point of a tile; a bin and the tile. A bin with a negative number is passed over.
KERNEL evaluate_forms(INPUT(forms), INPUT(steering), INPUT(numbers), OUTPUT(maps),
                      const struct FormParameters p) {
  enum { kRows = kSumsAtOnce / 2 };
  const int tiles = p.points / kTile;
  const int bin = item_row() / tiles;
  if (bin >= p.bins || READ(int, numbers)[bin] < 0) return;
  GLOBAL const float* cells =
      READ(float, steering) + (long)(item_row() % tiles) * p.microphones * kCell + item_column();
  GLOBAL const struct RowPair* form =
      READ(struct RowPair, forms) + (long)bin * p.microphones * p.pitch / 2;
  GLOBAL float* to = WRITE(float, maps) + item_row() * kTile + item_column();
  const Lanes cycles = splat((float)READ(int, numbers)[bin]);
  // MUSIC mostly seeks one or two sources, and then need not keep the weights.
  if (p.kind == kSubspaceForm && p.rows <= 2) {
    struct Complex a = complex_zero();
    struct Complex b = complex_zero();
    for (int m = 0; m < p.microphones; ++m, form += p.pitch / 2) {
      const struct Complex weight = steering_weight(cells, m, cycles);
      a = add_product(a, row_of(*form, 0), weight);
      b = add_product(b, row_of(*form, 1), weight);
    }
    store_lanes(to, pseudo_spectrum(add_dot(add_dot(splat(0), a, a), b, b), p.least));
    return;
  }
  struct Complex weights[kMaxMicrophones];
  for (int m = 0; m < p.microphones; ++m) weights[m] = steering_weight(cells, m, cycles);
  for (int m = p.microphones; m < p.pitch; ++m) weights[m] = complex_zero();

  Lanes total = splat(0);
  for (int first = 0; first < p.rows; first += kRows) {
    GLOBAL const struct RowPair* pairs = form + first / 2;
    const int columns =
        p.kind == kSubspaceForm || first + kRows > p.microphones ? p.microphones : first + kRows;
    struct Complex sums[kRows];
    UNROLLED for (int r = 0; r < kRows; ++r) sums[r] = complex_zero();
    for (int m = 0; m < columns; ++m, pairs += p.pitch / 2) {
      const struct Complex weight = weights[m];
      UNROLLED for (int r = 0; r < kRows; ++r) {
        sums[r] = add_product(sums[r], row_of(pairs[r / 2], r % 2), weight);
      }
    }
    if (p.kind == kCrossForm) {
      UNROLLED for (int r = 0; r < kRows; ++r) total = add_dot(total, sums[r], weights[first + r]);
    } else {
      UNROLLED for (int r = 0; r < kRows; ++r) total = add_dot(total, sums[r], sums[r]);
    }
  }
  if (p.kind == kSubspaceForm) total = pseudo_spectrum(total, p.least);
  if (p.kind == kInverseForm) {
    total = splat(1) / total;
    Lanes energy = splat(0);
    for (int m = 0; m < p.microphones; ++m) energy = add_dot(energy, weights[m], weights[m]);
    // Only rounding could take it to zero.
    total = larger(total - splat(p.loading) / energy, total * splat(1e-7F));
  }
  store_lanes(to, total);
}

// Items: a column of the tiles of points, and a bin.
KERNEL find_peaks(INPUT(maps), OUTPUT(peaks), const struct FormParameters p) {
  if (item_row() >= p.bins) return;
  GLOBAL const float* map = READ(float, maps) + item_row() * p.points;
  Lanes highest = load_lanes(map + item_column());
  Lanes place = count_from(item_column());
  for (int point = item_column() + kTile; point < p.points; point += kTile) {
    const Lanes value = load_lanes(map + point);
    place = where_larger(value, highest, count_from(point), place);
    highest = larger(value, highest);
  }
  GLOBAL struct Peaks* own = WRITE(struct Peaks, peaks) + item_row();
  store_lanes(own->values + item_column(), highest);
  store_lanes(own->points + item_column(), place);
}

// Items: one, and a bin. What a bin's map is multiplied by in the sum.
KERNEL weigh_bins(INPUT(levels), INPUT(peaks), INPUT(numbers), OUTPUT(weights),
                  const struct BinWeightParameters p) {
  const int bin = item_row();
  if (bin >= p.bins) return;
  float weight = READ(float, levels)[READ(int, numbers)[bin] - p.first_bin];
  GLOBAL const struct Peaks* own = READ(struct Peaks, peaks) + bin;
  if (p.is_relative) weight = weight > 1e-30F ? 1 / own->values[highest_column(own)] : 0;
  WRITE(float, weights)[bin] = weight * p.scale;
}

// Items: a point of a tile; a band and the tile.
KERNEL add_bins(INPUT(maps), INPUT(weights), INPUT(gains), INPUT(spans), OUTPUT(sums),
                const struct BandSumParameters p) {
  const int tiles = p.points / kTile;
  const int band = item_row() / tiles;
  if (band >= p.bands) return;
  const int point = item_row() % tiles * kTile + item_column();
  const struct BandSpan span = READ(struct BandSpan, spans)[band];
  const int first = span.first - p.first;
  const int end = span.end - p.first < p.bins ? span.end - p.first : p.bins;
  GLOBAL float* to = WRITE(float, sums) + band * p.points + point;
  Lanes sum = first >= 0 ? splat(0) : load_lanes(to);
  for (int bin = first > 0 ? first : 0; bin < end; ++bin) {
    const Lanes value =
        larger(load_lanes(READ(float, maps) + bin * p.points + point), splat(p.least));
    const float weight = READ(float, weights)[bin] * READ(float, gains)[p.first + bin];
    sum = multiply_add(value, splat(weight * span.scale), sum);
  }
  store_lanes(to, sum);
}

// Items: a target, and a map.
KERNEL pack_maps(INPUT(maps), OUTPUT(packed), const struct PackParameters p) {
  if (item_column() >= p.targets || item_row() >= p.maps) return;
  const float value = READ(float, maps)[item_row() * p.points + item_column()];
  WRITE(float, packed)[item_row() * p.targets + item_column()] = value;
}
