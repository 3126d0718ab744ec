// An item is a few samples of one row, in each plane that reaches so far.
KERNEL pack_surface(INPUT(surface), OUTPUT(picture), const struct SurfaceLayout layout) {
  const int left = item_column() * kSamplesPerSurfaceItem;
  const int y = item_row();
  for (int index = 0; index < 4; ++index) {
    const struct SurfacePlane plane = layout.planes[index];
    if (y >= plane.rows) continue;
    GLOBAL const uchar* from = BYTES(surface) + plane.from + y * plane.pitch;
    GLOBAL uchar* to = BYTES(picture) + plane.to;
    for (int x = left; x < min(left + (int)kSamplesPerSurfaceItem, plane.columns); ++x) {
      if (layout.is_wide) {
        const ushort sample = *(GLOBAL const ushort*)(from + x * plane.step);
        ((GLOBAL ushort*)to)[y * plane.columns + x] = (ushort)(sample >> layout.shift);
      } else {
        to[y * plane.columns + x] = from[x * plane.step];
      }
    }
  }
}
