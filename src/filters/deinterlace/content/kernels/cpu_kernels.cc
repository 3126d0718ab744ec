// The work of rows.cl on vectors of neighbouring columns, and of votes.cl on vectors of blocks,
// once for each of Highway's instruction sets.

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "filters/deinterlace/content/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/deinterlace/content/kernels/cpu_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::deinterlace::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#define FUNCTION HWY_INLINE
#define UNROLLED _Pragma("GCC unroll 16")

#include "backend/cpu/pair_products.h"
#include "filters/deinterlace/content/kernels/places.cl"
#include "filters/deinterlace/content/kernels/signs.cl"

#undef FUNCTION

#include "filters/deinterlace/content/kernels/cpu_votes.h"

// The rows of one picture that a row of blocks reads, at 8 bits.
class Strip {
 public:
  Strip(const std::byte* picture, const Measuring& size) : picture_(picture), size_(size) {}

  void move_to(int top) {
    first_ = reinterpret_cast<const uint8_t*>(picture_) + top * size_.width;
    if (size_.extra_bits == 0) return;
    const int count =
        (kCellHeight + second_run(size_, top + kCellHeight) + kToothRows) * size_.width;
    narrowed_.resize(count);
    const uint16_t* from = reinterpret_cast<const uint16_t*>(picture_) + top * size_.width;
    uint8_t* HWY_RESTRICT to = narrowed_.data();
    const int extra_bits = size_.extra_bits;
    for (int i = 0; i < count; ++i) to[i] = std::min<uint16_t>(from[i] >> extra_bits, 255);
    first_ = to;
  }

  const uint8_t* first() const { return first_; }

 private:
  const std::byte* picture_;
  Measuring size_;
  std::vector<uint8_t> narrowed_;
  const uint8_t* first_ = nullptr;
};

// Measures the cells of as many neighbouring columns as a vector of that tag holds.
template <class SampleTag>
struct CellMeter {
  using PairTag = hn::Repartition<int16_t, SampleTag>;
  using CellTag = hn::Repartition<int32_t, SampleTag>;
  using Samples = hn::Vec<SampleTag>;
  using Pairs = hn::Vec<PairTag>;
  using Cells = hn::Vec<CellTag>;

  static HWY_INLINE Samples load_samples(const uint8_t* from) {
    return hn::LoadU(SampleTag(), from);
  }

  static HWY_INLINE Pairs add_neighbours(Samples samples, int16_t weight = 1) {
    return byte_pair_products(hn::BitCast(PairTag(), samples),
                              hn::Set(PairTag(), static_cast<int16_t>(weight * 0x101)));
  }

  static HWY_INLINE Cells add_neighbours(Pairs pairs) {
    return add_pair_products(hn::Zero(CellTag()), pairs, hn::Set(PairTag(), 1));
  }

  // Gives the level, and the detail in `detail`. `step` leads from a field's outermost row inwards.
  static HWY_INLINE Cells filter_field(const uint8_t* first, int step, Cells& detail) {
    const auto row = [=](int index, int16_t weight) HWY_ATTR {
      return add_neighbours(load_samples(first + index * step), weight);
    };
    detail = add_neighbours(row(0, 9) - row(1, 28) + row(2, 28) - row(3, 9));
    return hn::ShiftRight<4>(add_neighbours(row(0, 1) + row(1, 21) + row(2, 35) + row(3, 7)));
  }

  static HWY_INLINE void spread_of(const uint8_t* first, int step, Samples& low, Samples& high) {
    const Samples a = load_samples(first);
    const Samples b = load_samples(first + step);
    const Samples c = load_samples(first + 2 * step);
    low = hn::Min(a, hn::Min(b, c));
    high = hn::Max(a, hn::Max(b, c));
  }

  static HWY_INLINE Samples gap_between(Samples low, Samples high, Samples other_low,
                                        Samples other_high) {
    return hn::SaturatedSub(low, other_high) | hn::SaturatedSub(other_low, high);
  }

  // Adds to each column's counts: four bits for each of the frames' own weaves, and of those
  // across.
  static HWY_INLINE void count_teeth(const uint8_t* before, const uint8_t* now, int width,
                                     Samples& own, Samples& across) {
    Samples top_low, top_high, bottom_low, bottom_high;
    Samples new_top_low, new_top_high, new_bottom_low, new_bottom_high;
    spread_of(before, 2 * width, top_low, top_high);
    spread_of(before + width, 2 * width, bottom_low, bottom_high);
    spread_of(now, 2 * width, new_top_low, new_top_high);
    spread_of(now + width, 2 * width, new_bottom_low, new_bottom_high);
    const Samples gap_before = gap_between(top_low, top_high, bottom_low, bottom_high);
    const Samples gap_now = gap_between(new_top_low, new_top_high, new_bottom_low, new_bottom_high);
    const Samples gap_top_first = gap_between(bottom_low, bottom_high, new_top_low, new_top_high);
    const Samples gap_bottom_first =
        gap_between(top_low, top_high, new_bottom_low, new_bottom_high);
    const Samples depth = hn::Set(SampleTag(), kToothDepth);
    const auto is_within = [](Samples value, Samples limit)
                               HWY_ATTR { return hn::Eq(hn::Min(value, limit), value); };
    const Samples widest =
        hn::Max(hn::Max(gap_before, gap_now), hn::Max(gap_top_first, gap_bottom_first));
    if (hn::AllTrue(SampleTag(), is_within(widest, depth))) return;

    const Samples change =
        hn::Max(gap_between(top_low, top_high, new_top_low, new_top_high),
                gap_between(bottom_low, bottom_high, new_bottom_low, new_bottom_high));
    const Samples most = hn::IfThenElseZero(is_within(hn::Min(gap_before, gap_now), depth),
                                            hn::SaturatedAdd(change, change));
    const auto tooth = [&](Samples gap, uint8_t bit) HWY_ATTR {
      return hn::IfThenElseZero(hn::AndNot(is_within(gap, depth), is_within(gap, most)),
                                hn::Set(SampleTag(), bit));
    };
    own = own + tooth(gap_before, 1) + tooth(gap_now, 16);
    across = across + tooth(gap_top_first, 1) + tooth(gap_bottom_first, 16);
  }

  // What a row of cells holds. Each is 16 bits wide, apart from the teeth.
  struct Row {
    Cells levels[4];  // top and bottom before, then top and bottom now
    Cells changes[2];
    Cells detail;
  };

  static HWY_INLINE Row measure_row(const uint8_t* before, const uint8_t* now, int width) {
    Row row;
    row.detail = hn::Zero(CellTag());
    UNROLLED for (int parity = 0; parity < 2; ++parity) {
      const int first = parity * (kCellHeight - 1) * width;
      const int step = parity == 0 ? 2 * width : -2 * width;
      Cells detail_before, detail_now;
      row.levels[parity] = filter_field(before + first, step, detail_before);
      row.levels[2 + parity] = filter_field(now + first, step, detail_now);
      row.changes[parity] = hn::ShiftRight<4>(detail_now - detail_before);
      row.detail = row.detail + hn::Abs(detail_now);
    }
    row.detail = hn::ShiftRight<5>(row.detail);
    return row;
  }

  static HWY_INLINE Pairs paired(Cells upper, Cells lower) {
    return hn::OddEven(hn::BitCast(PairTag(), hn::ShiftLeft<16>(lower)),
                       hn::BitCast(PairTag(), upper));
  }

  static HWY_INLINE Cells squares(Pairs pairs) {
    return add_pair_products(hn::Zero(CellTag()), pairs, pairs);
  }

  static HWY_INLINE void measure_vector(const uint8_t* before, const uint8_t* now, int width,
                                        const std::array<int, 2>& later_runs, int* terms) {
    const auto store = [terms](int term, Cells values) HWY_ATTR {
      hn::StoreU(values, CellTag(), terms + term * kColumnsOfCells);
    };
    const int below = kCellHeight * width;
    const Row upper = measure_row(before, now, width);
    const Row lower = measure_row(before + below, now + below, width);
    Pairs levels[4];
    UNROLLED for (int i = 0; i < 4; ++i) levels[i] = paired(upper.levels[i], lower.levels[i]);
    UNROLLED for (int pair = 0; pair < kFieldPairs; ++pair) store(
        kDifferenceTerm + pair, squares(levels[later_field(pair)] - levels[earlier_field(pair)]));
    UNROLLED for (int i = 0; i < 2; ++i) {
      store(kNoiseTerm + i, squares(paired(upper.changes[i], lower.changes[i])));
      store(kLevelTerm + i, hn::BitCast(CellTag(), levels[2 + i]));
    }
    store(kDetailTerm, squares(paired(upper.detail, lower.detail)));

    Samples own = hn::Zero(SampleTag());
    Samples across = own;
    for (const int row : {0, later_runs[0], +kCellHeight, kCellHeight + later_runs[1]})
      count_teeth(before + row * width, now + row * width, width, own, across);
    // A byte for each weave.
    const auto count = [](Samples nibbles) HWY_ATTR {
      const Samples low = hn::Set(SampleTag(), 15);
      const Samples high =
          hn::BitCast(SampleTag(), hn::ShiftRight<4>(hn::BitCast(PairTag(), nibbles)));
      return add_neighbours(add_neighbours(nibbles & low) +
                            hn::ShiftLeft<8>(add_neighbours(high & low)));
    };
    store(kZigzagTerm, count(own) + hn::ShiftLeft<16>(count(across)));
  }

  // One block, or two that adjoin if a vector is so wide. `before` and `now` are its top row.
  static HWY_INLINE void measure_blocks(const uint8_t* before, const uint8_t* now,
                                        const Measuring& size, int top, int left, int* terms) {
    constexpr int kCacheLine = 64;
    const auto lanes = static_cast<int>(hn::Lanes(SampleTag()));
    const std::array later_runs{second_run(size, top), second_run(size, top + kCellHeight)};
    for (int x = left; x < left + kBlockWidth; x += lanes) {
      // A share of the next row of blocks, in order. The processor does not foresee reads that go
      // across so many short rows at once.
      const int ahead = (kBlockHeight + 2) * size.width + x * kBlockHeight;
      UNROLLED for (int line = 0; line < lanes * kBlockHeight; line += kCacheLine) {
        __builtin_prefetch(before + ahead + line, 0, 2);
        __builtin_prefetch(now + ahead + line, 0, 2);
      }
      measure_vector(before + x, now + x, size.width, later_runs, terms + (x - left) / kCellWidth);
    }
  }
};

// Of the row of blocks at `top`, to which the strips have moved.
HWY_INLINE void measure_along(const Strip& before, const Strip& now, const Measuring& size, int top,
                              Ballot& ballot) {
  using OneBlock = hn::CappedTag<uint8_t, kBlockWidth>;
  using TwoBlocks = hn::CappedTag<uint8_t, 2 * kBlockWidth>;
  constexpr bool kTakesTwo = !HWY_HAVE_SCALABLE && hn::MaxLanes(TwoBlocks()) > kBlockWidth;
  for (int block = 0; block < size.blocks_across;) {
    const int left = block_left(size, block);
    const int count = kTakesTwo && left + 2 * kBlockWidth <= size.width ? 2 : 1;
    int* terms = ballot.room_for(count);
    if (count == 1)
      CellMeter<OneBlock>::measure_blocks(before.first(), now.first(), size, top, left, terms);
    if constexpr (kTakesTwo) {
      if (count == 2)
        CellMeter<TwoBlocks>::measure_blocks(before.first(), now.first(), size, top, left, terms);
    }
    block += count;
  }
}

// After the ring there is an Evidence for each row of blocks, and they add up to the frame's.
Evidence* parts_of(std::byte* ring, const Measuring& size, int frame) {
  const size_t bytes =
      sizeof(int16_t) * kBlockValues * size.blocks_across * size.blocks_down * size.slots;
  return reinterpret_cast<Evidence*>(ring + bytes) + frame * size.blocks_down;
}

// Unlike a GPU, it judges the blocks while it has them in hand, and keeps only their quarters.
// Those are needed by the frames after, so a task takes its rows of blocks through all of a
// launch's frames.
HWY_FLATTEN void measure_cells(const CpuTask& task) {
  const auto size = task.parameters_as<Measuring>();
  const int first = divide_up<int>(task.first_row, 2 * size.frames);
  const int end = divide_up<int>(task.end_row, 2 * size.frames);
  for (int frame = 0; frame < size.frames && first < end; ++frame) {
    const std::byte* own = task.buffers[1] + frame * size.stride;
    Strip before(frame > 0 ? own - size.stride : task.buffers[0], size);
    Strip now(own, size);
    Ballot ballot(*reinterpret_cast<const BlockNetwork*>(task.buffers[2]), size, frame,
                  reinterpret_cast<int*>(task.buffers[3]), first * size.blocks_across);
    Evidence* parts = parts_of(task.buffers[3], size, frame);
    for (int row = first; row < end; ++row) {
      const int top = cell_top(size, 2 * row);
      before.move_to(top);
      now.move_to(top);
      measure_along(before, now, size, top, ballot);
      parts[row] = ballot.is_nearly_full() || row + 1 == end ? ballot.close() : Evidence{};
    }
  }
}

void count_block_votes(const CpuTask& task) {
  const auto size = task.parameters_as<Measuring>();
  for (auto frame = static_cast<int>(task.first_row); frame < static_cast<int>(task.end_row);
       ++frame) {
    Evidence total{};
    for (const Evidence& part :
         std::span(parts_of(task.buffers[0], size, frame), size.blocks_down)) {
      for (int i = 0; i < kVotes; ++i) total.votes[i] += part.votes[i];
      for (int i = 0; i < kSummedFeatures; ++i) total.features[i] += part.features[i];
      for (int i = 0; i < kSigns; ++i) total.signs[i] += part.signs[i];
    }
    reinterpret_cast<Evidence*>(task.buffers[2])[frame] = total;
  }
}

void weave_fields(const CpuTask& task) {
  for (size_t y = task.first_row; y < task.end_row; ++y) {
    const WovenRow row = woven_row(task.parameters_as<Weaving>(), static_cast<int>(y));
    std::memcpy(task.buffers[2] + row.offset, task.buffers[row.is_bottom] + row.offset, row.bytes);
  }
}

}  // namespace

std::vector<KernelCode> describe_field_kernels() {
  return {{nullptr, "measure_cells", kUsualGroup, measure_cells, 12},
          {nullptr, "count_block_votes", {kBlocksInGroup, 1}, count_block_votes, 0.001},
          {nullptr, "weave_fields", kUsualGroup, weave_fields, 1}};
}

}  // namespace headrace::deinterlace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::deinterlace {

HWY_EXPORT(describe_field_kernels);

std::vector<KernelCode> field_kernel_codes() {
  return HWY_DYNAMIC_DISPATCH(describe_field_kernels)();
}

}  // namespace headrace::deinterlace
#endif
