// What goes into the networks, and what is made of their results. All of it is in units of the
// noise, so that one network serves every amount. Any change here needs new weights: see training/.

// An item of the first two kernels is a cell of 4x4 samples. A word holds one of its rows.
struct Cell {
  int image;
  int picture;
  int x;
  int y;
  GLOBAL const int* own;
  int own_stride;
};

FUNCTION struct Cell cell_of(GLOBAL const uchar* ring, const struct Batch batch,
                             const struct Planes planes, int x, int item) {
  const int image = item / (planes.rows / 4);
  const int picture = image / planes.count;
  const int y = item % (planes.rows / 4);
  GLOBAL const uchar* own = ring +
                            plane_start(planes, slot_of(batch, picture), image % planes.count) +
                            index_of(planes.padded, 4 * x, 4 * y);
  const struct Cell cell = {image, picture, x, y, (GLOBAL const int*)own, planes.padded.stride / 4};
  return cell;
}

FUNCTION Words own_words(const struct Cell cell, int across, int down) {
  return load_words(cell.own + down * cell.own_stride + across);
}

FUNCTION Words residual_words(GLOBAL const uchar* residuals, const struct Planes planes,
                              const struct Cell cell, int neighbour, int down) {
  return load_words((GLOBAL const int*)(residuals + residual_index(planes, cell.image, neighbour,
                                                                   4 * cell.x, 4 * cell.y + down)));
}

FUNCTION Words add_bytes(Words sums, Words bytes) {
  return add_products(sums, bytes, words_of(0x01010101));
}

// Goes straight from the middle of each quarter of the range of brightness to the next.
FUNCTION Words by_brightness(const struct Cell cell, const short* knots) {
  Words sum = words_of(0);
  UNROLLED
  for (int y = 0; y < 4; ++y) sum = add_bytes(sum, own_words(cell, 0, y));
  Words value = words_of(knots[0] * 1024 + 512);
  UNROLLED
  for (int i = 1; i < kBrightnesses; ++i)
    value = value +
            clamped(sum + words_of(512 - 1024 * i), 0, 1024) * words_of(knots[i] - knots[i - 1]);
  return shifted_down(value, 10);
}

// value * gain, with so many bits fewer.
FUNCTION Words gained(Words value, Words gain, int bits) {
  return shifted_down(value * gain + words_of(1 << (kGainBits + bits - 1)), kGainBits + bits);
}

FUNCTION Words signed_byte(Words value, Words gain, int bits) {
  return gained(value, gain, bits) + words_of(128);
}

KERNEL describe_cells(INPUT(ring), INPUT(residuals), OUTPUT(features),
                      const struct Merging merging) {
  const struct Cell cell =
      cell_of(BYTES(ring), merging.batch, merging.planes, item_column(), item_row());
  if (cell.x >= merging.coarse.columns || cell.picture >= merging.batch.count) return;
  const struct Dose dose = merging.doses[cell.picture];
  const Words gain = by_brightness(cell, dose.gains);
  Words across = words_of(0);
  Words down = words_of(0);
  UNROLLED
  for (int y = 0; y < 4; ++y) {
    const Words row = own_words(cell, 0, y);
    across =
        add_distances(across, row & words_of(0xFFFFFF), shifted_down(row, 8) & words_of(0xFFFFFF));
    if (y > 0) down = add_distances(down, row, own_words(cell, 0, y - 1));
  }
  Words words[kCoarseWords];
  // The last two say where the cell lies in a codec's block.
  words[0] =
      pack_word(gained(across, gain, 0), gained(down, gain, 0),
                shifted_up(lane_columns(cell.x) & words_of(1), 6), words_of(cell.y % 2 * 64));
  words[1] = pack_word(gained(across, gain, 3), gained(down, gain, 3), words_of(dose.noise),
                       words_of(dose.blocking));
  UNROLLED
  for (int pair = 0; pair < kNeighbours / 2; ++pair) {
    Words means[2];
    Words sizes[2];
    UNROLLED
    for (int side = 0; side < 2; ++side) {
      Words sum = words_of(-16 * 128);
      Words size = words_of(0);
      UNROLLED
      for (int y = 0; y < 4; ++y) {
        const Words row =
            residual_words(BYTES(residuals), merging.planes, cell, 2 * pair + side, y);
        sum = add_bytes(sum, row);
        size = add_distances(size, row, words_of((int)0x80808080U));
      }
      means[side] = signed_byte(sum, gain, 0);
      sizes[side] = is_absent(merging.batch, cell.picture, 2 * pair + side) ? words_of(255)
                                                                            : gained(size, gain, 0);
    }
    words[2 + pair] = pack_word(means[0], sizes[0], means[1], sizes[1]);
  }
  GLOBAL int* to = (GLOBAL int*)BYTES(features) +
                   cell_index(merging.coarse, cell.image * kCoarseWords, cell.x, cell.y);
  UNROLLED
  for (int i = 0; i < kCoarseWords; ++i)
    store_words(to + (long)i * merging.coarse.size,
                only_before(words[i], cell.x, merging.coarse.columns));
}

// Two mixes of the residuals through their gates, for two rows of a cell, in 256ths of a step.
// `gates` has a word for each pair of neighbours: both for the first mix, then for the second.
FUNCTION void mix_rows(Words* mixes, GLOBAL const uchar* residuals, GLOBAL const int* gates,
                       int gate_step, const struct Planes planes, const struct Cell cell, int top) {
  Words offsets[2] = {words_of(0), words_of(0)};
  UNROLLED
  for (int i = 0; i < 16; ++i) mixes[i] = words_of(0);
  for (int pair = 0; pair < kNeighbours / 2; ++pair) {
    const Words four = load_words(gates + (long)pair * gate_step) ^ words_of((int)0x80808080U);
    const Words low = four & words_of(0xFFFF);
    const Words high = shifted_down(four, 16) & words_of(0xFFFF);
    offsets[0] = add_products(offsets[0], words_of(0x8080), low);
    offsets[1] = add_products(offsets[1], words_of(0x8080), high);
    UNROLLED
    for (int side = 0; side < 2; ++side) {
      UNROLLED
      for (int i = 0; i < 16; ++i) {
        const Words row = residual_words(residuals, planes, cell, 2 * pair + side, top + i / 4 % 2);
        mixes[i] =
            add_products(mixes[i], row, shifted_up(byte_in(four, i / 8 * 2 + side), i % 4 * 8));
      }
    }
  }
  UNROLLED
  for (int i = 0; i < 16; ++i) mixes[i] = mixes[i] - offsets[i / 8];
}

// Of the 2x2 samples from that column and row of a cell on.
FUNCTION Words square_sum(const struct Cell cell, int left, int top) {
  const Words weights = words_of(0x0101 << (left % 4 * 8));
  return add_products(add_products(words_of(0), own_words(cell, left / 4, top), weights),
                      own_words(cell, left / 4, top + 1), weights);
}

// The kFineWords of a cell of 2x2. The first is the first mix, which is also a correction.
FUNCTION void describe_square(Words* words, const Words* mixes, const struct Cell cell, Words gain,
                              int left, int top) {
  UNROLLED
  for (int mix = 0; mix < 2; ++mix) {
    const Words* at = mixes + 8 * mix + left;
    words[mix] = pack_word(signed_byte(at[0], gain, 4), signed_byte(at[1], gain, 4),
                           signed_byte(at[4], gain, 4), signed_byte(at[5], gain, 4));
  }
  Words merged[4];
  UNROLLED
  for (int i = 0; i < 4; ++i)
    merged[i] = shifted_up(byte_in(own_words(cell, 0, top + i / 2), left + i % 2), 8) +
                mixes[i / 2 * 4 + left + i % 2];
  const Words across = merged[0] - merged[1] + merged[2] - merged[3];
  const Words down = merged[0] + merged[1] - merged[2] - merged[3];
  const Words diagonal = merged[0] - merged[1] - merged[2] + merged[3];
  const Words sum = square_sum(cell, left, top);
  const Words rightward = shifted_up(square_sum(cell, left + 2, top) - sum, 2);
  const Words downward = shifted_up(square_sum(cell, left, top + 2) - sum, 2);
  // Some come twice, the second time small enough for strong edges to fit.
  words[2] = pack_word(signed_byte(across, gain, 5), signed_byte(down, gain, 5),
                       signed_byte(diagonal, gain, 5), signed_byte(down, gain, 8));
  words[3] = pack_word(signed_byte(rightward, gain, 0), signed_byte(downward, gain, 0),
                       signed_byte(rightward, gain, 3), signed_byte(downward, gain, 3));
}

KERNEL merge_neighbours(INPUT(ring), INPUT(residuals), INPUT(gates), OUTPUT(features),
                        const struct Merging merging) {
  const struct Cell cell =
      cell_of(BYTES(ring), merging.batch, merging.planes, item_column(), item_row());
  const struct Grid coarse = merging.coarse;
  if (cell.x >= coarse.columns || cell.picture >= merging.batch.count) return;
  const struct Dose dose = merging.doses[cell.picture];
  const Words gain = by_brightness(cell, dose.gains);
  const Words scale = by_brightness(cell, dose.scales);
  for (int top = 0; top < 4; top += 2) {
    Words mixes[16];
    mix_rows(mixes, BYTES(residuals),
             (GLOBAL const int*)BYTES(gates) +
                 cell_index(coarse, cell.image * kGateWords, cell.x, cell.y),
             coarse.size, merging.planes, cell, top);
    Words left[kFineWords + 1];
    Words right[kFineWords + 1];
    describe_square(left, mixes, cell, gain, 0, top);
    describe_square(right, mixes, cell, gain, 2, top);
    left[kFineWords] = scale;
    right[kFineWords] = scale;
    GLOBAL int* to =
        (GLOBAL int*)BYTES(features) +
        cell_index(merging.fine, cell.image * (kFineWords + 1), 2 * cell.x, 2 * cell.y + top / 2);
    UNROLLED
    for (int i = 0; i <= kFineWords; ++i)
      store_pairs(to + (long)i * merging.fine.size, only_before(left[i], cell.x, coarse.columns),
                  only_before(right[i], cell.x, coarse.columns));
  }
}

#define CORRECT_ROW(name, Sample)                                                          \
  FUNCTION void name(GLOBAL const Sample* from, GLOBAL Sample* to, const int* corrections, \
                     int count, int bit_depth) {                                           \
    Sample row[2 * kMaxWordLanes];                                                         \
    EACH_OF (i, count) {                                                                   \
      const int step = (corrections[i] * (1 << (bit_depth - 8)) + 256) >> 9;               \
      row[i] = (Sample)within(from[i] + step, 0, (1 << bit_depth) - 1);                    \
    }                                                                                      \
    EACH_OF (i, count) to[i] = row[i];                                                     \
  }

CORRECT_ROW(correct_bytes, uchar)
CORRECT_ROW(correct_words, ushort)

// Adds the first mix and the network's result to one picture. An item is two samples of a row.
KERNEL correct_picture(INPUT(frame), INPUT(features), INPUT(results), OUTPUT(corrected),
                       const struct Finishing finishing) {
  const struct Framing framing = finishing.framing;
  const struct PaddedPlane padded = framing.planes.padded;
  const int x = item_column();
  const int y = item_row() % padded.height;
  const int plane = item_row() / padded.height;
  if (2 * x >= padded.width || plane >= framing.planes.count ||
      frame_row(framing, y) >= framing.frame_rows)
    return;
  GLOBAL const int* cells = (GLOBAL const int*)BYTES(features) +
                            cell_index(finishing.fine, plane * (kFineWords + 1), x, y / 2);
  const Words mix = load_words(cells);
  const Words scale = load_words(cells + (long)kFineWords * finishing.fine.size);
  const Words result =
      load_words((GLOBAL const int*)BYTES(results) + cell_index(finishing.fine, plane, x, y / 2));
  Words pair[2];
  UNROLLED
  for (int i = 0; i < 2; ++i) {
    // The mix is in 16ths of the noise, and the result in 32nds.
    const int index = y % 2 * 2 + i;
    pair[i] =
        (shifted_up(byte_in(mix, index), 1) + byte_in(result, index) - words_of(3 * 128)) * scale;
  }
  int corrections[2 * kMaxWordLanes];
  spill_pairs(corrections, pair[0], pair[1]);
  const long at = (long)(plane * framing.frame_rows + frame_row(framing, y)) * padded.width + 2 * x;
  const int count = within(padded.width - 2 * x, 1, 2 * word_lanes());
  if (framing.bit_depth > 8) {
    correct_words((GLOBAL const ushort*)BYTES(frame) + at, (GLOBAL ushort*)BYTES(corrected) + at,
                  corrections, count, framing.bit_depth);
  } else if (count == 2 * word_lanes()) {  // the usual case gets a loop of known length
    correct_bytes(BYTES(frame) + at, BYTES(corrected) + at, corrections, 2 * word_lanes(), 8);
  } else {
    correct_bytes(BYTES(frame) + at, BYTES(corrected) + at, corrections, count, 8);
  }
}
