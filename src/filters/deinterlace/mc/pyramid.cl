// Makes a picture's padded planes, and the pyramid of bytes that the search reads. An item is a run
// of samples, and the items cover the padding too.

struct WIDE_LOAD ShortRun {
  short at[kRun];
};

KERNEL pad_picture(INPUT(source), OUTPUT(samples), const struct PlaneLaunch launch) {
  const struct PlaneParameters parameters = launch.plane;
  const int slot = launch.fields.at[item_row() % launch.fields.count].own;
  const struct PaddedPlane padded = parameters.padded;
  const int left = item_column() * kRun - kPadding;
  const int y = item_row() / launch.fields.count - kPadding;
  if (is_past_padding(padded, left, y)) return;
  GLOBAL const uchar* picture = BYTES(source) + slot * launch.frame_stride;
  const int row = mirrored(y, padded.height) * padded.width;
  GLOBAL const uchar* bytes = picture + row;
  struct ShortRun run;
  if (parameters.bit_depth > 8) {
    GLOBAL const ushort* words = (GLOBAL const ushort*)picture + row;
    EACH_OF (i, kRun) {
      const int sample = words[within(left + i, 0, padded.width - 1)];
      run.at[i] = (short)within(sample << kWorkingBits >> parameters.bit_depth, 0, kWorkingMax);
    }
  } else if (left >= 0 && left + kRun <= padded.width) {
    EACH_OF (i, kRun) run.at[i] = (short)(bytes[left + i] << (kWorkingBits - 8));
  } else {
    EACH_OF (i, kRun)
      run.at[i] = (short)(bytes[within(left + i, 0, padded.width - 1)] << (kWorkingBits - 8));
  }
  ((GLOBAL struct ShortRun*)BYTES(
      samples))[(slot_start(padded, slot) + index_of(padded, left, y)) / kRun] = run;
}

KERNEL make_base(INPUT(samples), OUTPUT(level), const struct Levels levels) {
  const int slot = levels.fields.at[item_row() % levels.fields.count].own;
  const int left = item_column() * kRun - kPadding;
  const int y = item_row() / levels.fields.count - kPadding;
  if (is_past_padding(levels.padded, left, y)) return;
  const long at = (slot_start(levels.padded, slot) + index_of(levels.padded, left, y)) / kRun;
  const struct ShortRun from = ((GLOBAL const struct ShortRun*)BYTES(samples))[at];
  struct ByteRun run;
  EACH_OF (i, kRun) run.at[i] = (uchar)(from.at[i] >> (kWorkingBits - 8));
  ((GLOBAL struct ByteRun*)BYTES(level))[at] = run;
}

KERNEL halve_level(INPUT(source), OUTPUT(level), const struct Levels levels) {
  const int slot = levels.fields.at[item_row() % levels.fields.count].own;
  halve_run(BYTES(source) + slot_start(levels.source, slot), levels.source,
            BYTES(level) + slot_start(levels.padded, slot), levels.padded, item_column(),
            item_row() / levels.fields.count);
}
