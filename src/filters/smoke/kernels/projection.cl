// Takes the divergence out of the velocity, by conjugate gradients. In the kernels that have
// `sums`, an item is kRowsInSum rows.

#define EACH_SUMMED_CELL(cell, grid)                                \
  int row = kRowsInSum * item_row();                                \
  for (struct Cell cell = cell_at(grid, item_column(), row);        \
       (cell).remaining > 0 && row < kRowsInSum * (item_row() + 1); \
       (cell) = cell_at(grid, item_column(), ++row))

FUNCTION void put_sum(GLOBAL float* sums, int which, const struct Grid grid, int x, int run,
                      Lanes sum) {
  const int runs = (grid.size[1] * grid.size[2] + kRowsInSum - 1) / kRowsInSum;
  if (x < grid.size[0] && run < runs)
    store_some(sums + (which * runs + run) * grid.size[0] + x, sum, grid.size[0] - x);
}

#define PUT_SUM(which, grid, sum) \
  put_sum(NEW_FIELD(sums), which, grid, item_column(), item_row(), sum)

KERNEL fold_sums(INPUT(sums), OUTPUT(folded), const struct Folding task) {
  const int x = item_column();
  if (x >= task.folded || item_row() >= task.sums) return;
  GLOBAL const float* parts = FIELD(sums) + item_row() * task.count;
  Lanes sum = splat(0);
  UNROLLED
  for (int i = 0; i < kFold; ++i) {
    const int at = x + i * task.folded;
    sum = sum + load_some(parts + (at < task.count ? at : 0), task.count - at);
  }
  store_some(NEW_FIELD(folded) + item_row() * task.folded + x, sum, task.folded - x);
}

// Sums the squares of the load, of what it would be without the latest pressure's push, and of the
// speed.
KERNEL find_divergence(INPUT(faces), INPUT(u), INPUT(v), INPUT(w), INPUT(pressure), OUTPUT(load),
                       OUTPUT(guess), OUTPUT(sums), const struct Descent task) {
  GLOBAL const float* velocity[3] = {FIELD(u), FIELD(v), FIELD(w)};
  Lanes squares[3] = {splat(0), splat(0), splat(0)};
  EACH_SUMMED_CELL (cell, task.grid) {
    const Words open = load_words(FACES(faces) + cell.at);
    Lanes inflow = splat(0);
    EACH_AXIS (axis, task.grid) {
      const Lanes speed = get(velocity[axis], cell, 0);
      inflow = inflow + (speed - get(velocity[axis], cell, task.grid.step[axis]));
      squares[2] = squares[2] + speed * speed;
    }
    inflow = (float)kOpen * inflow;
    const Lanes whole = inflow + outflow(FIELD(pressure), open, task.grid, cell);
    put(NEW_FIELD(load), cell, inflow);
    put(NEW_FIELD(guess), cell, remedy(inflow, open, task.weight));
    squares[0] = squares[0] + inflow * inflow;
    squares[1] = squares[1] + whole * whole;
  }
  EACH_OF_THREE (i) PUT_SUM(i, task.grid, squares[i]);
}

KERNEL sum_products(INPUT(a), INPUT(b), OUTPUT(sums), const struct Grid grid) {
  Lanes sum = splat(0);
  EACH_SUMMED_CELL (cell, grid) sum = sum + get(FIELD(a), cell, 0) * get(FIELD(b), cell, 0);
  PUT_SUM(0, grid, sum);
}

KERNEL turn(INPUT(downhill), OUTPUT(direction), const struct Descent task) {
  THIS_CELL(task.grid);
  put(NEW_FIELD(direction), cell,
      get(FIELD(downhill), cell, 0) + task.kept * get(FIELD(direction), cell, 0));
}

KERNEL find_effect(INPUT(faces), INPUT(direction), OUTPUT(effect), OUTPUT(sums),
                   const struct Grid grid) {
  Lanes sum = splat(0);
  EACH_SUMMED_CELL (cell, grid) {
    const Words open = load_words(FACES(faces) + cell.at);
    put(NEW_FIELD(effect), cell, outflow(FIELD(direction), open, grid, cell));
    // The product of the two, in a form that cannot cancel.
    EACH_AXIS (axis, grid) {
      const Lanes slope =
          get(FIELD(direction), cell, 0) - get(FIELD(direction), cell, -grid.step[axis]);
      sum = sum + as_lanes(openness(open, axis, 0)) * slope * slope;
    }
  }
  PUT_SUM(0, grid, sum);
}

KERNEL descend(INPUT(faces), INPUT(direction), INPUT(effect), OUTPUT(solution), OUTPUT(load),
               OUTPUT(guess), OUTPUT(sums), const struct Descent task) {
  Lanes sum = splat(0);
  EACH_SUMMED_CELL (cell, task.grid) {
    const Words open = load_words(FACES(faces) + cell.at);
    const Lanes rest = get(FIELD(load), cell, 0) - task.length * get(FIELD(effect), cell, 0);
    put(NEW_FIELD(solution), cell,
        task.kept * get(FIELD(solution), cell, 0) + task.length * get(FIELD(direction), cell, 0));
    put(NEW_FIELD(load), cell, rest);
    put(NEW_FIELD(guess), cell, remedy(rest, open, task.weight));
    sum = sum + rest * rest;
  }
  PUT_SUM(0, task.grid, sum);
}

// The pressure pushes twice in a step, so it takes half of the solution.
KERNEL apply_solution(INPUT(faces), INPUT(solution), OUTPUT(u), OUTPUT(v), OUTPUT(w),
                      OUTPUT(pressure), const struct Grid grid) {
  THIS_CELL(grid);
  GLOBAL float* velocity[3] = {NEW_FIELD(u), NEW_FIELD(v), NEW_FIELD(w)};
  const Words open = load_words(FACES(faces) + cell.at);
  const Lanes own = get(FIELD(solution), cell, 0);
  const Lanes total = zero_where(is_zero(open), get(FIELD(pressure), cell, 0) + 0.5F * own);
  Lanes speeds[3] = {splat(0), splat(0), splat(0)};
  EACH_AXIS (axis, grid) {
    const Lanes slope = own - get(FIELD(solution), cell, -grid.step[axis]);
    speeds[axis] =
        zero_where(is_zero(openness(open, axis, 0)), get(velocity[axis], cell, 0) - slope);
  }
  EACH_AXIS (axis, grid) put(velocity[axis], cell, speeds[axis]);
  put(NEW_FIELD(pressure), cell, total);
}
