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

// Adds up an expression of `at` over rows of a block, and its columns from `first` to `end`.
#define SUM_OVER_BLOCK(rows, first, end, expression)                               \
  short columns[kBlockWidth];                                                      \
  for (int x = 0; x < kBlockWidth; x += lanes()) {                                 \
    Lanes column = splat(0);                                                       \
    GLOBAL const uchar* at = block + x;                                            \
    for (int y = 0; y < (rows); ++y, at += stride) column = column + (expression); \
    spill_lanes(columns + x, column);                                              \
  }                                                                                \
  int sum = 0;                                                                     \
  EACH_OF (x, (end) - (first)) sum += columns[(first) + x];                        \
  return sum

FUNCTION int block_sum(GLOBAL const uchar* block, int stride) {
  SUM_OVER_BLOCK(kBlock, 0, kBlockWidth, load_bytes(at));
}

FUNCTION int residual_size(GLOBAL const uchar* block, int stride) {
  SUM_OVER_BLOCK(kBlock, 0, kBlockWidth, magnitude(load_bytes(at) - splat(128)));
}

// These two stay inside the block, as the residuals round it have other vectors.
FUNCTION int upright_sad(GLOBAL const uchar* block, int stride) {
  SUM_OVER_BLOCK(kBlock - 1, 0, kBlockWidth, magnitude(load_bytes(at) - load_bytes(at + stride)));
}

FUNCTION int sideways_sad(GLOBAL const uchar* block, int stride, int apart) {
  SUM_OVER_BLOCK(kBlock, 4, 12, times(magnitude(load_bytes(at) - load_bytes(at + apart)), 2));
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
  SUM_OVER_BLOCK(kBlock, 0, kBlockWidth,
                 magnitude(load_bytes(at) - load_bytes(at + first) - load_bytes(at - second) +
                           load_bytes(at + first - second)));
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

// Passes the pitch of either subcarrier, about the sample two on.
FUNCTION Lanes subcarrier_at(GLOBAL const uchar* at) {
  return times(load_bytes(at + 2), 2) - load_bytes(at) - load_bytes(at + 4);
}

FUNCTION int subcarrier_size(GLOBAL const uchar* block, int stride) {
  SUM_OVER_BLOCK(kBlock, 0, kBlockWidth - 4, magnitude(subcarrier_at(at)));
}

// Positive only if the rows are close to the opposite of those so many bytes on.
FUNCTION int opposition(GLOBAL const uchar* block, int stride, int apart) {
  SUM_OVER_BLOCK(kBlock / 2, 0, kBlockWidth - 4,
                 magnitude(subcarrier_at(at) - subcarrier_at(at + apart)) -
                     times(magnitude(subcarrier_at(at) + subcarrier_at(at + apart)), 2));
}

// NTSC's dots turn over in two fields and are back in four, which motion does not do, and they turn
// over from line to line. PAL's take twice as long each way.
FUNCTION int crawl_size(GLOBAL const uchar* second, GLOBAL const uchar* fourth, int stride,
                        int line_rows) {
  const int still = subcarrier_size(second, stride) - 2 * subcarrier_size(fourth, stride);
  const int ntsc = opposition(second + stride, stride, line_rows * stride);
  const int pal = opposition(fourth, stride, 2 * line_rows * stride);
  const int moving = ntsc > pal ? ntsc : pal;
  return within(moving > still ? moving : still, 0, 1 << 15);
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
  const int image = item_row() / surveying.parts;
  const int part = item_row() % surveying.parts;
  const int number = item_column() * surveying.parts + part;
  const int picture = image / planes.count;
  if (number >= surveying.blocks || picture >= surveying.batch.count) return;
  const int across = planes.columns / kBlockWidth;
  const int block = number * (across * (planes.rows / kBlock)) / surveying.blocks;
  const int x = block % across * kBlockWidth;
  const int y = block / across * kBlock;
  const int stride = planes.padded.stride;
  GLOBAL const uchar* own =
      BYTES(ring) + plane_start(planes, slot_of(surveying.batch, picture), image % planes.count) +
      index_of(planes.padded, x, y);
  const int brightness = block_sum(own, stride) / (kBlock * (int)kBlockWidth);
  const int sideways = curvature(own, stride, 1, 1);
  const int upright = curvature(own, stride, stride, stride);
  // Added borders and clipped highlights lack the noise that the rest of the picture has.
  const int least_detail = brightness < 19 ? 4 * kBlock * kBlockWidth : 1;
  if (!surveying.is_chroma && (brightness > 250 || sideways + upright < least_detail)) return;

  const int diagonal = curvature(own, stride, 1, stride);
  const struct Residual next = better_side(BYTES(residuals), surveying, image, 0, x, y);
  // Two apart, deinterlaced pictures share less of their noise.
  const struct Residual second = better_side(BYTES(residuals), surveying, image, 1, x, y);
  const struct Residual fourth = better_side(BYTES(residuals), surveying, image, 2, x, y);
  const int fine = sideways_sad(second.block, planes.stride, 1);
  const int vertical = upright_sad(second.block, planes.stride);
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
  GLOBAL int* counts =
      (GLOBAL int*)BYTES(histograms) + (picture * surveying.parts + part) * surveying.stride;
  UNROLLED
  for (int i = 0; i < kStatistics; ++i)
    shared_add(counts + i * kBins + within(bins[i], 0, kBins - 1), 1);
  shared_add(
      counts + (kStatistics + brightness / 64) * kBins + within(size_bin(vertical), 0, kBins - 1),
      1);
  const int lacks_fourth =
      is_absent(surveying.batch, picture, 4) && is_absent(surveying.batch, picture, 5);
  if (surveying.is_chroma || lacks_fourth) return;
  shared_add(
      counts + kCrawlHistogram * kBins +
          size_bin(crawl_size(second.block, fourth.block, planes.stride, surveying.line_rows)),
      1);
}
