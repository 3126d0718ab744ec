#include "io/mrc/mrc.h"

#include <cmath>
#include <numeric>

#include "base/number_text.h"
#include "io/mrc/header.h"
#include "io/source_mark.h"

namespace headrace::mrc {
namespace {

// What the header says of all the values.
class Densities {
 public:
  template <class Value>
  void add(std::span<const Value> values) {
    if (count_ == 0) first_ = values.front();
    count_ += static_cast<double>(values.size());
    // Sums side by side, since the compiler may not reorder one.
    constexpr size_t kLanes = 8;
    std::array<double, kLanes> sums{};
    std::array<double, kLanes> squares{};
    std::array<Value, kLanes> lows;
    lows.fill(values.front());
    std::array<Value, kLanes> highs = lows;
    const auto take = [&, first = first_](size_t lane, Value value) {
      lows[lane] = std::min(lows[lane], value);
      highs[lane] = std::max(highs[lane], value);
      sums[lane] += value - first;
      squares[lane] += (value - first) * (value - first);
    };
    for (; values.size() >= kLanes; values = values.subspan(kLanes)) {
      for (size_t lane = 0; lane < kLanes; ++lane) take(lane, values[lane]);
    }
    for (const Value value : values) take(0, value);
    min_ = std::min<float>(min_, std::ranges::min(lows));
    max_ = std::max<float>(max_, std::ranges::max(highs));
    sum_ += std::accumulate(sums.begin(), sums.end(), 0.0);
    squares_ += std::accumulate(squares.begin(), squares.end(), 0.0);
  }

  // They stay unknown if a value is not finite.
  void state_in(Header& header) const {
    if (count_ == 0 || !std::isfinite(squares_)) return;
    const double offset = sum_ / count_;
    const double deviation = std::sqrt(std::max(squares_ / count_ - offset * offset, 0.0));
    header.min = min_;
    header.max = max_;
    header.mean = static_cast<float>(first_ + offset);
    // Validators work in float32, and would find their own rounding in place of one this small.
    if (deviation >= 1e-5 * std::abs(header.mean)) header.deviation = static_cast<float>(deviation);
  }

 private:
  double count_ = 0;
  double first_ = 0;  // the sums are of differences from it, which keeps their digits
  double sum_ = 0;
  double squares_ = 0;
  float min_ = INFINITY;
  float max_ = -INFINITY;
};

constexpr SampleType stored_type(SampleType type) {
  if (type == SampleType::u8) return SampleType::u16;
  return sample_bytes(type) < 4 ? type : SampleType::f32;
}

Mode mode_of(SampleType stored) {
  if (stored == SampleType::i8) return Mode::bytes;
  if (stored == SampleType::i16) return Mode::i16;
  return stored == SampleType::u16 ? Mode::u16 : Mode::f32;
}

// Labels are ASCII, and none that is counted may be blank.
void set_labels(Header& header, const std::string& command) {
  constexpr size_t kLabelBytes = sizeof header.labels[0];
  std::string text = abridged(command, sizeof header.labels);
  for (char& letter : text) {
    if (letter < ' ' || letter > '~') letter = std::isspace(letter & 0xff) != 0 ? ' ' : '?';
  }
  for (size_t at = 0; at < text.size(); at += kLabelBytes) {
    const std::string label = fmt::format("{:{}}", text.substr(at, kLabelBytes), kLabelBytes);
    if (!trimmed(label).empty())
      std::ranges::copy(label, header.labels.at(header.label_count++).begin());
  }
}

class MrcSink final : public Sink {
 public:
  MrcSink(std::unique_ptr<OutputFile> file, frames::ArrayFile array)
      : file_(std::move(file)), array_(std::move(array)) {
    if (array_.arrangement.inner > 1)
      throw UsageError("{}: MRC has no colours; write tif, npy or h5", file_->name());
    if (is_piped() && !array_.expected_frames) {
      throw UsageError(
          "{}: MRC starts with the number of frames, which is not known here; write a file, or raw "
          "frames",
          file_->name());
    }
  }

  void begin(const StreamFormat& format) override {
    format_ = format;
    file_->write(header(array_.expected_frames.value_or(0)));
  }

  void write(const HostBatch& batch) override {
    const SampleType stored = stored_type(format_.sample_type);
    const size_t count = file_->room_for(
        batch.count, format_.planes.front().samples() * sample_bytes(stored), file_->written());
    for (size_t i = 0; i < count; ++i) {
      visit_sample_type(format_.sample_type, [&](auto zero) { append(zero, batch.frame(i)); });
    }
    flush();
    frames_ += static_cast<int64_t>(count);
  }

  void finish() override {
    if (!is_piped()) {
      file_->rewrite_start(header(frames_));
    } else if (frames_ != array_.expected_frames) {
      throw Error("{}: its MRC header says {} frames, and {} came; write a file", file_->name(),
                  array_.expected_frames.value_or(0), frames_);
    }
    tell_of_type();
    file_->commit();
  }

 private:
  static constexpr size_t kPartValues = 1 << 16;  // they stay in the cache until they are written

  bool is_piped() const { return file_->temporary_path().empty(); }

  template <class Given>
  void append(Given /*zero*/, std::span<const std::byte> frame) {
    using Stored =
        std::conditional_t<std::is_same_v<Given, uint8_t>, uint16_t,
                           std::conditional_t<(sizeof(Given) < sizeof(float)), Given, float>>;
    std::span values(reinterpret_cast<const Given*>(frame.data()), frame.size() / sizeof(Given));
    pending_.resize(kPartValues * sizeof(Stored));
    while (!values.empty()) {
      const size_t held = pending_bytes_ / sizeof(Stored);
      const std::span part(reinterpret_cast<Stored*>(pending_.data()) + held,
                           std::min(values.size(), kPartValues - held));
      std::ranges::transform(values.first(part.size()), part.begin(),
                             [](Given value) { return static_cast<Stored>(value); });
      if constexpr (sizeof(Given) >= sizeof(float) && !std::is_same_v<Given, float>) {
        const auto is_kept = [](double before, double after) {
          return before == after || std::isnan(before);
        };
        is_exact_ = is_exact_ && std::equal(part.begin(), part.end(), values.begin(), is_kept);
      }
      densities_.add<Stored>(part);
      values = values.subspan(part.size());
      if ((pending_bytes_ += part.size_bytes()) == pending_.size()) flush();
    }
  }

  void flush() { file_->write(std::span(pending_).first(std::exchange(pending_bytes_, 0))); }

  std::string header(int64_t frames) const {
    const Plane shape = array_.arrangement.channel_of(format_.planes.front());
    const int64_t depth = array_.arrangement.outer_channels();
    if (frames * depth > INT32_MAX)
      throw Error("{}: MRC holds at most {} sections; write npy or h5", file_->name(), INT32_MAX);
    const auto sections = static_cast<int32_t>(frames * depth);
    const PixelSize size = format_.pixel_size.value_or(PixelSize());
    Header header{.lengths = {shape.columns, shape.rows, sections},
                  .mode = mode_of(stored_type(format_.sample_type)),
                  .intervals = {shape.columns, shape.rows, 1}};
    if (!array_.arrangement.outer.empty() && !array_.is_single) {
      header.space_group = kVolumeStack;
      header.intervals[2] = static_cast<int32_t>(depth);
    } else if (size.z > 0 && (!array_.is_single || depth > 1)) {
      header.space_group = kVolume;
      header.intervals[2] = sections;
    }
    // Images have no depth, but many programs expect voxels to be cubes.
    const std::array steps{size.x, size.y, header.space_group == kImageStack ? size.x : size.z};
    for (size_t axis = 0; axis < steps.size(); ++axis)
      header.cell[axis] = static_cast<float>(steps[axis] / kAngstrom * header.intervals[axis]);
    densities_.state_in(header);
    set_labels(header, array_.command);
    return {reinterpret_cast<const char*>(&header), sizeof header};
  }

  // Without the file's name, so that it is told once for many numbered files.
  void tell_of_type() const {
    const SampleType stored = stored_type(format_.sample_type);
    if (stored == format_.sample_type || array_.notices == nullptr) return;
    const std::string start = fmt::format("MRC has no {}", name_of(format_.sample_type));
    if (is_exact_) {
      array_.notices->note(
          fmt::format("{}, so the same values are stored as {}", start, name_of(stored)));
    } else {
      array_.notices->warn(fmt::format(
          "{}, so the values are rounded to f32; npy, tif and h5 keep them as they are", start));
    }
  }

  std::unique_ptr<OutputFile> file_;
  frames::ArrayFile array_;
  StreamFormat format_;
  int64_t frames_ = 0;
  Densities densities_;
  bool is_exact_ = true;
  std::vector<std::byte> pending_;
  size_t pending_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_sink(std::unique_ptr<OutputFile> file, frames::ArrayFile array) {
  return std::make_unique<MrcSink>(std::move(file), std::move(array));
}

}  // namespace headrace::mrc
