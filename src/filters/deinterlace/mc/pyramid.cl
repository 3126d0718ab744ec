// Makes a picture's padded planes, and the pyramid of bytes that the search reads. An item is a run
// of samples, and the items cover the padding too.

struct WIDE_LOAD ShortRun {
  short at[kRun];
};

KERNEL pad_picture(INPUT(source), OUTPUT(samples), const struct PlaneParameters parameters) {
  const struct PaddedPlane padded = parameters.padded;
  const int left = item_column() * kRun - kPadding;
  const int y = item_row() - kPadding;
  if (is_past_padding(padded, left, y)) return;
  const int row = mirrored(y, padded.height) * padded.width;
  GLOBAL const uchar* bytes = BYTES(source) + row;
  struct ShortRun run;
  if (parameters.bit_depth > 8) {
    GLOBAL const ushort* words = (GLOBAL const ushort*)BYTES(source) + row;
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
  ((GLOBAL struct ShortRun*)BYTES(samples))[index_of(padded, left, y) / kRun] = run;
}

KERNEL make_base(INPUT(samples), OUTPUT(level), const struct PaddedPlane padded) {
  const int left = item_column() * kRun - kPadding;
  const int y = item_row() - kPadding;
  if (is_past_padding(padded, left, y)) return;
  const struct ShortRun from =
      ((GLOBAL const struct ShortRun*)BYTES(samples))[index_of(padded, left, y) / kRun];
  struct ByteRun run;
  EACH_OF (i, kRun) run.at[i] = (uchar)(from.at[i] >> (kWorkingBits - 8));
  ((GLOBAL struct ByteRun*)BYTES(level))[index_of(padded, left, y) / kRun] = run;
}

KERNEL halve_level(INPUT(source), OUTPUT(level), const struct Levels levels) {
  halve_run(BYTES(source), levels.source, BYTES(level), levels.padded, item_column(), item_row());
}
