// CLEAN-SC (Sijtsma, 2007). A step finds a bin's peak and the part of its cross-spectra that is
// coherent with it, and takes some of that out of both the matrix and the map.

// Takes the last component out of a cross form, and projects what is left on the weights.
FUNCTION void take_and_project(GLOBAL float* form, GLOBAL struct CleanState* state,
                               const struct FormParameters p) {
  GLOBAL const float* h = state->component;
  GLOBAL const float* w = state->weights;
  GLOBAL float* sums = state->projection;
  for (int m = 0; m < 2 * p.microphones; ++m) sums[m] = 0;
  for (int m = 0; m < 2 * p.microphones; m += 2, form += 2 * p.pitch) {
    const float h_re = 2 * state->taken * h[m];
    const float h_im = 2 * state->taken * h[m + 1];
    const float w_re = w[m];
    const float w_im = w[m + 1];
    form[m] -= 0.5F * p.diagonal * (h_re * h[m] + h_im * h[m + 1]);
    float sum_re = 2 * form[m] * w_re;
    float sum_im = 2 * form[m] * w_im;
    for (int n = m + 2; n < 2 * p.microphones; n += 2) {
      const float re = form[n] - (h[n] * h_re + h[n + 1] * h_im);
      const float im = form[n + 1] - (h[n + 1] * h_re - h[n] * h_im);
      form[n] = re;
      form[n + 1] = im;
      sums[n] += re * w_re - im * w_im;
      sums[n + 1] += re * w_im + im * w_re;
      sum_re += re * w[n] + im * w[n + 1];
      sum_im += re * w[n + 1] - im * w[n];
    }
    sums[m] = 0.5F * (sums[m] + sum_re);
    sums[m + 1] = 0.5F * (sums[m + 1] + sum_im);
  }
}

// Without the diagonal, the component depends on its own squares, and is found by iteration.
FUNCTION void solve_component(GLOBAL struct CleanState* state, float peak,
                              const struct FormParameters p) {
  GLOBAL float* h = state->component;
  GLOBAL const float* w = state->weights;
  for (int m = 0; m < 2 * p.microphones; ++m) {
    state->projection[m] /= peak;
    h[m] = p.diagonal > 0 ? state->projection[m] : w[m];
  }
  for (int turn = 0; turn < (p.diagonal > 0 ? 0 : 20); ++turn) {
    float energy = 1;
    for (int m = 0; m < 2 * p.microphones; m += 2)
      energy += (w[m] * w[m] + w[m + 1] * w[m + 1]) * (h[m] * h[m] + h[m + 1] * h[m + 1]);
    const float scale = 1 / sqrt(energy);
    for (int m = 0; m < 2 * p.microphones; m += 2) {
      const float square = h[m] * h[m] + h[m + 1] * h[m + 1];
      h[m] = (state->projection[m] + square * w[m]) * scale;
      h[m + 1] = (state->projection[m + 1] + square * w[m + 1]) * scale;
    }
  }
}

// Items: one, and a bin. The states and the clean maps start as zeros.
KERNEL pick_component(INPUT(peaks), INPUT(steering), INPUT(numbers), OUTPUT(forms), OUTPUT(states),
                      OUTPUT(clean), const struct CleanParameters p) {
  const int bin = item_row();
  if (bin >= p.form.bins) return;
  GLOBAL struct CleanState* state = WRITE(struct CleanState, states) + bin;
  if (state->is_done) return;
  GLOBAL const struct Peaks* own = READ(struct Peaks, peaks) + bin;
  const int column = highest_column(own);
  const float peak = own->values[column];
  const int point = (int)own->points[column];
  if (p.step == 0) state->first_peak = peak;
  // Further down, the map holds only what float32 has rounded off.
  state->is_done = !(peak > 1e-5F * state->first_peak);
  if (state->is_done) return;
  WRITE(float, clean)[bin * p.form.points + point] += p.damping * peak;
  state->peaks[p.step % 4] = peak;
  state->is_done = p.step > 3 && peak > state->peaks[(p.step - 3) % 4];
  if (state->is_done) return;

  GLOBAL const float* cell =
      READ(float, steering) + (long)(point / kTile) * p.form.microphones * kCell + point % kTile;
  for (int m = 0; m < p.form.microphones; ++m, cell += kCell) {
    const float turns = (float)READ(int, numbers)[bin] * cell[kTile];
    const float angle = 6.28318531F * (rint(turns) - turns);
    state->weights[2 * m] = cell[0] * cos(angle);
    state->weights[2 * m + 1] = cell[0] * sin(angle);
  }
  take_and_project(WRITE(float, forms) + 2L * bin * p.form.microphones * p.form.pitch, state,
                   p.form);
  solve_component(state, peak, p.form);
  state->taken = p.damping * peak;
}

// Items: a point of a tile; a bin and the tile.
KERNEL take_component(INPUT(states), INPUT(steering), INPUT(numbers), OUTPUT(maps),
                      const struct FormParameters p) {
  const int tiles = p.points / kTile;
  const int bin = item_row() / tiles;
  if (bin >= p.bins) return;
  GLOBAL const struct CleanState* state = READ(struct CleanState, states) + bin;
  if (state->is_done) return;
  GLOBAL const float* cells =
      READ(float, steering) + (long)(item_row() % tiles) * p.microphones * kCell + item_column();
  struct Complex sum = complex_zero();
  Lanes squares = splat(0);
  for (int m = 0; m < p.microphones; ++m) {
    const struct Complex term = add_conjugate_product(
        complex_zero(), steering_weight(cells, m, splat((float)READ(int, numbers)[bin])),
        complex_of(splat(state->component[2 * m]), splat(state->component[2 * m + 1])));
    sum = complex_of(sum.re + term.re, sum.im + term.im);
    squares = add_dot(squares, term, term);
  }
  GLOBAL float* value = WRITE(float, maps) + item_row() * kTile + item_column();
  const Lanes power = add_dot(squares * splat(p.diagonal - 1), sum, sum);
  store_lanes(value, less_product(splat(state->taken), power, load_lanes(value)));
}
