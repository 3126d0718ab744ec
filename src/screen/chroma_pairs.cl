// An item is one place in the two planes.
KERNEL pair_chroma(INPUT(planes), OUTPUT(pairs), const struct ChromaPairs task) {
  const int at = item_column();
  if (at >= task.count) return;
  for (int plane = 0; plane < 2; ++plane) {
    const int from = plane * task.count + at;
    if (task.is_wide) {
      ((GLOBAL ushort*)BYTES(pairs))[2 * at + plane] = ((GLOBAL const ushort*)BYTES(planes))[from];
    } else {
      BYTES(pairs)[2 * at + plane] = BYTES(planes)[from];
    }
  }
}
