// Separates sources whose directions are roughly known, a bin and a block at a time.
//
// Each source, and the noise, has a spatial covariance in every bin. It starts as a plane wave with
// some diffuse sound, and learns the room from the blocks that it explains. The covariances, as a
// mixture of complex angular Gaussians, share out a block's power. A multichannel Wiener filter for
// those powers then gives each source.

enum { kTriangle = kMaxSubarray * (kMaxSubarray + 1) / 2 };

struct SpatialModel {
  GLOBAL float* cells;
  GLOBAL const float* coherence;
  Lanes keep;     // of the cells
  Lanes scale;    // that gives the covariance a diagonal of about 1
  Lanes diffuse;  // these two are in blocks
  Lanes own_noise;
  struct Complex wave[kMaxSubarray];
};

// That of the noise has no wave.
FUNCTION void open_model(struct SpatialModel* model, GLOBAL float* cells,
                         GLOBAL const struct SourceCue* cue, int is_noise,
                         GLOBAL const struct SubarrayLayout* array, int size, Lanes bin) {
  // How many blocks the starting covariance counts for.
  const float trust = 6.0F * (float)size;
  const float diffuse = is_noise ? 1 : 0.08F;
  model->cells = cells;
  model->keep = splat(cue->keep);
  model->scale = splat(1) / multiply_add(load_lanes(cells), model->keep, splat(trust));
  model->diffuse = splat(trust * diffuse);
  model->own_noise = splat(trust * (is_noise ? 0.018F : 0.006F));
  const Lanes gain = splat(sqrt(trust * (1 - diffuse)));
  for (int m = 0; m < size; ++m) {
    GLOBAL const float* delay = array->delays[m];
    const float turns =
        cue->direction[0] * delay[0] + cue->direction[1] * delay[1] + cue->direction[2] * delay[2];
    model->wave[m] = delayed(gain, bin, splat(-turns));
  }
}

// Of the lower triangle, and before the model's scale.
FUNCTION struct Complex covariance_at(const struct SpatialModel* model, int row, int column,
                                      int at) {
  struct Complex value = add_conjugate_product(scaled(load_cell(model->cells, 1 + at), model->keep),
                                               model->wave[row], model->wave[column]);
  value.re = multiply_add(load_lanes(model->coherence + at * kTile), model->diffuse, value.re);
  if (row == column) value.re = value.re + model->own_noise;
  return value;
}

// Turns a lower triangle into its Cholesky factor L, with reciprocals on the diagonal, and solves
// L solution = known.
FUNCTION void factor_and_solve(struct Complex* matrix, int size, const struct Complex* known,
                               struct Complex* solution) {
  for (int row = 0, top = 0; row < size; top += ++row) {
    struct Complex sum = complex_zero();
    Lanes pivot = matrix[top + row].re;
    for (int column = 0, other = 0; column < row; other += ++column) {
      struct Complex shared = complex_zero();
      for (int k = 0; k < column; ++k)
        shared = add_conjugate_product(shared, matrix[top + k], matrix[other + k]);
      const struct Complex value = scaled(
          complex_of(matrix[top + column].re - shared.re, matrix[top + column].im - shared.im),
          matrix[other + column].re);
      matrix[top + column] = value;
      pivot = pivot - add_dot(splat(0), value, value);
      sum = add_product(sum, value, solution[column]);
    }
    // Only rounding could make it less.
    const Lanes reciprocal = splat(1) / square_root(larger(pivot, splat(1e-5F)));
    matrix[top + row].re = reciprocal;
    solution[row] = scaled(complex_of(known[row].re - sum.re, known[row].im - sum.im), reciprocal);
  }
}

// Solves L* x = values, in place.
FUNCTION void solve_back(const struct Complex* factor, int size, struct Complex* values) {
  for (int row = size - 1; row >= 0; --row) {
    const struct Complex* own = factor + triangle(row);
    values[row] = scaled(values[row], own[row].re);
    const struct Complex negated = scaled(values[row], splat(-1));
    for (int k = 0; k < row; ++k) values[k] = add_conjugate_product(values[k], negated, own[k]);
  }
}

// How likely the model makes `heard`, whose mean square is 1. `distance` is the mean square that
// whitening leaves of it. Many microphones would be too sure, so theirs is a root of the
// likelihood.
FUNCTION Lanes likelihood_of(const struct SpatialModel* model, const struct Complex* heard,
                             int size, struct Complex* matrix, Lanes* distance) {
  for (int row = 0, at = 0; row < size; ++row) {
    for (int column = 0; column <= row; ++column, ++at)
      matrix[at] = scaled(covariance_at(model, row, column, at), model->scale);
  }
  struct Complex white[kMaxSubarray];
  factor_and_solve(matrix, size, heard, white);
  Lanes squares = splat(0);
  for (int m = 0; m < size; ++m) squares = add_dot(squares, white[m], white[m]);
  *distance = larger(squares, splat(1)) * splat(1.0F / (float)size);
  const Lanes scale = splat(1) / square_root(*distance);
  Lanes product = splat(1);
  for (int m = 0; m < size; ++m) product = product * matrix[triangle(m) + m].re * scale;
  return size < 6 ? product * product : size < 12 ? product : square_root(product);
}

// Tyler's estimate, which a loud block sways no more than a faint one.
FUNCTION void learn_block(const struct SpatialModel* model, const struct Complex* heard, int size,
                          Lanes weight, Lanes distance) {
  // In blocks.
  const float memory = 30.0F * (float)size;
  const Lanes keep = model->keep * less_product(weight, splat(1 / memory), splat(1));
  const Lanes kept = load_lanes(model->cells) * keep;
  const Lanes added = weight / distance;
  const Lanes scale = (kept + weight) / (kept + added);
  store_lanes(model->cells, kept + weight);
  for (int row = 0, at = 1; row < size; ++row) {
    const struct Complex part = scaled(heard[row], added * scale);
    for (int column = 0; column <= row; ++column, ++at) {
      store_cell(model->cells, at,
                 add_conjugate_product(scaled(load_cell(model->cells, at), keep * scale), part,
                                       heard[column]));
    }
  }
}

// The source's share of the sound at each microphone is its covariance times `solved`. This is
// their delay and sum, before the model's scale.
FUNCTION struct Complex beam_of(const struct SpatialModel* model, const struct Complex* solved,
                                int size) {
  struct Complex shares[kMaxSubarray];
  for (int row = 0, at = 0; row < size; ++row) {
    shares[row] = complex_zero();
    for (int column = 0; column <= row; ++column, ++at) {
      const struct Complex value = covariance_at(model, row, column, at);
      shares[row] = add_product(shares[row], value, solved[column]);
      if (column < row) shares[column] = add_conjugate_product(shares[column], solved[row], value);
    }
  }
  struct Complex sum = complex_zero();
  for (int m = 0; m < size; ++m) sum = add_conjugate_product(sum, shares[m], model->wave[m]);
  return scaled(sum, reciprocal_size(model->wave[0]) * splat(1.0F / (float)size));
}

// Items: a bin of a tile, and the tile. Each block has a cue for each source, and one for the
// noise. While no source has a channel, the first channel has the first microphone.
KERNEL separate(INPUT(spectra), INPUT(subarray), INPUT(coherences), INPUT(cues), OUTPUT(states),
                OUTPUT(beams), const struct SeparationParameters p) {
  const int tile = item_row();
  if (tile >= p.tiles) return;
  GLOBAL const struct SubarrayLayout* array = READ(struct SubarrayLayout, subarray);
  const int size =
      tile < p.treble_tile || array->count < kTrebleSubarray ? array->count : kTrebleSubarray;
  const int model_floats = kCell * (1 + (int)triangle(array->count));
  GLOBAL float* state =
      WRITE(float, states) + (long)tile * (kCell + (p.sources + 1) * model_floats) + item_column();
  const Lanes bin = count_from(tile * kTile + item_column());
  struct SpatialModel model;
  model.coherence = READ(float, coherences) + tile * triangle(array->count) * kTile + item_column();
  struct Complex matrix[kTriangle];

  for (int block = 0; block < p.blocks; ++block) {
    GLOBAL const struct SourceCue* cue = READ(struct SourceCue, cues) + block * (p.sources + 1);
    GLOBAL const float* spectrum = READ(float, spectra) + item_column() +
                                   ((long)tile * p.signal_pitch + block * p.channels) * kCell;
    struct Complex heard[kMaxSubarray];
    Lanes power = splat(1e-24F);
    for (int m = 0; m < size; ++m) {
      heard[m] = load_cell(spectrum, array->channels[m]);
      power = add_dot(power, heard[m], heard[m]);
    }
    power = power * splat(1.0F / (float)size);
    const Lanes amplitude = square_root(power);
    for (int m = 0; m < size; ++m) heard[m] = scaled(heard[m], splat(1) / amplitude);
    const Lanes level = multiply_add(power - load_lanes(state), splat(0.02F), load_lanes(state));
    store_lanes(state, level);

    Lanes shares[kMaxSources + 1];
    Lanes distances[kMaxSources + 1];
    Lanes all = splat(0);
    for (int s = 0; s <= p.sources; ++s) {
      if (cue[s].prior == 0) continue;
      open_model(&model, state + kCell + s * model_floats, cue + s, s == p.sources, array, size,
                 bin);
      shares[s] = multiply_add(likelihood_of(&model, heard, size, matrix, distances + s),
                               splat(cue[s].prior), splat(1e-20F));
      all = all + shares[s];
    }

    Lanes powers[kMaxSources + 1];
    Lanes total = splat(0);
    Lanes sourced = splat(0);
    for (int s = 0; s <= p.sources; ++s) {
      if (cue[s].prior == 0) continue;
      shares[s] = larger(shares[s] / all, splat(1e-6F));
      GLOBAL float* stored = state + kCell + s * model_floats + kTile;
      powers[s] = multiply_add(load_lanes(stored), splat(0.5F * cue[s].keep), shares[s] * power);
      store_lanes(stored, powers[s]);
      total = total + powers[s];
      if (s < p.sources) sourced = sourced + shares[s];
    }
    for (int at = 0; at < triangle(size); ++at) matrix[at] = complex_zero();
    for (int s = 0; s <= p.sources; ++s) {
      if (cue[s].prior == 0) continue;
      open_model(&model, state + kCell + s * model_floats, cue + s, s == p.sources, array, size,
                 bin);
      powers[s] = powers[s] / total * model.scale;
      for (int row = 0, at = 0; row < size; ++row) {
        for (int column = 0; column <= row; ++column, ++at) {
          const struct Complex value = covariance_at(&model, row, column, at);
          matrix[at] = complex_of(multiply_add(value.re, powers[s], matrix[at].re),
                                  multiply_add(value.im, powers[s], matrix[at].im));
        }
      }
    }
    struct Complex solved[kMaxSubarray];
    factor_and_solve(matrix, size, heard, solved);
    solve_back(matrix, size, solved);

    GLOBAL float* results =
        WRITE(float, beams) + item_column() + ((long)tile * p.blocks + block) * p.outputs * kCell;
    for (int o = 0; o < p.outputs; ++o) store_cell(results, o, complex_zero());
    int has_given = 0;
    for (int s = 0; s <= p.sources; ++s) {
      if (cue[s].prior == 0) continue;
      open_model(&model, state + kCell + s * model_floats, cue + s, s == p.sources, array, size,
                 bin);
      if (cue[s].channel >= 0) {
        // A little more of what another source owns is taken off.
        const Lanes gain = powers[s] * amplitude * square_root(shares[s] / sourced);
        store_cell(results, cue[s].channel, scaled(beam_of(&model, solved, size), gain));
        has_given = 1;
      }
      // What is faint for its bin is mostly reverberation and noise.
      const Lanes loudness =
          s < p.sources ? power / multiply_add(level, splat(0.3F), power) : splat(1);
      learn_block(&model, heard, size, larger(shares[s] * loudness, splat(1e-9F)), distances[s]);
    }
    if (!has_given) store_cell(results, 0, load_cell(spectrum, array->channels[0]));
  }
}
