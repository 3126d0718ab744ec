// The work of votes.cl, with a block in each lane. cpu_kernels.cc includes this once for each of
// Highway's instruction sets, inside that set's namespace.

using BlockTag = hn::CappedTag<int32_t, HWY_HAVE_SCALABLE ? 4 : 16>;
using BlockPairTag = hn::Repartition<int16_t, BlockTag>;
using Blocks = hn::Vec<BlockTag>;
using BlockPairs = hn::Vec<BlockPairTag>;

constexpr int kBlockLanes = hn::MaxLanes(BlockTag());
constexpr int kColumnsOfCells = kCellsAcross * kBlockLanes;

// What is measured for each column of two cells, to be summed along the block.
enum Term {
  kDifferenceTerm = 0,  // for each pair of fields
  kNoiseTerm = 6,       // for each field
  kLevelTerm = 8,       // for each field, with the lower cell in the high half
  kDetailTerm = 10,
  kZigzagTerm = 11,  // a byte for each weave
  kTerms = 12
};

// Gathers the terms of blocks that follow one another, and has a vector of them vote at once.
class Ballot {
 public:
  Ballot(const BlockNetwork& network, const Measuring& size, int frame, int* ring, int first_block)
      : network_(network), blocks_(size.blocks_across * size.blocks_down), first_(first_block) {
    for (int back = 0; back <= kSpan; ++back)
      slots_[back] = ring + slot_start(size, frame, back) / 2;
  }

  // Where the terms of the next blocks go.
  HWY_INLINE int* room_for(int blocks) {
    if (waiting_ + blocks > kBlockLanes) vote();
    waiting_ += blocks;
    return terms_ + (waiting_ - blocks) * kCellsAcross;
  }

  // A lane's sums have room for a row more.
  bool is_nearly_full() const { return rounds_ > 1 << (29 - kMaxVoteOctave); }

  // Gives the sums so far, and starts again.
  Evidence close() {
    if (waiting_ > 0) vote();
    Evidence total;
    for (int i = 0; i < kVotes; ++i)
      total.votes[i] = std::accumulate(std::begin(sums_[i]), std::end(sums_[i]), 0L);
    const auto sum_of_lanes = [&](int sum) HWY_ATTR {
      return hn::GetLane(hn::SumOfLanes(BlockTag(), hn::Load(BlockTag(), sums_[sum])));
    };
    for (int i = 0; i < kSummedFeatures; ++i) total.features[i] = sum_of_lanes(kVotes + i);
    for (int i = 0; i < kSigns; ++i) total.signs[i] = sum_of_lanes(kSums - int{kSigns} + i);
    std::memset(sums_, 0, sizeof sums_);
    rounds_ = 0;
    return total;
  }

 private:
  // A field's levels in a block's left and right halves, each as the upper and the lower.
  struct Quarters {
    BlockPairs left;
    BlockPairs right;

    HWY_INLINE Quarters operator+(Quarters other) const {
      return {left + other.left, right + other.right};
    }
    HWY_INLINE Quarters operator-(Quarters other) const {
      return {left - other.left, right - other.right};
    }
  };

  // Each lane gets the sum of so many neighbouring terms.
  template <int kCount>
  static HWY_INLINE Blocks add_terms(const int* terms) {
    if constexpr (kCount == 1) {
      return hn::Load(BlockTag(), terms);
    } else {
      const Blocks first = add_terms<kCount / 2>(terms);
      const Blocks second = add_terms<kCount / 2>(terms + kCount / 2 * kBlockLanes);
      return hn::ConcatEven(BlockTag(), second, first) + hn::ConcatOdd(BlockTag(), second, first);
    }
  }

  HWY_INLINE Blocks sum_of(int term) const {
    return add_terms<kCellsAcross>(terms_ + term * kColumnsOfCells);
  }

  // A float's exponent and first three bits.
  static HWY_INLINE Blocks eighths_of_octaves(Blocks value) {
    const BlockTag tag;
    const Blocks number = hn::Min(value + hn::Set(tag, 1), hn::Set(tag, kMaxEnergy));
    const Blocks bits = hn::BitCast(tag, hn::ConvertTo(hn::RebindToFloat<BlockTag>(), number));
    return hn::ShiftRight<20>(bits) - hn::Set(tag, 8 * 127);
  }

  static HWY_INLINE Blocks squares(BlockPairs pairs) {
    return add_pair_products(hn::Zero(BlockTag()), pairs, pairs);
  }

  static HWY_INLINE Blocks energy_of(Quarters values) {
    return eighths_of_octaves(hn::ShiftRight<2>(squares(values.left)) +
                              hn::ShiftRight<2>(squares(values.right)));
  }

  HWY_INLINE void keep_quarters(int count) {
    const BlockTag tag;
    UNROLLED for (int field = 0; field < 2; ++field) {
      const int* terms = terms_ + (kLevelTerm + field) * kColumnsOfCells;
      const Blocks first = add_terms<kCellsAcross / 2>(terms);
      const Blocks second = add_terms<kCellsAcross / 2>(terms + kColumnsOfCells / 2);
      UNROLLED for (int half = 0; half < 2; ++half) {
        const Blocks sums =
            half == 0 ? hn::ConcatEven(tag, second, first) : hn::ConcatOdd(tag, second, first);
        int* own = own_[2 * field + half];
        hn::Store(hn::BitCast(tag, hn::ShiftRight<2>(hn::BitCast(BlockPairTag(), sums))), tag, own);
        int* kept = slots_[0] + (2 * field + half) * blocks_ + first_;
        // The next blocks may be another thread's.
        count == kBlockLanes ? std::copy_n(own, kBlockLanes, kept) : std::copy_n(own, count, kept);
      }
    }
  }

  HWY_INLINE Quarters quarters_of(int back, int field) const {
    const auto load = [&](int plane) HWY_ATTR {
      const int* from =
          slots_[back] == slots_[0] ? own_[plane] : slots_[back] + plane * blocks_ + first_;
      return hn::BitCast(BlockPairTag(), hn::LoadU(BlockTag(), from));
    };
    return {load(2 * field), load(2 * field + 1)};
  }

  // Of a pair of fields in the frame so far back and the one before it.
  HWY_INLINE Quarters step_of(int pair, int back) const {
    const auto field = [&](int index)
                           HWY_ATTR { return quarters_of(back + 1 - index / 2, index % 2); };
    return field(later_field(pair)) - field(earlier_field(pair));
  }

  HWY_INLINE void describe(Blocks (&features)[kBlockFeatures]) const {
    const BlockTag tag;
    const auto mean_of = [&](int term) HWY_ATTR {
      return eighths_of_octaves(hn::ShiftRight<4>(sum_of(term)));
    };
    const Quarters now = quarters_of(0, 0) + quarters_of(0, 1);
    const Quarters change = now - quarters_of(kSpan, 0) - quarters_of(kSpan, 1);
    UNROLLED for (int pair = 0; pair < kFieldPairs; ++pair) {
      const Quarters step = step_of(pair, 0);
      features[kDifference + pair] = mean_of(kDifferenceTerm + pair);
      features[kCoarseDifference + pair] = energy_of(step);
      if (pair >= kTopMotion) {
        const Blocks mean = hn::ShiftRight<2>(
            add_pair_products(hn::Zero(tag), step.left + step.right, hn::Set(BlockPairTag(), 1)));
        features[kBrightening + pair - kTopMotion] = eighths_of_octaves(mean * mean);
        features[kNoise + pair - kTopMotion] = mean_of(kNoiseTerm + pair - kTopMotion);
      }
      if (pair < kWeaveNow) continue;
      const Quarters past = step_of(pair, kLag);
      const BlockPairs gain = hn::Set(BlockPairTag(), kProjectionGain);
      const Quarters along{past.left * gain, past.right * gain};
      const Blocks lead = energy_of(change + along) - energy_of(change - along);
      features[kProjection + pair - kWeaveNow] =
          within(lead, -kMaxProjection, kMaxProjection) + hn::Set(tag, kNoProjection);
    }
    features[kSpanChange] = energy_of(change);
    const Blocks zigzags = sum_of(kZigzagTerm);
    UNROLLED for (int i = 0; i < kWeaves; ++i) features[kZigzags + i] =
        eighths_of_octaves(hn::ShiftRightSame(zigzags, 8 * i) & hn::Set(tag, 0xFF));
    features[kFineDetail] = mean_of(kDetailTerm);
    // Along both diagonals.
    const Blocks right = hn::BitCast(tag, now.right);
    const Blocks crossed = hn::ShiftLeft<16>(right) | hn::ShiftRight<16>(right);
    features[kCoarseDetail] = eighths_of_octaves(
        hn::ShiftRight<2>(squares(now.left - hn::BitCast(BlockPairTag(), crossed))));
  }

  template <int kInputs>
  static HWY_INLINE Blocks weigh(const BlockPairs (&inputs)[kInputs / 2],
                                 const short (&weights)[kInputs], int bias) {
    const BlockTag tag;
    Blocks sum = hn::Set(tag, bias);
    UNROLLED for (int i = 0; i < kInputs / 2; ++i) {
      int pair = 0;
      std::memcpy(&pair, &weights[2 * i], sizeof pair);
      sum = add_pair_products(sum, inputs[i], hn::BitCast(BlockPairTag(), hn::Set(tag, pair)));
    }
    return sum;
  }

  static HWY_INLINE Blocks within(Blocks values, int low, int high) {
    return hn::Min(hn::Max(values, hn::Set(BlockTag(), low)), hn::Set(BlockTag(), high));
  }

  static HWY_INLINE BlockPairs paired(Blocks first, Blocks second) {
    return hn::BitCast(BlockPairTag(), first | hn::ShiftLeft<16>(second));
  }

  HWY_NOINLINE void vote() {
    const BlockTag tag;
    const auto is_block = hn::FirstN(tag, waiting_);
    const auto add = [&](int sum, Blocks values) HWY_ATTR {
      hn::Store(hn::Load(tag, sums_[sum]) + hn::IfThenElseZero(is_block, values), tag, sums_[sum]);
    };
    keep_quarters(waiting_);
    Blocks features[kBlockFeatures];
    describe(features);
    first_ += std::exchange(waiting_, 0);
    ++rounds_;
    UNROLLED for (int i = 0; i < kSummedFeatures; ++i) add(kVotes + i, features[i]);

    // The compiler makes vectors of this loop.
    HWY_ALIGN int values[kBlockFeatures * kBlockLanes];
    HWY_ALIGN int signs[kSigns * kBlockLanes];
    UNROLLED for (int i = 0; i < kBlockFeatures; ++i)
        hn::Store(features[i], tag, values + i * kBlockLanes);
    _Pragma("GCC unroll 1") for (int lane = 0; lane < kBlockLanes; ++lane)
        find_signs(values + lane, signs + lane, kBlockLanes);
    UNROLLED for (int i = 0; i < kSigns; ++i)
        add(kSums - int{kSigns} + i, hn::Load(tag, signs + i * kBlockLanes));

    BlockPairs inputs[kBlockFeatures / 2];
    UNROLLED for (int i = 0; i < kBlockFeatures; i += 2) inputs[i / 2] =
        paired(features[i], features[i + 1]);
    const auto unit = [&](int i) HWY_ATTR {
      const Blocks sum = weigh(inputs, network_.hidden_weights[i], network_.hidden_biases[i]);
      return within(hn::ShiftRight<kHiddenShift>(sum), 0, kMaxHidden);
    };
    BlockPairs hidden[kHiddenUnits / 2];
    for (int i = 0; i < kHiddenUnits; i += 2) hidden[i / 2] = paired(unit(i), unit(i + 1));
    for (int i = 0; i < kVotes; ++i) {
      const Blocks sum = weigh(hidden, network_.vote_weights[i], network_.vote_biases[i]);
      const Blocks octaves =
          within(hn::ShiftRight<kVoteShift>(sum), 64 * kMinVoteOctave, 64 * kMaxVoteOctave);
      // As a float's exponent and first six bits.
      const Blocks bits = hn::ShiftLeft<17>(octaves + hn::Set(tag, 64 * 127));
      add(i, hn::ConvertTo(tag, hn::BitCast(hn::RebindToFloat<BlockTag>(), bits)));
    }
  }

  const BlockNetwork& network_;
  int blocks_;
  int first_;  // of those that wait
  int waiting_ = 0;
  int rounds_ = 0;
  // By how many frames back. Each has four planes of blocks, as `own_` has.
  std::array<int*, kSpan + 1> slots_{};
  HWY_ALIGN int own_[4][kBlockLanes]{};
  HWY_ALIGN int terms_[kTerms * kColumnsOfCells]{};
  HWY_ALIGN int sums_[kSums][kBlockLanes]{};
};
