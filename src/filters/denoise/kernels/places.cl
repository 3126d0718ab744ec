// Where the denoiser's pictures, residuals and cells lie.

// In pictures: 1, 2 and 4 each way.
FUNCTION int offset_of(int neighbour) {
  const int distance = 1 << neighbour / 2;
  return neighbour % 2 == 0 ? -distance : distance;
}

FUNCTION int is_absent(const struct Batch batch, int picture, int neighbour) {
  const int other = picture + offset_of(neighbour);
  return other < batch.earliest || other > batch.latest;
}

FUNCTION long slot_of(const struct Batch batch, int picture) {
  return (batch.first_slot + batch.slots + picture) % batch.slots;
}

// A picture stands in for a neighbour that it lacks.
FUNCTION long neighbour_slot(const struct Batch batch, int picture, int neighbour) {
  return slot_of(batch,
                 picture + (is_absent(batch, picture, neighbour) ? 0 : offset_of(neighbour)));
}

FUNCTION long plane_start(const struct Planes planes, long slot, int plane) {
  return (slot * planes.count + plane) * planes.padded.size;
}

// A residual is an aligned neighbour less the picture, in half steps, plus 128. `image` counts the
// planes of the whole batch.
FUNCTION long residual_index(const struct Planes planes, int image, int neighbour, int x, int y) {
  return ((long)(image * kNeighbours + neighbour) * planes.rows + y) * planes.stride + x;
}

FUNCTION long cell_index(const struct Grid grid, int word_plane, int x, int y) {
  return (long)word_plane * grid.size + (y + 1) * grid.stride + kMaxWordLanes + x;
}

FUNCTION int frame_row(const struct Framing framing, int y) {
  return framing.first_row + y * framing.row_step;
}
