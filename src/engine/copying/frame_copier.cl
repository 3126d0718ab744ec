// An item is one unit. The rows of all the frames lie one below another.
KERNEL copy_plane(INPUT(source), OUTPUT(target), const struct PlaneCopy copy) {
  const int x = item_column();
  const int frame = item_row() / copy.rows;
  const int y = item_row() % copy.rows;
  if (x >= copy.columns || frame >= copy.frames) return;
  GLOBAL const uchar* from =
      BYTES(source) + (frame * copy.from.frame + y * copy.from.row + x * copy.from.column);
  GLOBAL uchar* to = BYTES(target) + (frame * copy.to.frame + y * copy.to.row + x * copy.to.column);
  switch (copy.unit) {
    case 8: *(GLOBAL ulong*)to = *(GLOBAL const ulong*)from; break;
    case 4: *(GLOBAL uint*)to = *(GLOBAL const uint*)from; break;
    case 2: *(GLOBAL ushort*)to = *(GLOBAL const ushort*)from; break;
    default: *to = *from;
  }
}
