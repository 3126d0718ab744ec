// The layers of a convolutional network on bytes. An item is a column of a band of rows, and makes
// one word: four units. A unit is its sum, shifted down, plus the skipped byte, held to a byte.

// A number for each unit of a word. A layer has for each word its biases, its shifts, and then its
// weights in the order that they are used.
struct WIDE_LOAD Four {
  int of[4];
};

struct Band {
  int image;
  int word;
  int top;
  GLOBAL const struct Four* table;
};

// The words of a band are neighbouring items, which then share its inputs in the cache.
FUNCTION struct Band band_of(GLOBAL const uchar* weights, const struct Layer layer, int item,
                             int rows, int band_rows, int taps) {
  const int bands = (rows + band_rows - 1) / band_rows;
  const int word = item % layer.words_made;
  const struct Band band = {
      item / layer.words_made / bands, word, item / layer.words_made % bands * band_rows,
      (GLOBAL const struct Four*)weights + word * (2 + taps * layer.words_read)};
  return band;
}

FUNCTION void start_sums(Words* sums, int count, const struct Band band) {
  const struct Four biases = band.table[0];
  UNROLLED
  for (int i = 0; i < 4 * count; ++i) sums[i] = words_of(biases.of[i % 4]);
}

// One tap, for `count` cells.
FUNCTION void add_tap(Words* sums, const Words* inputs, int count, GLOBAL const struct Four* tap) {
  UNROLLED
  for (int unit = 0; unit < 4; ++unit) {
    const Words weights = words_of(tap->of[unit]);
    UNROLLED
    for (int i = 0; i < count; ++i)
      sums[4 * i + unit] = add_products(sums[4 * i + unit], inputs[i], weights);
  }
}

FUNCTION Words byte_in(Words words, int index) {
  return shifted_down(words, 8 * index) & words_of(255);
}

FUNCTION Words activate(const Words* sums, const struct Band band, int adds_skip, Words skip) {
  Words units[4];
  UNROLLED
  for (int i = 0; i < 4; ++i) {
    units[i] = shifted_down(sums[i], band.table[1].of[i]);
    if (adds_skip) units[i] = units[i] + byte_in(skip, i);
  }
  return pack_word(units[0], units[1], units[2], units[3]);
}

FUNCTION void finish_rows(const Words* sums, GLOBAL const int* skip, GLOBAL int* result,
                          const struct Layer layer, const struct Band band, int x, int top) {
  const long at = cell_index(layer.to, band.image * layer.words_made + band.word, x, top);
  UNROLLED
  for (int y = 0; y < rows_in_registers(); ++y) {
    if (top + y >= layer.to.rows) continue;
    const long place = at + y * layer.to.stride;
    const Words units = layer.adds_skip ? activate(sums + 4 * y, band, 1, load_words(skip + place))
                                        : activate(sums + 4 * y, band, 0, words_of(0));
    store_words(result + place, only_before(units, x, layer.to.columns));
  }
}

// Over `side` by `side` cells round each.
FUNCTION void add_square(Words* sums, GLOBAL const int* from, GLOBAL const struct Four* taps,
                         int stride, int side) {
  UNROLLED
  for (int dx = 0; dx < side; ++dx) {
    Words inputs[kBandRows + 2];
    UNROLLED
    for (int y = 0; y < rows_in_registers() + side - 1; ++y)
      inputs[y] = load_words(from + (y - side / 2) * stride + dx - side / 2);
    UNROLLED
    for (int dy = 0; dy < side; ++dy)
      add_tap(sums, inputs + dy, rows_in_registers(), taps + dx * side + dy);
  }
}

// Over the four cells that each replaces.
FUNCTION void add_quarters(Words* sums, GLOBAL const int* from, GLOBAL const struct Four* taps,
                           int stride) {
  UNROLLED
  for (int tap = 0; tap < 4; ++tap) {
    Words inputs[kBandRows];
    UNROLLED
    for (int y = 0; y < rows_in_registers(); ++y)
      inputs[y] = load_alternate(from + (2 * y + tap % 2) * stride, tap / 2);
    add_tap(sums, inputs, rows_in_registers(), taps + tap);
  }
}

// A side of 2 also halves the grid.
FUNCTION void convolve(GLOBAL const uchar* source, GLOBAL const uchar* skip,
                       GLOBAL const uchar* weights, GLOBAL uchar* result, const struct Layer layer,
                       int x, int item, int side) {
  const struct Band band = band_of(weights, layer, item, layer.to.rows, kBandRows, side * side);
  if (x >= layer.to.columns || band.image >= layer.planes) return;
  const int step = side == 2 ? 2 : 1;
  for (int top = band.top; top < band.top + kBandRows; top += rows_in_registers()) {
    GLOBAL const int* from =
        (GLOBAL const int*)source +
        cell_index(layer.from, band.image * layer.words_stored, step * x, step * top);
    Words sums[4 * kBandRows];
    start_sums(sums, rows_in_registers(), band);
    for (int word = 0; word < layer.words_read; ++word, from += layer.from.size) {
      GLOBAL const struct Four* taps = band.table + 2 + word * side * side;
      if (side == 2) {
        add_quarters(sums, from, taps, layer.from.stride);
      } else {
        add_square(sums, from, taps, layer.from.stride, side);
      }
    }
    finish_rows(sums, (GLOBAL const int*)skip, (GLOBAL int*)result, layer, band, x, top);
  }
}

#define CONVOLVE(name, side)                                                                  \
  KERNEL name(INPUT(source), INPUT(skip), INPUT(weights), OUTPUT(result),                     \
              const struct Layer layer) {                                                     \
    convolve(BYTES(source), BYTES(skip), BYTES(weights), BYTES(result), layer, item_column(), \
             item_row(), side);                                                               \
  }

CONVOLVE(convolve_1x1, 1)
CONVOLVE(convolve_down, 2)
CONVOLVE(convolve_3x3, 3)

// A transposed convolution that doubles the grid, and always adds the skip. An item is a cell of
// the source.
KERNEL convolve_up(INPUT(source), INPUT(skip), INPUT(weights), OUTPUT(result),
                   const struct Layer layer) {
  const int x = item_column();
  const struct Band band = band_of(BYTES(weights), layer, item_row(), layer.from.rows, 1, 4);
  if (x >= layer.from.columns || band.image >= layer.planes) return;
  GLOBAL const int* from = (GLOBAL const int*)BYTES(source) +
                           cell_index(layer.from, band.image * layer.words_stored, x, band.top);
  Words sums[4 * 4];
  start_sums(sums, 4, band);
  for (int word = 0; word < layer.words_read; ++word, from += layer.from.size) {
    const Words inputs = load_words(from);
    UNROLLED
    for (int tap = 0; tap < 4; ++tap)
      add_tap(sums + 4 * tap, &inputs, 1, band.table + 2 + 4 * word + tap);
  }
  UNROLLED
  for (int dy = 0; dy < 2; ++dy) {
    const long at =
        cell_index(layer.to, band.image * layer.words_made + band.word, 2 * x, 2 * band.top + dy);
    Words units[2];
    UNROLLED
    for (int dx = 0; dx < 2; ++dx) {
      const Words skipped = load_alternate((GLOBAL const int*)BYTES(skip) + at, dx);
      units[dx] =
          only_before(activate(sums + 4 * (2 * dx + dy), band, 1, skipped), x, layer.from.columns);
    }
    store_pairs((GLOBAL int*)BYTES(result) + at, units[0], units[1]);
  }
}
