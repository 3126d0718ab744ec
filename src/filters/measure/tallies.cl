// From patches' tallies to regions' results. This file is both C++ and the GPU dialect.

FUNCTION struct Tally no_tally() {
  const struct Tally none = {0, 0, 0, 0, infinite(), -infinite()};
  return none;
}

FUNCTION double total_of(const double* sums) {
  return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

FUNCTION struct Tally tally_of_group(GLOBAL const uchar* tallies, GLOBAL const uchar* starts,
                                     int group, int frame, const struct Merging job) {
  GLOBAL const int* start = (GLOBAL const int*)starts + group;
  struct Tally all = no_tally();
  for (int i = start[0]; i < start[1]; ++i) {
    const struct Tally one = ((GLOBAL const struct Tally*)tallies)[(long)frame * job.tallies + i];
    all.count += one.count;
    all.sum += one.sum;
    all.sum_by_x += one.sum_by_x;
    all.sum_by_y += one.sum_by_y;
    all.least = one.least < all.least ? one.least : all.least;
    all.greatest = one.greatest > all.greatest ? one.greatest : all.greatest;
  }
  return all;
}

KERNEL merge(INPUT(tallies), INPUT(starts), OUTPUT(merged), const struct Merging job) {
  if (item_column() >= job.groups || item_row() >= job.frames) return;
  ((GLOBAL struct Tally*)BYTES(merged))[(long)item_row() * job.groups + item_column()] =
      tally_of_group(BYTES(tallies), BYTES(starts), item_column(), item_row(), job);
}

// Each group is a whole region, of so many pixels as `areas` says.
KERNEL finish(INPUT(tallies), INPUT(starts), INPUT(areas), OUTPUT(results),
              const struct Merging job) {
  const int region = item_column();
  if (region >= job.groups || item_row() >= job.frames) return;
  const struct Tally all =
      job.is_lost != 0 ? no_tally()
                       : tally_of_group(BYTES(tallies), BYTES(starts), region, item_row(), job);
  const double pixels =
      job.skips != 0 || job.is_lost != 0 ? all.count : ((GLOBAL const int*)BYTES(areas))[region];
  // The sum with 0 gives a zero one sign, whichever was met first.
  const double values[kPixels] = {all.sum,
                                  all.sum / pixels,
                                  all.least + 0.0,
                                  all.greatest + 0.0,
                                  all.sum == 0 ? no_value() : all.sum_by_x / all.sum,
                                  all.sum == 0 ? no_value() : all.sum_by_y / all.sum};
  GLOBAL double* row = (GLOBAL double*)(BYTES(results) + item_row() * job.result_stride) +
                       (long)region * kQuantities;
  const bool has_values = pixels > 0 && all.count == pixels;
  for (int i = 0; i < kPixels; ++i)
    row[i] = has_values && !isnan(values[i]) ? values[i] : no_value();
  row[kPixels] = pixels;
}
