KERNEL mix_planes(INPUT(source), INPUT(planes), OUTPUT(target), const struct Launching launch) {
  const int frame = item_row() / launch.bands;
  const int band = item_row() % launch.bands;
  const int x = item_column() * kItemColumns;
  GLOBAL const struct MixedPlane* plane = (GLOBAL const struct MixedPlane*)BYTES(planes);
  int first = 0;
  for (; band >= plane->to.end_band; ++plane) first = plane->to.end_band;
  const struct TargetPlane to = plane->to;
  if (frame >= launch.frames || x >= to.columns) return;

  const int top = (band - first) * kBandRows;
  const int bits = plane->fraction_bits;
  for (int y = top; y < min(top + kBandRows, to.rows); ++y) {
    GLOBAL const uchar* row =
        BYTES(source) + frame * launch.from_stride + (y * to.columns << launch.from_is_wide);
    int sums[kItemColumns] = {0, 0, 0, 0};
    int fine_sums[kItemColumns] = {0, 0, 0, 0};
    int values[kItemColumns];
    for (int part = 0; part < plane->count; ++part) {
      load_samples(row + plane->sources[part], x, to.columns, launch.from_is_wide, values);
      UNROLLED for (int i = 0; i < kItemColumns; ++i) {
        sums[i] += plane->weights[part] * min(values[i], plane->from_max);
        fine_sums[i] += plane->fine_weights[part] * min(values[i], plane->from_max);
      }
    }
    UNROLLED for (int i = 0; i < kItemColumns; ++i) {
      const int sum = sums[i] + (fine_sums[i] >> kFineBits) + plane->bias;
      values[i] = clamp((sum + threshold_at(x + i, y, bits, launch)) >> bits, 0, plane->to_max);
    }
    store_samples(BYTES(target) + frame * launch.to_stride + to.offset +
                      (y * to.columns << launch.to_is_wide),
                  x, to.columns, launch.to_is_wide, values);
  }
}
