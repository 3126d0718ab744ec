// Delay and sum in the time domain: beams, and maps of their power.

KERNEL transpose(INPUT(from), OUTPUT(to), const struct TransposeParameters shape) {
  const int column = item_column();
  const int row = item_row();
  if (column >= shape.to_columns || row >= shape.to_rows) return;
  WRITE(float, to)
  [(long)row * shape.to_pitch + column] = READ(float, from)[(long)column * shape.from_pitch + row];
}

// Items: a channel of a tile; a slice and the tile. Lanes past the last channel read the next
// sample's, and what they make is never used.
KERNEL measure_swings(INPUT(samples), OUTPUT(rows), const struct SwingParameters p) {
  const int tiles = p.pitch / kTile;
  const int slice = item_row() / tiles;
  if (slice >= p.slices) return;
  const int channel = item_row() % tiles * kTile + item_column();
  GLOBAL const float* from = READ(float, samples) + (long)slice * p.length * p.channels + channel;
  Lanes before = load_lanes(from);
  Lanes lowest = before;
  Lanes highest = before;
  Lanes min_step = splat(1e30F);
  for (int n = 1; n < p.length; ++n) {
    const Lanes sample = load_lanes(from + n * p.channels);
    const Lanes step = magnitude(sample - before);
    lowest = smaller(lowest, sample);
    highest = larger(highest, sample);
    min_step = smaller(min_step, where_larger(step, splat(0), step, splat(1e30F)));
    before = sample;
  }
  GLOBAL float* to = WRITE(float, rows) + slice * kSwingRows * p.pitch + channel;
  store_lanes(to, lowest);
  store_lanes(to + p.pitch, highest);
  store_lanes(to + 2 * p.pitch, min_step);
}

KERNEL sum_delayed(INPUT(from), INPUT(starts), INPUT(paths), OUTPUT(to),
                   const struct DelayParameters parameters) {
  const int output = item_row() / parameters.runs;
  if (output >= parameters.outputs) return;
  const int first = item_row() % parameters.runs * kDelayLanes * kDelayVectors + item_column();
  GLOBAL const int* start = READ(int, starts) + output;
  Lanes sums[kDelayVectors];
  for (int v = 0; v < kDelayVectors; ++v) sums[v] = splat(0);
  for (int index = start[0]; index < start[1]; ++index) {
    GLOBAL const struct DelayPath* path = READ(struct DelayPath, paths) + index;
    GLOBAL const float* samples =
        READ(float, from) + (long)path->input * parameters.from_pitch + path->first + first;
    for (int tap = 0; tap < kDelayTaps; ++tap) {
      const Lanes weight = splat(path->taps[tap]);
      for (int v = 0; v < kDelayVectors; ++v)
        sums[v] = multiply_add(weight, load_lanes(samples + tap + v * kDelayLanes), sums[v]);
    }
  }
  GLOBAL float* result =
      WRITE(float, to) + (long)output * parameters.runs * kDelayLanes * kDelayVectors + first;
  for (int v = 0; v < kDelayVectors; ++v) {
    if (parameters.fade_length > 0) {
      const Lanes done = count_from(parameters.faded + first + v * kDelayLanes) /
                         splat((float)parameters.fade_length);
      const Lanes before = load_lanes(result + v * kDelayLanes);
      sums[v] = multiply_add(done * done * (splat(3) - done - done), sums[v] - before, before);
    }
    store_lanes(result + v * kDelayLanes, sums[v]);
  }
}

// Items: a segment, and a time in it.
KERNEL cut_segments(INPUT(samples), OUTPUT(segments), const struct SegmentParameters p) {
  const int time = item_row();
  if (time >= p.times) return;
  const int sample = item_column() * p.length + time;
  GLOBAL float* to = WRITE(float, segments) + time * kTile + item_column();
  for (int m = 0; m < p.microphones; ++m) {
    to[(long)m * p.times * kTile] =
        sample < p.samples ? READ(float, samples)[(long)sample * p.microphones + m] : 0;
  }
}

// Items: a segment, and a point. With the segments in lanes, every load is aligned and serves two
// interpolations.
KERNEL add_beam_power(INPUT(segments), INPUT(taps), OUTPUT(powers),
                      const struct BeamPowerParameters p) {
  const int point = item_row();
  if (point >= p.points) return;
  GLOBAL const struct LinearTap* tap = READ(struct LinearTap, taps) + (long)point * p.microphones;
  Lanes power = splat(0);
  for (int time = p.first_time; time < p.first_time + kTimesInLaunch; time += kSumsAtOnce) {
    GLOBAL const float* start = READ(float, segments) + time * kTile + item_column();
    Lanes sums[kSumsAtOnce];
    UNROLLED for (int t = 0; t < kSumsAtOnce; ++t) sums[t] = splat(0);
    for (int m = 0; m < p.microphones; ++m) {
      GLOBAL const float* from = start + tap[m].offset;
      const Lanes early = splat(tap[m].early);
      const Lanes late = splat(tap[m].late);
      Lanes sample = load_lanes(from);
      UNROLLED for (int t = 0; t < kSumsAtOnce; ++t) {
        sums[t] = multiply_add(early, sample, sums[t]);
        sample = load_lanes(from + (t + 1) * kTile);
        sums[t] = multiply_add(late, sample, sums[t]);
      }
    }
    UNROLLED for (int t = 0; t < kSumsAtOnce; ++t) sums[t] = sums[t] * sums[t];
    for (int m = 0; m < (p.removes_diagonal ? p.microphones : 0); ++m) {
      GLOBAL const float* from = start + tap[m].offset;
      const Lanes early = splat(tap[m].early);
      const Lanes late = splat(tap[m].late);
      UNROLLED for (int t = 0; t < kSumsAtOnce; ++t) {
        const Lanes own = multiply_add(late, load_lanes(from + (t + 1) * kTile),
                                       early * load_lanes(from + t * kTile));
        sums[t] = less_product(own, own, sums[t]);
      }
    }
    const Lanes sample =
        multiply_add(count_from(item_column()), splat((float)p.length), splat((float)time));
    UNROLLED for (int t = 0; t < kSumsAtOnce; ++t) {
      power = power + where_larger(splat((float)(p.samples - t)), sample, larger(sums[t], splat(0)),
                                   splat(0));
    }
  }
  GLOBAL float* total = WRITE(float, powers) + point * kTile + item_column();
  store_lanes(total, p.first_time == 0 ? power : power + load_lanes(total));
}

// Items: a point of a tile, and the tile. `powers` has a row for each segment.
KERNEL add_segments(INPUT(powers), OUTPUT(sums), OUTPUT(excess), OUTPUT(means),
                    const struct SegmentSumParameters p) {
  const int point = item_row() * kTile + item_column();
  if (point >= p.points) return;
  Lanes sum = splat(0);
  for (int segment = 0; segment < kTile; ++segment)
    sum = sum + load_lanes(READ(float, powers) + segment * p.points + point);
  add_exactly(WRITE(float, sums) + point, WRITE(float, excess) + point, p.keep, sum);
  store_lanes(WRITE(float, means) + point, load_lanes(WRITE(float, sums) + point) * splat(p.scale));
}
