// What the CPU kernels of pictures share. A file includes this once for each of Highway's
// instruction sets, inside that set's namespace, and after naming `hn`.

// Calls work(frame, plane, top row, number of rows) for each of the task's bands.
template <class PlaneWork, class Work>
HWY_INLINE void for_each_band(const CpuTask& task, const PlaneWork* planes, const Work& work) {
  const size_t bands = task.parameters_as<Launching>().bands;
  for (size_t item = task.first_row; item < task.end_row; ++item) {
    const auto band = static_cast<int>(item % bands);
    const PlaneWork* plane = planes;
    int first = 0;
    for (; band >= plane->to.end_band; ++plane) first = plane->to.end_band;
    const int top = (band - first) * kBandRows;
    work(static_cast<long>(item / bands), *plane, top,
         std::min<int>(kBandRows, plane->to.rows - top));
  }
}

// The last vector overlaps the one before, and only a row shorter than one has a partial vector.
template <class Tag, class Work>
HWY_INLINE void for_each_vector(Tag tag, int columns, const Work& work) {
  const auto lanes = static_cast<int>(hn::Lanes(tag));
  const int last = std::max(columns - lanes, 0);
  for (int x = 0; x < columns; x += lanes) work(std::min(x, last));
}

template <class Tag, class Sample>
HWY_INLINE auto load_samples(Tag tag, const Sample* from, int columns) {
  const hn::Rebind<Sample, Tag> stored;
  std::array<Sample, hn::MaxLanes(Tag())> few;
  if (HWY_UNLIKELY(columns < static_cast<int>(hn::Lanes(tag)))) {
    few = {};
    std::memcpy(few.data(), from, columns * sizeof(Sample));
    from = few.data();
  }
  if constexpr (sizeof(Sample) == sizeof(hn::TFromD<Tag>)) {
    return hn::BitCast(tag, hn::LoadU(stored, from));
  } else {
    return hn::PromoteTo(tag, hn::LoadU(stored, from));
  }
}

template <class Vector, class Sample>
HWY_INLINE void store_samples(Vector values, Sample* to, int columns) {
  using Tag = hn::DFromV<Vector>;
  const hn::Rebind<Sample, Tag> stored;
  std::array<Sample, hn::MaxLanes(Tag())> few;
  const bool is_short = columns < static_cast<int>(hn::Lanes(stored));
  if constexpr (sizeof(Sample) == sizeof(hn::TFromD<Tag>)) {
    hn::StoreU(hn::BitCast(stored, values), stored, is_short ? few.data() : to);
  } else {
    hn::StoreU(hn::DemoteTo(stored, values), stored, is_short ? few.data() : to);
  }
  if (HWY_UNLIKELY(is_short)) std::memcpy(to, few.data(), columns * sizeof(Sample));
}

// What is added before `bits` are dropped, for a vector that starts at any column.
template <class Tag>
class Thresholds {
 public:
  HWY_INLINE Thresholds(int y, int bits, const Launching& launch) {
    if (launch.dithers == 0) {
      values_.fill(1 << bits >> 1);
      return;
    }
    const int row = y >> launch.is_interlaced;
    for (int x = 0; x < static_cast<int>(values_.size()); ++x)
      values_[x] = (2 * BAYER(x, row) + 1) << bits >> 9;
    period_mask_ = 15;
  }

  HWY_INLINE auto at(int x) const { return hn::LoadU(Tag(), values_.data() + (x & period_mask_)); }

 private:
  std::array<hn::TFromD<Tag>, 16 + hn::MaxLanes(Tag())> values_;
  int period_mask_ = 0;
};

// Calls `work` with a zero of the source's sample type and one of the target's.
template <class Work>
HWY_INLINE void with_sample_types(const Launching& launch, const Work& work) {
  if (launch.from_is_wide != 0)
    return launch.to_is_wide != 0 ? work(uint16_t{}, uint16_t{}) : work(uint16_t{}, uint8_t{});
  return launch.to_is_wide != 0 ? work(uint8_t{}, uint16_t{}) : work(uint8_t{}, uint8_t{});
}
