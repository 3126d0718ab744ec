// Statistics of blocks, from which the host works out a picture's noise. An item is a block. Any
// change here needs new weights: see training/.

// Eight steps for each doubling, from 8 up.
FUNCTION int logarithm(int value) {
  int steps = 0;
  for (; value >= 16; value >>= 1) steps += 8;
  return steps + value;
}

FUNCTION int size_bin(int sum) { return logarithm(sum) / 2; }
FUNCTION int ratio_bin(int a, int b) { return kBins / 2 + logarithm(a + 8) - logarithm(b + 8); }

// The SAD of a block's rows, and the same rows so many bytes on.
FUNCTION int block_sad(GLOBAL const uchar* block, int stride, int rows, int apart) {
  int sum = 0;
  for (int y = 0; y < rows; ++y) {
    EACH_OF (x, kBlockWidth) sum += size_of(block[y * stride + x] - block[y * stride + x + apart]);
  }
  return sum;
}

// The same for residuals, whose blocks have nothing round them.
FUNCTION int sideways_sad(GLOBAL const uchar* block, int stride, int apart) {
  int sum = 0;
  for (int y = 0; y < kBlock; ++y) {
    EACH_OF (x, kBlock)
      sum += size_of(block[y * stride + x + 4] - block[y * stride + x + 4 + apart]);
  }
  return 2 * sum;
}

FUNCTION int residual_size(GLOBAL const uchar* block, int stride) {
  int sum = 0;
  for (int y = 0; y < kBlock; ++y) {
    EACH_OF (x, kBlockWidth) sum += size_of(block[y * stride + x] - 128);
  }
  return sum;
}

// Of the means of 4x4 samples.
FUNCTION int coarse_size(GLOBAL const uchar* block, int stride) {
  int sum = 0;
  for (int top = 0; top < kBlock; top += 4) {
    short columns[kBlockWidth];
    GLOBAL const uchar* row = block + top * stride;
    EACH_OF (x, kBlockWidth)
      columns[x] =
          (short)(row[x] + row[stride + x] + row[2 * stride + x] + row[3 * stride + x] - 512);
    for (int x = 0; x < kBlockWidth; x += 4)
      sum += size_of(columns[x] + columns[x + 1] + columns[x + 2] + columns[x + 3]);
  }
  return sum;
}

// Second differences, along `first` and then `second`.
FUNCTION int curvature(GLOBAL const uchar* block, int stride, int first, int second) {
  int sum = 0;
  for (int y = 0; y < kBlock; ++y) {
    GLOBAL const uchar* row = block + y * stride;
    EACH_OF (x, kBlockWidth)
      sum += size_of(row[x] - row[x + first] - row[x - second] + row[x + first - second]);
  }
  return sum;
}

// How much more the samples jump across a line than they do beside it.
FUNCTION int step_size(GLOBAL const uchar* line, int along, int count, int across) {
  int sum = 0;
  for (int i = 0; i < count; ++i) {
    GLOBAL const uchar* at = line + i * along;
    sum += size_of(3 * (at[0] - at[-across]) - (at[across] - at[-2 * across]));
  }
  return sum;
}

struct Residual {
  GLOBAL const uchar* block;
  int size;
  int lead;  // the bin of the earlier neighbour's size over the later's
};

// The better of two neighbours, as the other may lie beyond a cut.
FUNCTION struct Residual better_side(GLOBAL const uchar* residuals,
                                     const struct Surveying surveying, int image, int pair, int x,
                                     int y) {
  struct Residual sides[2];
  UNROLLED
  for (int i = 0; i < 2; ++i) {
    sides[i].block = residuals + residual_index(surveying.planes, image, 2 * pair + i, x, y);
    sides[i].size = residual_size(sides[i].block, surveying.planes.stride);
  }
  const int picture = image / surveying.planes.count;
  const int lacks_before = is_absent(surveying.batch, picture, 2 * pair);
  const int lacks_after = is_absent(surveying.batch, picture, 2 * pair + 1);
  struct Residual better =
      lacks_before || (!lacks_after && sides[1].size < sides[0].size) ? sides[1] : sides[0];
  better.lead = lacks_before || lacks_after ? kBins / 2 : ratio_bin(sides[0].size, sides[1].size);
  return better;
}

KERNEL survey_blocks(INPUT(ring), INPUT(residuals), OUTPUT(histograms),
                     const struct Surveying surveying) {
  const struct Planes planes = surveying.planes;
  const int image = item_row();
  const int picture = image / planes.count;
  if (item_column() >= surveying.blocks || picture >= surveying.batch.count) return;
  const int across = planes.columns / kBlockWidth;
  const int block = item_column() * (across * (planes.rows / kBlock)) / surveying.blocks;
  const int x = block % across * kBlockWidth;
  const int y = block / across * kBlock;
  const int stride = planes.padded.stride;
  GLOBAL const uchar* own =
      BYTES(ring) + plane_start(planes, slot_of(surveying.batch, picture), image % planes.count) +
      index_of(planes.padded, x, y);
  int brightness = 0;
  for (int row = 0; row < kBlock; ++row) {
    EACH_OF (i, kBlockWidth) brightness += own[row * stride + i];
  }
  brightness /= kBlock * (int)kBlockWidth;
  const int sideways = curvature(own, stride, 1, 1);
  const int upright = curvature(own, stride, stride, stride);
  // Borders and clipped highlights have lost the noise that the rest of the picture has.
  if (!surveying.is_chroma && (brightness < 19 || brightness > 250)) return;
  if (!surveying.is_chroma && sideways + upright == 0) return;

  const int diagonal = curvature(own, stride, 1, stride);
  const struct Residual next = better_side(BYTES(residuals), surveying, image, 0, x, y);
  // Two apart, deinterlaced pictures share less of their noise.
  const struct Residual second = better_side(BYTES(residuals), surveying, image, 1, x, y);
  const struct Residual fourth = better_side(BYTES(residuals), surveying, image, 2, x, y);
  const int fine = sideways_sad(second.block, planes.stride, 1);
  const int vertical = block_sad(second.block, planes.stride, kBlock - 1, planes.stride);
  const int bins[kStatistics] = {
      size_bin(next.size), size_bin(second.size), size_bin(fourth.size), size_bin(fine),
      size_bin(vertical), size_bin(coarse_size(second.block, planes.stride)), size_bin(sideways),
      size_bin(upright), size_bin(diagonal), ratio_bin(second.size, upright),
      // Dot crawl and rainbows turn over from frame to frame, and the dots have one pitch.
      ratio_bin(second.size, fourth.size),
      ratio_bin(sideways_sad(second.block, planes.stride, 2),
                sideways_sad(second.block, planes.stride, 4)),
      // Blocking: on the codec's grid, against halfway between.
      ratio_bin(step_size(own, stride, kBlock, 1) + step_size(own + 8, stride, kBlock, 1),
                step_size(own + 4, stride, kBlock, 1) + step_size(own + 12, stride, kBlock, 1)),
      ratio_bin(step_size(own, 1, kBlockWidth, stride),
                step_size(own + 4 * stride, 1, kBlockWidth, stride)),
      ratio_bin(2 * step_size(second.block + 8, planes.stride, kBlock, 1),
                step_size(second.block + 4, planes.stride, kBlock, 1) +
                    step_size(second.block + 12, planes.stride, kBlock, 1)),
      next.lead};
  GLOBAL int* counts = (GLOBAL int*)BYTES(histograms) + picture * surveying.stride;
  UNROLLED
  for (int i = 0; i < kStatistics; ++i)
    shared_add(counts + i * kBins + within(bins[i], 0, kBins - 1), 1);
  shared_add(
      counts + (kStatistics + brightness / 64) * kBins + within(size_bin(vertical), 0, kBins - 1),
      1);
}
