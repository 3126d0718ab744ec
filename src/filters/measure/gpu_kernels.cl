KERNEL tally(INPUT(frames), INPUT(runs), INPUT(patches), INPUT(bands), OUTPUT(tallies),
             const struct Tallying job) {
  if (item_column() >= job.patches || item_row() >= job.frames) return;
  const struct Patch patch = ((GLOBAL const struct Patch*)BYTES(patches))[item_column()];
  GLOBAL const uchar* frame = BYTES(frames) + item_row() * job.stride;
  struct Tally all = no_tally();
  double sums[kSums] = {0};
  double sums_by_x[kSums] = {0};
  double sums_by_y[kSums] = {0};
  for (int index = patch.first_run; index < patch.end_run; ++index) {
    const struct PixelRun run = ((GLOBAL const struct PixelRun*)BYTES(runs))[index];
    const long start = (long)run.row * job.columns;
    for (int first = run.first; first < run.first + run.count; first += kSums) {
      UNROLLED for (int i = 0; i < kSums; ++i) {
        const int x = first + i;
        if (x >= run.first + run.count) continue;
        const double value = load_sample(frame, start + x, job.type, job.has_gaps);
        if (isnan(value)) continue;
        all.count += 1;
        sums[i] += value;
        sums_by_x[i] += value * x;
        sums_by_y[i] += value * run.row;
        all.least = value < all.least ? value : all.least;
        all.greatest = value > all.greatest ? value : all.greatest;
      }
    }
  }
  all.sum = total_of(sums);
  all.sum_by_x = total_of(sums_by_x);
  all.sum_by_y = total_of(sums_by_y);
  ((GLOBAL struct Tally*)BYTES(tallies))[(long)item_row() * job.patches + patch.tally] = all;
}
