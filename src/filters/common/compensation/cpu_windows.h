// Compares windows on the CPU, with the sums of gpu_windows.cl. This is part of a class of kernels.

using RowTag = hn::CappedTag<int16_t, kWindow>;
using Row = hn::Vec<RowTag>;
using SumTag = hn::Repartition<int32_t, RowTag>;
static constexpr int kRowParts = kWindow / hn::MaxLanes(RowTag());

FUNCTION Row row_of(int value) { return hn::Set(RowTag(), static_cast<int16_t>(value)); }
// A sample and the one after it in each lane: the even columns of the window, then the odd ones.
template <class Tag = RowTag>
FUNCTION hn::Vec<Tag> load_pairs(const uchar* from, int part) {
  const hn::FixedTag<uchar, kWindow> half;
  if constexpr (hn::MaxLanes(Tag()) == kWindow) {
    const hn::Repartition<uchar, Tag> whole;
    return hn::BitCast(Tag(), hn::Combine(whole, hn::LoadU(half, from + 1), hn::LoadU(half, from)));
  } else {
    return hn::BitCast(Tag(), hn::LoadU(half, from + part));
  }
}
FUNCTION Row weigh_pairs(const uchar* from, int part, int first, int second) {
  return byte_pair_products(load_pairs(from, part), row_of(first + 256 * second));
}
FUNCTION Row load_row(const uchar* from, int part) { return load_pairs(from, part) & row_of(255); }
FUNCTION int total_of(hn::Vec<SumTag> sums) { return hn::GetLane(hn::SumOfLanes(SumTag(), sums)); }

FUNCTION int integer_sad(const WindowPair& windows) {
  const hn::FixedTag<uchar, kWindow> bytes;
  const hn::Repartition<uint64_t, decltype(bytes)> halves;
  auto sums = hn::Zero(halves);
  UNROLLED
  for (int y = 0; y < 2 * kIntegerRows; y += 2) {
    const auto own = hn::LoadU(bytes, windows.own + windows.own_at + y * windows.stride);
    const auto other = hn::LoadU(bytes, windows.other + windows.other_at + y * windows.stride);
    sums = hn::Add(sums, sads_of_eight(own, other));
  }
  return static_cast<int>(hn::GetLane(hn::SumOfLanes(halves, sums)));
}

FUNCTION Row residuals_at(const WindowPair& windows, const Bilinear& bilinear, int y, int part) {
  const uchar* top = windows.other + windows.other_at + y * windows.stride;
  const Row other =
      weigh_pairs(top, part, bilinear.top_left, bilinear.top_right) +
      weigh_pairs(top + windows.stride, part, bilinear.bottom_left, bilinear.bottom_right);
  return weigh_pairs(windows.own + windows.own_at + y * windows.stride, part, 1 << kBilinearBits,
                     0) -
         other;
}

FUNCTION int subpel_sad(const WindowPair& windows, const Bilinear& bilinear) {
  auto sums = hn::Zero(SumTag());
  for (int part = 0; part < kRowParts; ++part) {
    // Two rows are the most that fit in 16 bits.
    UNROLLED
    for (int y = 0; y < 2 * kSubpelRows; y += 4) {
      const Row both = hn::Abs(residuals_at(windows, bilinear, y, part)) +
                       hn::Abs(residuals_at(windows, bilinear, y + 2, part));
      sums = add_pair_products(sums, both, row_of(1));
    }
  }
  return total_of(sums);
}

FUNCTION StructureTensor structure_tensor(const WindowPair& windows, const Bilinear& bilinear) {
  auto xx = hn::Zero(SumTag());
  auto xy = xx;
  auto yy = xx;
  auto xt = xx;
  auto yt = xx;
  for (int y = 0; y < 2 * kSubpelRows; y += 2) {
    for (int part = 0; part < kRowParts; ++part) {
      const uchar* own = windows.own + windows.own_at + y * windows.stride;
      const Row residuals = residuals_at(windows, bilinear, y, part);
      const Row across = weigh_pairs(own, part, 0, 1) - load_row(own - 1, part);
      const Row down = load_row(own + windows.stride, part) - load_row(own - windows.stride, part);
      xx = add_pair_products(xx, across, across);
      xy = add_pair_products(xy, across, down);
      yy = add_pair_products(yy, down, down);
      xt = add_pair_products(xt, across, residuals);
      yt = add_pair_products(yt, down, residuals);
    }
  }
  return {total_of(xx), total_of(xy), total_of(yy), total_of(xt), total_of(yt)};
}
