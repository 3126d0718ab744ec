// Each block's features from its cells, and its votes from those, for GPUs.

// Straight between powers of two.
FUNCTION int eighths_of_octaves(int value) {
  const int number = at_most(value + 1, kMaxEnergy);
  const int octaves = bit_length(number) - 1;
  return 8 * octaves + ((8 * number) >> octaves) - 8;
}

FUNCTION int squared(int value) { return value * value; }

// A field's levels in a block: upper left, upper right, lower left and lower right.
struct Quarters {
  int at[4];
};

FUNCTION struct Quarters quarters_of(GLOBAL const short* levels) {
  struct Quarters quarters;
  UNROLLED for (int i = 0; i < 4; ++i) {
    GLOBAL const uint* pairs = (GLOBAL const uint*)levels + 2 * i;
    const uint sums = pairs[0] + pairs[1];
    quarters.at[i] = (int)((sums & 0xFFFF) + (sums >> 16)) >> 2;
  }
  return quarters;
}

FUNCTION struct Quarters joined(struct Quarters a, int weight, struct Quarters b) {
  UNROLLED for (int i = 0; i < 4; ++i) a.at[i] += weight * b.at[i];
  return a;
}

FUNCTION int energy_of(struct Quarters values) {
  return eighths_of_octaves(((squared(values.at[0]) + squared(values.at[2])) >> 2) +
                            ((squared(values.at[1]) + squared(values.at[3])) >> 2));
}

FUNCTION void describe_cells(GLOBAL const short* cells, int* features) {
  int sums[kBlockFeatures];
  UNROLLED for (int i = 0; i < kBlockFeatures; ++i) sums[i] = 0;
  UNROLLED_BUT_IN_OPENCL for (int i = 0; i < kCellsInBlock; ++i) {
    GLOBAL const short* cell = cells + i;
    UNROLLED for (int pair = 0; pair < kFieldPairs; ++pair) {
      sums[kDifference + pair] += squared(cell[later_field(pair) * kCellsInBlock] -
                                          cell[earlier_field(pair) * kCellsInBlock]);
    }
    sums[kNoise] += squared(cell[kTopDetailChange]);
    sums[kNoise + 1] += squared(cell[kBottomDetailChange]);
    sums[kFineDetail] += squared(cell[kDetail]);
    UNROLLED for (int weave = 0; weave < kWeaves; ++weave) sums[kZigzags + weave] +=
        (cell[kTeeth] >> (4 * weave)) & 15;
  }
  UNROLLED for (int i = 0; i < kBlockFeatures; ++i) {
    if (i < kCoarseDifference || i == kNoise || i == kNoise + 1 || i == kFineDetail)
      features[i] = eighths_of_octaves(sums[i] >> 4);
    if (i >= kZigzags && i < kFineDetail) features[i] = eighths_of_octaves(sums[i]);
  }
}

// `block` is in the ring's first slot.
FUNCTION void describe_quarters(GLOBAL const short* block, const struct Measuring size, int frame,
                                int* features) {
  struct Quarters fields[4];
  struct Quarters past[4];
  UNROLLED for (int i = 0; i < 4; ++i) {
    fields[i] = quarters_of(block + slot_start(size, frame, 0) + i * kCellsInBlock);
    past[i] = quarters_of(block + slot_start(size, frame, kLag) + i * kCellsInBlock);
  }
  GLOBAL const short* oldest = block + slot_start(size, frame, kSpan);
  const struct Quarters now = joined(fields[2], 1, fields[3]);
  const struct Quarters change =
      joined(now, -1, joined(quarters_of(oldest + kTopNow), 1, quarters_of(oldest + kBottomNow)));
  UNROLLED for (int pair = 0; pair < kFieldPairs; ++pair) {
    const struct Quarters step = joined(fields[later_field(pair)], -1, fields[earlier_field(pair)]);
    features[kCoarseDifference + pair] = energy_of(step);
    if (pair >= kTopMotion) {
      const int mean = (step.at[0] + step.at[1] + step.at[2] + step.at[3]) >> 2;
      features[kBrightening + pair - kTopMotion] = eighths_of_octaves(squared(mean));
    }
    if (pair < kWeaveNow) continue;
    const struct Quarters along = joined(past[later_field(pair)], -1, past[earlier_field(pair)]);
    const int lead = energy_of(joined(change, kProjectionGain, along)) -
                     energy_of(joined(change, -kProjectionGain, along));
    features[kProjection + pair - kWeaveNow] =
        kNoProjection + within(lead, -kMaxProjection, kMaxProjection);
  }
  features[kSpanChange] = energy_of(change);
  features[kCoarseDetail] =
      eighths_of_octaves((squared(now.at[0] - now.at[3]) + squared(now.at[2] - now.at[1])) >> 2);
}

// Not every device can add 64 bits at once.
FUNCTION void add_votes(GLOBAL long* total, int votes) {
  GLOBAL int* halves = (GLOBAL int*)total;
  if ((uint)shared_add(halves, votes) + (uint)votes < (uint)votes) shared_add(halves + 1, 1);
}

// An item is a block, and a row of them a picture.
KERNEL count_block_votes(INPUT(cells), INPUT(weights), OUTPUT(evidence),
                         const struct Measuring size) {
  // An odd width keeps both passes from meeting in one bank.
  SHARED int table[kSums][kBlocksInGroup + 1];
  GLOBAL const struct BlockNetwork* network = (GLOBAL const struct BlockNetwork*)BYTES(weights);
  const int blocks = size.blocks_across * size.blocks_down;
  const int place = item_column() % kBlocksInGroup;
  const int is_block = item_column() < blocks;
  int features[kBlockFeatures];
  GLOBAL const short* block =
      (GLOBAL const short*)BYTES(cells) + at_most(item_column(), blocks - 1) * kBlockValues;
  describe_cells(block + slot_start(size, item_row(), 0), features);
  describe_quarters(block, size, item_row(), features);
  UNROLLED for (int i = 0; i < kSummedFeatures; ++i) table[kVotes + i][place] =
      is_block * features[i];

  int signs[kSigns];
  find_signs(features, signs, 1);
  UNROLLED for (int i = 0; i < kSigns; ++i) table[kSums - kSigns + i][place] = is_block * signs[i];

  int votes[kVotes];
  UNROLLED for (int i = 0; i < kVotes; ++i) votes[i] = network->vote_biases[i];
  UNROLLED_BUT_IN_OPENCL for (int unit = 0; unit < kHiddenUnits; ++unit) {
    int sum = network->hidden_biases[unit];
    UNROLLED for (int i = 0; i < kBlockFeatures; ++i) sum +=
        network->hidden_weights[unit][i] * features[i];
    const int hidden = within(sum >> kHiddenShift, 0, kMaxHidden);
    UNROLLED for (int i = 0; i < kVotes; ++i) votes[i] += network->vote_weights[i][unit] * hidden;
  }
  UNROLLED for (int i = 0; i < kVotes; ++i) {
    const int octaves = within(votes[i] >> kVoteShift, 64 * kMinVoteOctave, 64 * kMaxVoteOctave);
    table[i][place] = is_block * ((64 + (octaves & 63)) << (octaves >> 6) >> 6);
  }
  wait_for_group();

  GLOBAL struct Evidence* total = (GLOBAL struct Evidence*)BYTES(evidence) + item_row();
  for (int row = place; row < kSums; row += kBlocksInGroup) {
    int sum = 0;
    UNROLLED_BUT_IN_OPENCL for (int i = 0; i < kBlocksInGroup; ++i) sum += table[row][i];
    if (row < kVotes) {
      add_votes(&total->votes[row], sum);
    } else if (row < kSums - kSigns) {
      shared_add(&total->features[row - kVotes], sum);
    } else {
      shared_add(&total->signs[row - (kSums - kSigns)], sum);
    }
  }
}
