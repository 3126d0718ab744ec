// MacCormack's scheme: a field is carried along the flow, the result is carried back, and half of
// what that round trip changed is put right. The paths are traced once for all the fields.

// Where the fluid at each cell's centre was a step ago and will be in a step, as shifts from
// there, by the midpoint rule.
KERNEL trace_paths(INPUT(u), INPUT(v), INPUT(w), OUTPUT(back_x), OUTPUT(back_y), OUTPUT(back_z),
                   OUTPUT(on_x), OUTPUT(on_y), OUTPUT(on_z), const struct Grid grid) {
  THIS_CELL(grid);
  GLOBAL const float* velocity[3] = {FIELD(u), FIELD(v), FIELD(w)};
  GLOBAL float* shifts[2][3] = {{NEW_FIELD(back_x), NEW_FIELD(back_y), NEW_FIELD(back_z)},
                                {NEW_FIELD(on_x), NEW_FIELD(on_y), NEW_FIELD(on_z)}};
  Lanes here[3] = {splat(0), splat(0), splat(0)};
  EACH_AXIS (axis, grid) here[axis] = mean_with(velocity[axis], cell, grid.step[axis]);
  UNROLLED
  for (int way = 0; way < 2; ++way) {
    const float sense = way == 0 ? -1.0F : 1.0F;
    EACH_AXIS (axis, grid) {
      Lanes place[3];
      EACH_OF_THREE (i)
        place[i] = coordinate(cell, i) + (0.5F * sense) * here[i] + (i == axis ? 0.5F : 0.0F);
      const struct Spot spot = spot_at(grid, place, axis == 0, axis == 1, axis == 2);
      put(shifts[way][axis], cell, sense * sample_at(velocity[axis], grid, spot).value);
    }
  }
}

FUNCTION struct Sample sample_along(GLOBAL const float* field, GLOBAL const float* shift_x,
                                    GLOBAL const float* shift_y, GLOBAL const float* shift_z,
                                    const struct Carriage task, const struct Cell cell) {
  GLOBAL const float* shifts[3] = {shift_x, shift_y, shift_z};
  Lanes place[3] = {splat(0), splat(0), splat(0)};
  EACH_AXIS (axis, task.grid)
    place[axis] = coordinate(cell, axis) + mean_with(shifts[axis], cell, -task.siting.step_back);
  return sample_at(field, task.grid,
                   spot_at(task.grid, place, task.siting.is_face[0], task.siting.is_face[1],
                           task.siting.is_face[2]));
}

FUNCTION Truth is_shut(GLOBAL const int* faces, const struct Cell cell,
                       const struct Siting siting) {
  return is_zero(bits_of(load_words(faces + cell.at), 0, siting.open_bits));
}

KERNEL carry(INPUT(field), INPUT(faces), INPUT(back_x), INPUT(back_y), INPUT(back_z),
             OUTPUT(carried), const struct Carriage task) {
  THIS_CELL(task.grid);
  const struct Sample source =
      sample_along(FIELD(field), FIELD(back_x), FIELD(back_y), FIELD(back_z), task, cell);
  put(NEW_FIELD(carried), cell, zero_where(is_shut(FACES(faces), cell, task.siting), source.value));
}

// The result stays between the values that it came from, which keeps any length of step stable.
KERNEL correct_carriage(INPUT(field), INPUT(carried), INPUT(faces), INPUT(back_x), INPUT(back_y),
                        INPUT(back_z), INPUT(on_x), INPUT(on_y), INPUT(on_z), OUTPUT(result),
                        const struct Carriage task) {
  THIS_CELL(task.grid);
  const struct Sample source =
      sample_along(FIELD(field), FIELD(back_x), FIELD(back_y), FIELD(back_z), task, cell);
  const Lanes returned =
      sample_along(FIELD(carried), FIELD(on_x), FIELD(on_y), FIELD(on_z), task, cell).value;
  const Lanes corrected = source.value + 0.5F * (get(FIELD(field), cell, 0) - returned);
  const Lanes value = smaller(larger(corrected, source.least), source.most) * task.survival;
  // What has faded to nothing would end as subnormal numbers, on which a CPU is slow.
  put(NEW_FIELD(result), cell,
      zero_where(is_shut(FACES(faces), cell, task.siting),
                 zero_where(magnitude(value) < 1e-15F, value)));
}
