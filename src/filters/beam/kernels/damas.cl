// DAMAS (Brooks and Humphreys, 2006) seeks the mean squares x >= 0 of the points whose point spread
// functions add up to the conventional map. The function of all pairs of points is never stored:
// the map of x is that of the matrix sum(x a a*), where a is a point's transfer function. So a
// bin's form holds minus that matrix, and sources change a block of kTile points at a time.

struct DamasBlock {
  float spread[kTile * kTile];  // a row for each source
  float parts[kWorkers * kTile];
  float residuals[kTile];
  float before[kTile];
  float sources[kTile];
  float tableau[(kTile + 1) * kTile];
  // Of the points that are free to change, or that have changed.
  float changes[kTile];
  int listed[kTile + 1];
  int count;
} __attribute__((aligned(16)));

// One item's view of its bin.
struct DamasTeam {
  LOCAL struct DamasBlock* block;
  GLOBAL float* form;
  GLOBAL float* weights;    // cells, of the block's points
  GLOBAL float* transfers;  // the same
  GLOBAL float* rows;       // for each change: a, and -i a, laid out as a form's rows are
  float cycles;
  int worker;
  int lane;
  int item;
};

FUNCTION struct DamasTeam join_team(LOCAL struct DamasBlock* block, GLOBAL float* forms,
                                    GLOBAL float* scratch, int number, int item, long bin,
                                    const struct DamasParameters p) {
  GLOBAL float* own = scratch + bin * kDamasCells * p.pitch * kCell;
  const struct DamasTeam team = {block,
                                 forms + 2 * bin * p.microphones * p.pitch,
                                 own,
                                 own + p.pitch * kCell,
                                 own + 2 * p.pitch * kCell,
                                 (float)number,
                                 item / kTile,
                                 item % kTile,
                                 item};
  return team;
}

// From steering cells to complex ones, which may be in the same place.
FUNCTION void turn_phases(const struct DamasTeam t, GLOBAL const float* from, GLOBAL float* to,
                          const struct DamasParameters p) {
  for (int m = t.worker; m < p.pitch; m += kWorkers) {
    for (int lane = t.lane; lane < kTile; lane += kLaneStep) {
      struct Complex value = complex_zero();
      if (m < p.microphones) value = steering_weight(from + lane, m, splat(t.cycles));
      store_cell(to + lane, m, value);
    }
  }
}

// Each worker's part of what the form gives at the block's points.
FUNCTION void evaluate_parts(const struct DamasTeam t, const struct DamasParameters p) {
  enum { kRows = kSumsAtOnce / 2 };
  for (int lane = t.lane; lane < kTile; lane += kLaneStep) {
    Lanes total = splat(0);
    for (int first = t.worker * kRows; first < p.microphones; first += kWorkers * kRows) {
      GLOBAL const struct RowPair* pairs = (GLOBAL const struct RowPair*)t.form + first / 2;
      const int columns = first + kRows > p.microphones ? p.microphones : first + kRows;
      struct Complex sums[kRows];
      UNROLLED for (int r = 0; r < kRows; ++r) sums[r] = complex_zero();
      for (int m = 0; m < columns; ++m, pairs += p.pitch / 2) {
        const struct Complex weight = load_cell(t.weights + lane, m);
        UNROLLED for (int r = 0; r < kRows; ++r) {
          sums[r] = add_product(sums[r], row_of(pairs[r / 2], r % 2), weight);
        }
      }
      UNROLLED for (int r = 0; r < kRows; ++r) {
        total = add_dot(total, sums[r], load_cell(t.weights + lane, first + r));
      }
    }
    store_shared(t.block->parts + t.worker * kTile + lane, total);
  }
}

FUNCTION float sum_of_parts(LOCAL const struct DamasBlock* block, int place) {
  float sum = 0;
  for (int worker = 0; worker < kWorkers; ++worker) sum += block->parts[worker * kTile + place];
  return sum;
}

// The point spread function among the block's points.
FUNCTION void find_spread(const struct DamasTeam t, const struct DamasParameters p) {
  enum { kSources = kTile / (int)kGpuWorkers };
  for (int first = t.worker * kSources; first < kTile; first += kWorkers * kSources) {
    for (int lane = t.lane; lane < kTile; lane += kLaneStep) {
      struct Complex sums[kSources];
      Lanes squares[kSources];
      UNROLLED for (int s = 0; s < kSources; ++s) {
        sums[s] = complex_zero();
        squares[s] = splat(0);
      }
      for (int m = 0; m < p.microphones; ++m) {
        const struct Complex weight = load_cell(t.weights + lane, m);
        const Lanes square = add_dot(splat(0), weight, weight);
        GLOBAL const float* cell = t.transfers + m * kCell + first;
        UNROLLED for (int s = 0; s < kSources; ++s) {
          const struct Complex a = complex_of(splat(cell[s]), splat(cell[kTile + s]));
          sums[s] = add_conjugate_product(sums[s], a, weight);
          if (p.diagonal == 0)
            squares[s] = less_product(square, add_dot(splat(0), a, a), squares[s]);
        }
      }
      UNROLLED for (int s = 0; s < kSources; ++s) {
        store_shared(t.block->spread + (first + s) * kTile + lane,
                     add_dot(squares[s], sums[s], sums[s]));
      }
    }
  }
}

// Gauss-Seidel through the first `count` points, by one item.
FUNCTION void sweep_block(LOCAL struct DamasBlock* block, int count) {
  enum { kVectors = kTile / (int)kWidth };
  Lanes residuals[kVectors];
  UNROLLED for (int v = 0; v < kVectors; ++v) {
    residuals[v] = load_shared(block->residuals + v * kWidth);
  }
  UNROLLED_BUT_IN_OPENCL for (int i = 0; i < kTile; ++i) {
    const float before = block->before[i];
    const float wanted = lane_of(residuals, i) + block->spread[i * kTile + i] * before;
    const float source = wanted > 0 && i < count ? wanted : 0;
    if (source == before) continue;
    block->sources[i] = source;
    UNROLLED for (int v = 0; v < kVectors; ++v) {
      residuals[v] =
          less_product(splat(source - before), load_shared(block->spread + i * kTile + v * kWidth),
                       residuals[v]);
    }
  }
}

// Close points have nearly the same spread, which float32 could not solve for. So a change is held
// back by this share of its own spread. That costs rounds, and does not move the solution.
FUNCTION float damping_of(LOCAL const struct DamasBlock* block, int i) {
  return 4e-6F * block->spread[i * kTile + i];
}

FUNCTION float pivot_of(LOCAL const struct DamasBlock* block, int i) {
  const float pivot = block->tableau[i * kTile + i];
  return pivot > damping_of(block, i) ? pivot : damping_of(block, i);
}

// Gauss-Jordan for the free points. The tableau's last row ends as each free point's change times
// its pivot, and each other point's residual after those changes.
FUNCTION void eliminate(const struct DamasTeam t) {
  LOCAL struct DamasBlock* block = t.block;
  const int count = block->count;
  for (int n = t.worker; n <= count; n += kWorkers) {
    const int row = block->listed[n];
    for (int lane = t.lane; lane < kTile; lane += kLaneStep) {
      Lanes values = load_shared(block->residuals + lane);
      if (n < count) {
        values = load_shared(block->spread + row * kTile + lane) +
                 where_larger(magnitude(count_from(lane - row)), splat(0), splat(0),
                              splat(damping_of(block, row)));
      }
      store_shared(block->tableau + row * kTile + lane, values);
    }
  }
  wait_for_team();
  for (int done = 0; done < count; ++done) {
    const int own = block->listed[done];
    const float scale = 1 / pivot_of(block, own);
    for (int lane = t.lane; lane < kTile; lane += kLaneStep) {
      // The pivot's lane stays as it is, and other items are reading it.
      if (kWidth == 1 && lane == own) continue;
      const Lanes factors =
          where_larger(magnitude(count_from(lane - own)), splat(0),
                       load_shared(block->tableau + own * kTile + lane) * splat(scale), splat(0));
      for (int n = done + 1 + t.worker; n <= count; n += kWorkers) {
        LOCAL float* row = block->tableau + block->listed[n] * kTile;
        store_shared(row + lane, less_product(splat(row[own]), factors, load_shared(row + lane)));
      }
    }
    wait_for_team();
  }
}

// Lists the sources, and with `widens` the points that could become ones. False if it adds none.
FUNCTION int list_free(LOCAL struct DamasBlock* block, uint is_free, int widens) {
  int count = 0;
  int has_added = 0;
  for (int i = 0; i < kTile; ++i) {
    const int was_free = (int)(is_free >> i & 1);
    const int is_added = widens && !was_free && block->residuals[i] > 0;
    if (was_free || is_added) block->listed[count++] = i;
    has_added |= is_added;
  }
  block->listed[count] = kTile;
  block->count = count;
  return has_added;
}

// By one item, after eliminate(). Goes as far as it can before a source reaches zero, which is then
// no longer free. After a whole step more points are freed (Lawson and Hanson, 1974).
FUNCTION void step_block(LOCAL struct DamasBlock* block) {
  LOCAL float* result = block->tableau + kTile * kTile;
  float share = 1;
  int first_at_zero = -1;
  for (int n = 0; n < block->count; ++n) {
    const int i = block->listed[n];
    const float change = result[i] / pivot_of(block, i);
    block->changes[n] = change;
    result[i] = 0;
    if (block->sources[i] + share * change < 0) {
      share = block->sources[i] / -change;
      first_at_zero = i;
    }
  }
  for (int i = 0; i < kTile; ++i) block->residuals[i] += share * (result[i] - block->residuals[i]);
  uint is_free = 0;
  for (int n = 0; n < block->count; ++n) {
    const int i = block->listed[n];
    const float source = block->sources[i] + share * block->changes[n];
    const int stays = i != first_at_zero && (source > 0 || block->changes[n] > 0);
    block->sources[i] = stays ? source : 0;
    is_free |= (uint)stays << i;
  }
  if (!list_free(block, is_free, first_at_zero < 0) && first_at_zero < 0) block->count = 0;
}

// By one item.
FUNCTION void list_changes(LOCAL struct DamasBlock* block) {
  int count = 0;
  for (int i = 0; i < kTile; ++i) {
    const float change = block->sources[i] - block->before[i];
    if (change == 0) continue;
    block->changes[count] = change;
    block->listed[count++] = i;
  }
  block->count = count;
}

// Takes the listed changes out of the form.
FUNCTION void take_changes(const struct DamasTeam t, const struct DamasParameters p) {
  const int floats = 2 * p.pitch;
  const int changes = t.block->count;
  for (int j = t.worker; j < changes; j += kWorkers) {
    GLOBAL const float* cells = t.transfers + t.block->listed[j];
    GLOBAL float* to = t.rows + 2 * j * floats;
    for (int m = t.lane; m < p.pitch; m += kTeamItems / kWorkers) {
      const float re = cells[m * kCell];
      const float im = cells[m * kCell + kTile];
      to[2 * m] = re;
      to[2 * m + 1] = im;
      to[floats + 2 * m] = im;
      to[floats + 2 * m + 1] = -re;
    }
  }
  wait_for_team();
  for (int m = t.worker; m < p.microphones; m += kWorkers) {
    for (int at = 2 * m / kLaneStep * kLaneStep + t.lane; at < floats; at += kLaneStep) {
      Lanes by_re = splat(0);
      Lanes by_im = splat(0);
      for (int j = 0; j < changes; ++j) {
        GLOBAL const float* a = t.rows + 2 * j * floats;
        const float change = t.block->changes[j];
        by_re = multiply_add(splat(change * a[2 * m]), load_lanes(a + at), by_re);
        by_im = multiply_add(splat(change * a[2 * m + 1]), load_lanes(a + floats + at), by_im);
      }
      const Lanes below = count_from(at - 2 * m);
      const Lanes factor = where_larger(
          below, splat(1), splat(2), where_larger(below, splat(-1), splat(p.diagonal), splat(0)));
      GLOBAL float* to = t.form + m * floats + at;
      store_lanes(to, less_product(factor, by_re + by_im, load_lanes(to)));
    }
  }
  wait_for_team();
}

// Teams: a bin. Makes each form anew from the sources, which in round 0 start as the map.
KERNEL model_sources(INPUT(maps), INPUT(transfers), INPUT(numbers), OUTPUT(forms), OUTPUT(sources),
                     OUTPUT(scratch), const struct DamasParameters p) {
  SHARED struct DamasBlock block;
  const int bin = item_row();
  const struct DamasTeam t = join_team(&block, WRITE(float, forms), WRITE(float, scratch),
                                       READ(int, numbers)[bin], item_column(), bin, p);
  for (int i = t.item; i < 2 * p.microphones * p.pitch; i += kTeamItems) t.form[i] = 0;
  for (int first = 0; first < p.points; first += kTile) {
    for (int i = t.item; i < kTile; i += kTeamItems) {
      const int at = bin * p.points + first + i;
      const float value = READ(float, maps)[at];
      if (p.round == 0) WRITE(float, sources)[at] = value > 0 && first + i < p.targets ? value : 0;
      block.before[i] = 0;
      block.sources[i] = WRITE(float, sources)[at];
    }
    turn_phases(t, READ(float, transfers) + 2L * first * p.microphones, t.transfers, p);
    wait_for_team();
    if (t.item == 0) list_changes(&block);
    wait_for_team();
    take_changes(t, p);
  }
}

// Teams: a bin. One sweep through all points in order, which takes each point's own share of the
// spread function to be 1, as Brooks and Humphreys do.
KERNEL sweep_sources(INPUT(maps), INPUT(steering), INPUT(transfers), INPUT(numbers), OUTPUT(forms),
                     OUTPUT(sources), OUTPUT(scratch), const struct DamasParameters p) {
  SHARED struct DamasBlock block;
  const int bin = item_row();
  const struct DamasTeam t = join_team(&block, WRITE(float, forms), WRITE(float, scratch),
                                       READ(int, numbers)[bin], item_column(), bin, p);
  for (int first = 0; first < p.points; first += kTile) {
    GLOBAL float* own = WRITE(float, sources) + bin * p.points + first;
    turn_phases(t, READ(float, steering) + 2L * first * p.microphones, t.weights, p);
    wait_for_team();
    evaluate_parts(t, p);
    wait_for_team();
    for (int i = t.item; i < kTile; i += kTeamItems) {
      const float value = READ(float, maps)[bin * p.points + first + i];
      block.residuals[i] = (value > 0 ? value : 0) + sum_of_parts(&block, i);
      block.before[i] = block.sources[i] = own[i];
    }
    wait_for_team();
    int may_change = 0;
    for (int i = 0; i < kTile; ++i) may_change |= block.before[i] > 0 || block.residuals[i] > 0;
    if (!may_change) continue;
    turn_phases(t, READ(float, transfers) + 2L * first * p.microphones, t.transfers, p);
    wait_for_team();
    find_spread(t, p);
    wait_for_team();
    if (t.item == 0) {
      sweep_block(&block, p.targets - first);
      list_changes(&block);
    }
    wait_for_team();
    for (int i = t.item; i < kTile; i += kTeamItems) own[i] = block.sources[i];
    take_changes(t, p);
  }
}

// Whether a point is a source, or a peak of the residuals that is over `least`.
FUNCTION int is_candidate(GLOBAL const float* residuals, GLOBAL const float* sources, int point,
                          float least, const struct DamasParameters p) {
  if (sources[point] > 0) return 1;
  const float own = residuals[point];
  if (!(own > least)) return 0;
  const int column = point % p.columns;
  for (int row = point - column - p.columns; row <= point - column + p.columns; row += p.columns) {
    if (row < 0 || row >= p.targets) continue;
    for (int c = column > 0 ? column - 1 : 0; c <= column + 1 && c < p.columns; ++c) {
      if (row + c < p.targets && residuals[row + c] > own) return 0;
    }
  }
  return 1;
}

// What a point's residual must be over for it to grow: twice what the matrix that is left gives in
// a direction at random. Otherwise hundreds of faint sources fit the noise, and add up to decibels.
// The penalty vanishes as the sources explain the sound (Belloni's square-root lasso).
FUNCTION float find_penalty(GLOBAL const float* form, int floats, LOCAL float* parts, int item,
                            const struct DamasParameters p) {
  Lanes squares = splat(0);
  for (int at = item * kWidth; at < floats; at += kTeamItems * kWidth)
    squares = multiply_add(load_lanes(form + at), load_lanes(form + at), squares);
  store_shared(parts + item * kWidth, squares);
  wait_for_team();
  float sum = 0;
  for (int i = 0; floats > 0 && i < kTeamItems * kWidth; ++i) sum += parts[i];
  // A form has half of the matrix, doubled.
  return 2 * sqrt(sum / 2) / (float)(p.working * p.working);
}

// Teams: a bin. The maps are the residuals. Lists the points that are worth solving for, in order,
// or else marks the bin as solved by a negative number.
KERNEL list_candidates(INPUT(maps), INPUT(forms), INPUT(sources), OUTPUT(numbers), OUTPUT(states),
                       OUTPUT(lists), const struct DamasParameters p) {
  SHARED float parts[kTeamItems * kWidth];
  SHARED float largest[kTeamItems];
  SHARED int counts[kTeamItems];
  const int bin = item_row();
  const int item = item_column();
  GLOBAL const float* residuals = READ(float, maps) + bin * p.points;
  GLOBAL const float* own = READ(float, sources) + bin * p.points;
  const int was_solved = WRITE(int, numbers)[bin] < 0;
  const int floats = was_solved ? 0 : 2 * p.microphones * p.pitch;
  const float penalty =
      find_penalty(READ(float, forms) + (long)bin * floats, floats, parts, item, p);
  const int share = was_solved ? 0 : (p.targets + kTeamItems - 1) / kTeamItems;
  const int sharers = was_solved ? 0 : (p.targets + share - 1) / share;
  const int end = (item + 1) * share < p.targets ? (item + 1) * share : p.targets;
  float worst = 0;
  for (int point = item * share; point < end; ++point) {
    const float residual = residuals[point] - penalty;
    const float error = own[point] > 0 && residual < 0 ? -residual : residual;
    worst = error > worst ? error : worst;
  }
  largest[item] = worst;
  wait_for_team();
  for (int i = 0; i < sharers; ++i) worst = largest[i] > worst ? largest[i] : worst;
  // Lower peaks are mostly side lobes of the highest.
  const float least = penalty + 0.03F * worst;
  int count = 0;
  for (int point = item * share; point < end; ++point)
    count += is_candidate(residuals, own, point, least, p);
  counts[item] = count;
  wait_for_team();
  int place = 0;
  for (int i = 0; i < item && i < sharers; ++i) place += counts[i];
  for (int point = item * share; point < end; ++point) {
    if (is_candidate(residuals, own, point, least, p))
      WRITE(int, lists)[bin * p.points + place++] = point;
  }
  if (item == kTeamItems - 1) {
    GLOBAL struct DamasState* state = WRITE(struct DamasState, states) + bin;
    if (p.round == 0) state->peak = worst;
    // Further down is only what float32 has rounded off.
    const int is_solved = !(worst > 4e-7F * state->peak);
    state->penalty = penalty;
    state->candidates = is_solved ? 0 : place;
    if (is_solved) WRITE(int, numbers)[bin] = -1;
  }
}

// The steering cells of the points of a list. Places past its end get no gain.
FUNCTION void gather_cells(const struct DamasTeam t, GLOBAL const float* table,
                           GLOBAL const int* list, int count, GLOBAL float* to,
                           const struct DamasParameters p) {
  for (int i = t.lane; i < kTile; i += kTeamItems / kWorkers) {
    const int point = list[i < count ? i : 0];
    GLOBAL const float* from =
        table + (long)(point / kTile) * p.microphones * kCell + point % kTile;
    for (int m = t.worker; m < p.microphones; m += kWorkers) {
      to[m * kCell + i] = i < count ? from[m * kCell] : 0;
      to[m * kCell + kTile + i] = from[m * kCell + kTile];
    }
  }
}

// Teams: a bin. Here a form also holds the cross-spectra, and so gives the residuals. Telling close
// points apart takes thousands of sweeps, so each block of candidates is solved outright.
KERNEL settle_sources(INPUT(steering), INPUT(transfers), INPUT(numbers), INPUT(states),
                      INPUT(lists), OUTPUT(forms), OUTPUT(sources), OUTPUT(scratch),
                      const struct DamasParameters p) {
  SHARED struct DamasBlock block;
  const int bin = item_row();
  const struct DamasTeam t = join_team(&block, WRITE(float, forms), WRITE(float, scratch),
                                       READ(int, numbers)[bin], item_column(), bin, p);
  const struct DamasState state = READ(struct DamasState, states)[bin];
  GLOBAL float* own = WRITE(float, sources) + bin * p.points;
  // The blocks' ends move from round to round, so that they do not always part the same neighbours.
  const int shift = state.candidates > kTile ? p.round * 13 % kTile : 0;
  for (int start = -shift; start < state.candidates; start += kTile) {
    const int first = start > 0 ? start : 0;
    const int count = (start + kTile < state.candidates ? start + kTile : state.candidates) - first;
    GLOBAL const int* list = READ(int, lists) + bin * p.points + first;
    // An item turns the cells that it has gathered.
    gather_cells(t, READ(float, steering), list, count, t.weights, p);
    gather_cells(t, READ(float, transfers), list, count, t.transfers, p);
    turn_phases(t, t.weights, t.weights, p);
    turn_phases(t, t.transfers, t.transfers, p);
    wait_for_team();
    evaluate_parts(t, p);
    find_spread(t, p);
    wait_for_team();
    for (int i = t.item; i < kTile; i += kTeamItems) {
      block.residuals[i] = i < count ? sum_of_parts(&block, i) - state.penalty : 0;
      block.before[i] = block.sources[i] = i < count ? own[list[i]] : 0;
    }
    // Without this wait, PoCL 3.1 compiles the two steps round it wrongly.
    wait_for_team();
    if (t.item == 0) list_free(&block, 0xFFFFFFFFU >> (kTile - count), 0);
    wait_for_team();
    for (int step = 0; step < kTile && block.count > 0; ++step) {
      eliminate(t);
      if (t.item == 0) step_block(&block);
      wait_for_team();
    }
    wait_for_team();
    if (t.item == 0) list_changes(&block);
    wait_for_team();
    for (int i = t.item; i < count; i += kTeamItems) own[list[i]] = block.sources[i];
    take_changes(t, p);
  }
}
