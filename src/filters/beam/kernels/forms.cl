// What the kernels that read cross-spectra, forms and peaks share.

FUNCTION long triangle(int row) { return row * (row + 1) / 2; }

// Two rows of a form, which a GPU fetches in one load.
struct RowPair {
  float parts[4];
} __attribute__((aligned(16)));

FUNCTION struct Complex row_of(struct RowPair pair, int row) {
  return complex_of(splat(pair.parts[2 * row]), splat(pair.parts[2 * row + 1]));
}

FUNCTION int highest_column(GLOBAL const struct Peaks* peaks) {
  int best = 0;
  for (int column = 1; column < kTile; ++column)
    best = peaks->values[column] > peaks->values[best] ? column : best;
  return best;
}
