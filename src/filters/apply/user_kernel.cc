#include "filters/apply/user_kernel.h"

#include "base/error.h"

namespace headrace::apply {
namespace {

// As in runtime.cl.
struct Moment {
  int frame;
  int newest;
  int channel;
};

void store_constants(const Constants& constants, Address to, Compute& compute) {
  const std::vector<double>& values = constants.array->values;
  if (constants.type == SampleType::f64) return compute.replace(to, values);
  // Bit by bit, so that the copy stays in the cache.
  constexpr ptrdiff_t kPart = 1 << 17;
  std::vector<float> part;
  for (ptrdiff_t at = 0; at < std::ssize(values); at += kPart) {
    part.assign(values.begin() + at, values.begin() + std::min(at + kPart, std::ssize(values)));
    compute.replace(to + at * sizeof(float), part);
  }
}

}  // namespace

double UserKernel::cpu_seconds_per_frame() const {
  constexpr double kSecondsPerToken = 0.1e-9;
  return kSecondsPerToken * translation_.work *
         static_cast<double>(translation_.output.planes.front().samples());
}

Contract UserKernel::prepare(const StreamFormat& input, Compute& compute) {
  require_same_arrays(input_, input);
  if (translation_.needs_float64) require_float64(compute.device());
  const size_t ring_bytes = ring_frames() * input.plane_offset(1) * input_.channels;
  const size_t state_bytes = translation_.state_bytes * input_.channels;
  const size_t needed = ring_bytes + state_bytes;
  if (compute.device().memory_bytes > 0 && needed > compute.device().memory_bytes) {
    throw Error("the kernel's history and state need {} MiB, and the device has {} MiB",
                needed >> 20, compute.device().memory_bytes >> 20);
  }
  const GpuModule module{.source = translation_.source};
  // OpenCL on a CPU keeps a whole group's arrays on one thread's stack.
  const Extent group = translation_.array_bytes > 2048 ? Extent{16, 1} : Extent{64, 4};
  kernel_ = &compute.load({&module, "apply", group});
  ring_ = compute.allocate(ring_bytes);
  state_ = compute.allocate(state_bytes);
  overrun_ = compute.allocate(sizeof(int));
  constants_ = compute.allocate(translation_.constant_bytes);
  for (const Constants& constants : translation_.constants)
    store_constants(constants, constants_ + constants.offset, compute);
  return {.output = translation_.output, .wants_long_batches = true};
}

void UserKernel::reset(Compute& compute) {
  frames_ = first_frame_;
  spoilt_until_.assign(input_.channels, 0);
  compute.fill(overrun_, std::byte{0}, sizeof(int));
}

void UserKernel::process(const Window& input, Output& output, Compute& compute) {
  const Plane shape = translation_.output.planes.front();
  const size_t frame_bytes = input_.plane_offset(1);
  for (int64_t i = 0; i < input.size(); ++i, ++frames_) {
    const int64_t instant = frames_ / input_.channels;
    const Moment moment{static_cast<int>(std::min<int64_t>(instant, INT32_MAX)),
                        static_cast<int>(instant % (translation_.history + 1)),
                        static_cast<int>(frames_ % input_.channels)};
    const Address ring = ring_ + moment.channel * ring_frames() * frame_bytes;
    if (ring_frames() > 0) compute.copy(ring + moment.newest * frame_bytes, input[i], frame_bytes);
    FrameInfo info = input.info(i);
    if (info.is_lost()) spoilt_until_[moment.channel] = instant + translation_.history + 1;
    if (instant < spoilt_until_[moment.channel]) info.loss = std::make_shared<bool>(true);
    const Address result = output.add_picture(std::move(info));
    // Its zeros are no data for a state, though a state must start with the first frame.
    if (input.info(i).is_lost() && translation_.state_bytes > 0 && instant > 0) {
      compute.fill(result, std::byte{0}, translation_.output.frame_bytes());
      continue;
    }
    // Without state, the pre-roll only fills the ring.
    if (input.info(i).is_preroll && translation_.state_bytes == 0 && !makes_preroll_) continue;
    compute.launch(*kernel_, {static_cast<size_t>(shape.columns), static_cast<size_t>(shape.rows)},
                   {input[i], ring, constants_, input[std::min(i + 1, input.size() - 1)]},
                   {state_ + moment.channel * translation_.state_bytes, result, overrun_}, moment);
  }
  if (translation_.table_errors.empty()) return;
  // It waits for the batch, so that no wrong frame gets out.
  if (const int table = compute.fetch<int>(overrun_, 1).front(); table != 0)
    throw Error("{}", translation_.table_errors.at(table - 1));
}

}  // namespace headrace::apply
