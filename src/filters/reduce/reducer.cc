#include "filters/reduce/reducer.h"

#include "base/arithmetic.h"
#include "base/text.h"

namespace headrace {
extern const GpuModule kReduceModule;
}

namespace headrace::reduce {
namespace {

constexpr int kPartialVersion = 1;
constexpr std::string_view kNoPartial =
    "--stage join takes what --stage partial gave with the same --statistic, and this is not that";

int partial_tag_of(int statistic) { return 100 * kPartialVersion + statistic; }

// Of the frames whose state a partial result holds.
Plane shape_within(const StreamFormat& partial) {
  const Plane shape = partial.planes.front();
  if (partial.sample_type != SampleType::f64 || shape.rows % kStatePlanes != 1 || shape.rows == 1)
    throw UsageError("{}", kNoPartial);
  return {shape.columns, shape.rows / kStatePlanes};
}

}  // namespace

Reducer::Reducer(Request request, const StreamFormat& input)
    : request_(std::move(request)), input_(input), intake_(input) {
  const bool joins = request_.stage == Stage::join;
  const bool is_partial = request_.stage == Stage::partial;
  const Plane shape = joins ? shape_within(input) : input.planes.front();
  const Plane bin{std::min(request_.bin.columns, shape.columns),
                  std::min(request_.bin.rows, shape.rows)};
  const Plane result{divide_up(shape.columns, bin.columns), divide_up(shape.rows, bin.rows)};
  const bool skips = request_.skips_nan || input.has_gaps || joins;
  const bool leaves_out = skips || !request_.mask.empty();
  const bool is_extreme = request_.statistic == kMin || request_.statistic == kMax;
  const SampleType type = request_.type.value_or(
      is_extreme && !leaves_out && !is_partial ? input.sample_type : SampleType::f64);

  output_ = make_array_format(
      type, is_partial ? checked_shape(kStatePlanes * result.rows + 1, result.columns) : result,
      input.rate * Rational{1, request_.every.value_or(1)});
  output_.channels = input.channels;
  // Parts do not say whether anything was left out, so their integers are not clipped for it.
  output_.has_gaps = leaves_out && (!joins || kind_of(type) == 'f');
  if (const std::optional<PixelSize>& size = input.pixel_size) {
    output_.pixel_size = {size->x * bin.columns, size->y * bin.rows,
                          size->z * static_cast<double>(request_.every.value_or(0))};
  }
  job_ = {.statistic = request_.statistic,
          .type = static_cast<int>(input.sample_type),
          .has_gaps = input.has_gaps ? 1 : 0,
          .skips = skips ? 1 : 0,
          .has_mask = request_.mask.empty() ? 0 : 1,
          .columns = shape.columns,
          .rows = shape.rows,
          .bin_columns = bin.columns,
          .bin_rows = bin.rows,
          .result_columns = result.columns,
          .result_rows = result.rows,
          .result_type = static_cast<int>(type),
          .marks_gaps = leaves_out ? 1 : 0,
          .spares_gap = output_.has_gaps ? 1 : 0,
          .partial_tag = is_partial ? partial_tag_of(request_.statistic) : 0};

  if (request_.every)
    request_.frames = std::min(request_.frames.value_or(INT64_MAX), *request_.every);
  if (is_median() && request_.frames.value_or(1) > max_median_frames())
    refuse_median(std::to_string(request_.frames.value_or(1)));
}

size_t Reducer::state_bytes() const {
  const size_t planes = job_.statistic == kStd ? kStatePlanes : job_.skips != 0 ? 2 : 1;
  return planes * job_.columns * job_.rows * sizeof(double);
}

// Frames a power of two apart would crowd one set of a cache.
size_t Reducer::stored_stride() const {
  const size_t bytes = input_.plane_offset(1);
  return bytes % 4096 == 0 ? bytes + 128 : bytes;
}

int64_t Reducer::max_median_frames() const {
  return std::min(kMaxMedianBytes / static_cast<int64_t>(input_.plane_offset(1) * input_.channels),
                  kMaxMedianValues / job_.bin_columns / job_.bin_rows);
}

void Reducer::refuse_median(const std::string& frames) const {
  throw UsageError(
      "the median of {} frames of {} is past the limit of {} of frames and {} values a result, "
      "which is {} such frames; use --every or --end, or take the mean",
      frames, describe(input_), memory_text(kMaxMedianBytes), kMaxMedianValues,
      max_median_frames());
}

double Reducer::memory_bytes() const {
  const size_t bytes = is_median() ? request_.frames.value_or(1) * stored_stride() : state_bytes();
  return static_cast<double>(bytes) * input_.channels;
}

Contract Reducer::prepare(const StreamFormat& input, Compute& compute) {
  if (taken_ > 0 && request_.every != 1)
    throw Error("reduce: the input's format changes after {} frames", frames_taken());
  intake_.prepare(input, compute);
  if (const auto memory = static_cast<double>(compute.device().memory_bytes);
      memory > 0 && memory_bytes() > 0.8 * memory) {
    throw Error("reduce needs {}, and the device has {}", memory_text(memory_bytes()),
                memory_text(memory));
  }
  kernels_.emplace(compute, kReduceModule, kernel_codes());
  mask_ = compute.store(request_.mask);
  groups_.assign(input_.channels, {});
  for (Group& group : groups_) {
    group.capacity = request_.frames.value_or(1);
    group.state = compute.allocate(is_median() ? group.capacity * stored_stride() : state_bytes());
  }
  return {.output = output_,
          .drains = request_.every == 1 ? 0 : input_.channels,
          .wants_long_batches = true,
          .decimation = request_.every.value_or(INT64_MAX),
          .works_in_bands = true};
}

void Reducer::reset(Compute& compute) {
  intake_.reset(compute);
  channel_ = 0;
  for (Group& group : groups_) group.length = group.kept = 0;
}

void Reducer::process(const Window& input, Output& output, Compute& compute) {
  intake_.read(input, 0, input.size(), compute,
               [&](const arrays::Intake::Frames& frames) { take(frames, output, compute); });
}

void Reducer::take(const arrays::Intake::Frames& frames, Output& output, Compute& compute) {
  const std::vector<FrameInfo>& info = frames.info;
  const int64_t every = request_.every.value_or(INT64_MAX);
  const auto is_kept = [&](int64_t i) { return !info[i].is_preroll && !info[i].is_lost(); };
  for (int64_t first = 0, end = 1; first < std::ssize(info); first = end++) {
    if (info[first].is_preroll) continue;
    Group& group = groups_[channel_];
    // One launch takes all that go into one state.
    while (groups_.size() == 1 && end < std::ssize(info) && is_kept(first) && is_kept(end) &&
           end - first < every - group.length)
      ++end;
    if (is_kept(first)) add(group, frames[first], frames.stride, end - first, compute);
    if (group.length == 0) group.info = {.time = info[first].time, .scan = info[first].scan};
    group.info.duration = info[end - 1].time + info[end - 1].duration - group.info.time;
    group.info.gap_after = info[end - 1].gap_after;
    group.length += end - first;
    (is_kept(first) ? taken_ : lost_) += end - first;
    if (group.length == every) give(group, output);
    channel_ = (channel_ + 1) % groups_.size();
  }
}

void Reducer::add(Group& group, Address first, size_t stride, int64_t count, Compute& compute) {
  Reduction job = job_;
  if (!is_median() && request_.stage != Stage::join) {
    job.stride = static_cast<long>(stride);
    job.frames = static_cast<int>(count);
    job.seen = static_cast<double>(std::exchange(group.kept, group.kept + count));
    return kernels_->run("accumulate", job.columns, job.rows, {first}, {group.state}, job);
  }
  for (int64_t i = 0; i < count; ++i, ++group.kept) {
    const Address frame = first + i * stride;
    if (is_median()) {
      store(group, frame, compute);
      continue;
    }
    const Address tag = frame + (input_.frame_bytes() - sizeof(double));
    if (compute.fetch<double>(tag, 1).front() != partial_tag_of(job.statistic))
      throw UsageError("{}", kNoPartial);
    job.seen = static_cast<double>(group.kept);
    kernels_->run("join", job.columns, job.rows, {frame}, {group.state}, job);
  }
}

void Reducer::store(Group& group, Address frame, Compute& compute) {
  // Only an input that does not state its length outgrows the first buffer.
  if (group.kept == group.capacity) {
    if (group.kept >= max_median_frames()) refuse_median(fmt::format("over {}", group.kept));
    group.capacity = std::min(2 * group.capacity + 1, max_median_frames());
    const Address larger = compute.allocate(group.capacity * stored_stride());
    compute.copy(larger, group.state, group.kept * stored_stride());
    compute.release(std::exchange(group.state, larger));
  }
  compute.copy(group.state + group.kept * stored_stride(), frame, input_.plane_offset(1));
}

void Reducer::give(Group& group, Output& output) {
  Reduction job = job_;
  job.seen = static_cast<double>(group.kept);
  job.frames = is_median() ? static_cast<int>(group.kept) : 0;
  job.stride = static_cast<long>(stored_stride());
  if (group.kept == 0) group.info.loss = std::make_shared<bool>(true);
  kernels_->run(is_median() ? "median" : "finish", job.result_columns, job.result_rows,
                {group.state, mask_}, {output.add_picture(group.info)}, job);
  group.length = group.kept = 0;
}

void Reducer::drain(Output& output, Compute& /*compute*/) {
  // A job that is stopped may have seen only some channels of a frame.
  if (groups_.back().length == 0) return;
  for (Group& group : groups_) give(group, output);
}

}  // namespace headrace::reduce
