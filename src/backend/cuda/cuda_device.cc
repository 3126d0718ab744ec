#include "backend/cuda/cuda_device.h"

#include <algorithm>
#include <array>
#include <map>
#include <thread>
#include <type_traits>

#include "backend/cuda/cuda_driver.h"
#include "base/arithmetic.h"
#include "base/host_memory.h"

namespace headrace {
namespace {

// The driver, with a context current on this thread. A program that works on another GPU gets its
// own context back.
class Entered {
 public:
  // A thread with no context is on the first GPU, so that one's may stay.
  Entered(const CudaDriver& cuda, CUcontext context, bool is_first_gpu) : cuda_(cuda) {
    cuda_.context_get(&earlier_);
    if (earlier_ == context) return;
    cuda_.context_set(context);
    restores_ = earlier_ != nullptr || !is_first_gpu;
  }
  Entered(const Entered&) = delete;
  Entered& operator=(const Entered&) = delete;
  ~Entered() {
    if (restores_) cuda_.context_set(earlier_);
  }

  const CudaDriver* operator->() const { return &cuda_; }

 private:
  const CudaDriver& cuda_;
  CUcontext earlier_ = nullptr;
  bool restores_ = false;
};

// The device's primary context, which other CUDA libraries in the process share. It is never
// released: starting it again would cost a program 0.3 s for each job.
class Context {
 public:
  explicit Context(int index) {
    cuda_.check(cuda_.device_get(&device_, index), "find the device");
    cuda_.check(cuda_.context_retain(&context_, device_), "start the device");
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  Entered enter() const { return {cuda_, context_, device_ == 0}; }

  CUcontext handle() const { return context_; }

  int architecture() const {
    int major = 0;
    int minor = 0;
    cuda_.device_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device_);
    cuda_.device_attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device_);
    return 10 * major + minor;
  }

 private:
  const CudaDriver& cuda_ = CudaDriver::get();
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
};

// Owns a driver handle, which the driver's member `release` frees.
template <class Handle, auto release>
class Owned {
 public:
  explicit Owned(const Context& context) : context_(context) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (handle != Handle{}) (context_.enter().operator->()->*release)(handle);
  }

  Handle handle{};

 private:
  const Context& context_;
};

using Stream = Owned<CUstream, &CudaDriver::stream_destroy>;
using Module = Owned<CUmodule, &CudaDriver::module_unload>;

struct CudaBuffer final : Buffer, Owned<CUdeviceptr, &CudaDriver::free> {
  using Owned::Owned;
};

struct CudaPinnedMemory final : PinnedMemory, Owned<void*, &CudaDriver::free_host> {
  using Owned::Owned;
  std::span<std::byte> bytes() override { return {static_cast<std::byte*>(handle), size}; }
  size_t size = 0;
};

// Pinning and unpinning these is quicker than for the driver's own memory.
struct PinnedHugePages final : PinnedMemory {
  PinnedHugePages(const Context& context, size_t count) : size(count), pages(count), pin(context) {}
  std::span<std::byte> bytes() override { return pages.bytes().first(size); }
  size_t size;
  HugePages pages;
  Owned<void*, &CudaDriver::unpin> pin;
};

struct CudaEvent final : Event, Owned<CUevent, &CudaDriver::event_destroy> {
  using Owned::Owned;
};

struct CudaKernel final : Kernel {
  CUfunction function = nullptr;
  Extent group;
};

CUdeviceptr pointer(Address address) {
  return static_cast<CudaBuffer*>(address.buffer)->handle + address.offset;
}

CUevent handle_of(const Event& event) { return static_cast<const CudaEvent&>(event).handle; }

constexpr std::chrono::microseconds kShortestPause(20);

// The driver's own waits either spin a core that the readers need, or wake up to a millisecond
// late, by when the queues have run dry.
template <class Query>
CUresult poll(const Query& query, std::chrono::nanoseconds spin = kShortestPause) {
  std::chrono::microseconds pause = kShortestPause;
  // The shortest sleep is several times longer than a small command.
  const auto sleeps_from = std::chrono::steady_clock::now() + spin;
  CUresult status = query();
  for (; status == CUDA_ERROR_NOT_READY; status = query()) {
    if (std::chrono::steady_clock::now() < sleeps_from) continue;
    std::this_thread::sleep_for(pause);
    pause = std::min(pause + pause / 8, std::chrono::microseconds(1000));
  }
  return status;
}

void launch_in(const Context& context, CUstream stream, Kernel& kernel, const Launch& launch) {
  std::array<uint64_t, 2 * kMaxKernelBuffers> values{};
  std::array<void*, 2 * kMaxKernelBuffers + 1> arguments{};
  size_t count = 0;
  for (const auto& addresses : {launch.inputs, launch.outputs}) {
    for (const Address address : addresses) {
      values.at(count++) = pointer({address.buffer, 0});
      values.at(count++) = address.offset;
    }
  }
  for (size_t i = 0; i < count; ++i) arguments[i] = &values[i];
  arguments[count] = const_cast<std::byte*>(launch.parameters.data());

  const auto& cuda_kernel = static_cast<CudaKernel&>(kernel);
  const Extent group = cuda_kernel.group;
  // CUDA allows only this many groups down, so the rest go in further layers.
  constexpr size_t kMaxGroupRows = 65535;
  const size_t group_rows = divide_up(launch.items.rows, group.rows);
  const size_t layers = divide_up(group_rows, kMaxGroupRows);
  const Entered cuda = context.enter();
  cuda->check(cuda->launch(cuda_kernel.function, divide_up(launch.items.columns, group.columns),
                           divide_up(group_rows, layers), layers, group.columns, group.rows, 1, 0,
                           stream, arguments.data(), nullptr),
              "launch a kernel");
}

class CudaTextures final : public SharedTextures {
 public:
  CudaTextures(const Context& context, CUstream stream) : context_(context), stream_(stream) {}
  ~CudaTextures() override {
    const Entered cuda = context_.enter();
    for (CUgraphicsResource resource : resources_) graphics_.unregister(resource);
  }

  void add(const Plane& plane) {
    constexpr unsigned kGlTexture2dArray = 0x8C1A;
    CUgraphicsResource resource = nullptr;
    context_.enter()->check(graphics_.register_texture(&resource, plane.texture, kGlTexture2dArray,
                                                       CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD),
                            "share memory with OpenGL");
    resources_.push_back(resource);
    planes_.push_back(plane);
  }

  void fill(std::span<const Address> pictures) override {
    constexpr std::string_view kAction = "hand a picture to OpenGL";
    const Entered cuda = context_.enter();
    cuda->check(graphics_.map(resources_.size(), resources_.data(), stream_), kAction);
    for (size_t layer = 0; layer < pictures.size(); ++layer) {
      for (size_t i = 0; i < planes_.size(); ++i) {
        CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                           .srcDevice = pointer(pictures[layer] + planes_[i].offset),
                           .srcPitch = planes_[i].row_bytes,
                           .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                           .WidthInBytes = planes_[i].row_bytes,
                           .Height = planes_[i].rows};
        cuda->check(graphics_.mapped_layer(&copy.dstArray, resources_[i], layer, 0), kAction);
        cuda->check(graphics_.copy_rows(&copy, stream_), kAction);
      }
    }
    cuda->check(graphics_.unmap(resources_.size(), resources_.data(), stream_), kAction);
    cuda->check(poll([&] { return cuda->stream_query(stream_); }), kAction);
  }

 private:
  const CudaGraphics& graphics_ = CudaGraphics::get();
  const Context& context_;
  CUstream stream_;
  std::vector<CUgraphicsResource> resources_;
  std::vector<Plane> planes_;
};

class CudaSideQueue final : public SideQueue {
 public:
  explicit CudaSideQueue(const Context& context) : context_(context), stream_(context) {
    const Entered cuda = context_.enter();
    // A decoder waits for a short kernel after each picture, which must not queue behind a filter's
    // long ones. The other streams have 0, and less is more urgent.
    constexpr int kPriority = -1;
    cuda->check(
        cuda->stream_create_with_priority(&stream_.handle, CU_STREAM_NON_BLOCKING, kPriority),
        "create a stream");
  }

  void* context() const override { return context_.handle(); }
  void* stream() const override { return stream_.handle; }

  void copy(Address to, const void* from, size_t bytes) override {
    const Entered cuda = context_.enter();
    cuda->check(cuda->copy(pointer(to), reinterpret_cast<CUdeviceptr>(from), bytes, stream_.handle),
                "copy a decoded picture");
  }

  void copy(Address to, Address from, size_t bytes) override {
    const Entered cuda = context_.enter();
    cuda->check(cuda->copy(pointer(to), pointer(from), bytes, stream_.handle), "copy");
  }

  void submit(Kernel& kernel, const Launch& launch) override {
    launch_in(context_, stream_.handle, kernel, launch);
  }

  void finish() override {
    const Entered cuda = context_.enter();
    cuda->check(poll([&] { return cuda->stream_query(stream_.handle); }), "finish a copy");
  }

  std::unique_ptr<SharedTextures> share(std::span<const SharedTextures::Plane> planes) override {
    auto textures = std::make_unique<CudaTextures>(context_, stream_.handle);
    for (const SharedTextures::Plane& plane : planes) textures->add(plane);
    return textures;
  }

 private:
  const Context& context_;
  Stream stream_;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const DeviceInfo& info) : Device(info), context_(info.index) {
    const Entered cuda = context_.enter();
    for (Stream& queue : streams_) {
      cuda->check(cuda->stream_create(&queue.handle, CU_STREAM_NON_BLOCKING), "create a stream");
    }
  }

  std::unique_ptr<Buffer> allocate(size_t bytes) override {
    const Entered cuda = context_.enter();
    auto buffer = std::make_unique<CudaBuffer>(context_);
    cuda->check(cuda->allocate(&buffer->handle, bytes),
                fmt::format("allocate {} MiB on the device", bytes >> 20));
    return buffer;
  }

  std::unique_ptr<PinnedMemory> allocate_pinned(size_t bytes) override {
    const Entered cuda = context_.enter();
    const std::string action = fmt::format("pin {} MiB of host memory", bytes >> 20);
    if (bytes >= kHugePageBytes) {
      auto memory = std::make_unique<PinnedHugePages>(context_, bytes);
      const std::span<std::byte> pages = memory->pages.bytes();
      cuda->check(cuda->pin(pages.data(), pages.size(), 0), action);
      memory->pin.handle = pages.data();
      return memory;
    }
    auto memory = std::make_unique<CudaPinnedMemory>(context_);
    cuda->check(cuda->allocate_host(&memory->handle, bytes, 0), action);
    memory->size = bytes;
    return memory;
  }

  std::unique_ptr<Kernel> load(const KernelCode& code) override {
    const Entered cuda = context_.enter();
    Module& module = modules_.try_emplace(std::string(code.module->source), context_).first->second;
    if (module.handle == nullptr) {
      const std::string_view image = code.module->cuda_image;
      const std::string compiled =
          image.empty() ? compile_for_cuda(code.module->source, context_.architecture()) : "";
      cuda->check(cuda->module_load(&module.handle, image.empty() ? compiled.data() : image.data()),
                  fmt::format("load the kernels on an sm_{} chip (try --backend opencl)",
                              context_.architecture()));
    }
    auto kernel = std::make_unique<CudaKernel>();
    cuda->check(cuda->module_function(&kernel->function, module.handle, code.gpu_name),
                fmt::format("find the kernel {}", code.gpu_name));
    kernel->group = code.gpu_group;
    return kernel;
  }

  std::unique_ptr<SideQueue> open_side_queue() override {
    return std::make_unique<CudaSideQueue>(context_);
  }

  Address locate(const void* pointer) override {
    const auto address = reinterpret_cast<CUdeviceptr>(pointer);
    int owner = 0;
    if (context_.enter()->pointer_attribute(&owner, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address) !=
        CUDA_SUCCESS)
      throw UsageError("the frames are said to be in CUDA memory, and are not all there");
    if (owner != info().index) {
      throw UsageError("the frames are on GPU {}, and the job runs on GPU {}; use --device {}",
                       owner, info().index, owner);
    }
    return {&all_memory_, address};
  }

  void follow_stream(void* other) override {
    const Entered cuda = context_.enter();
    CudaEvent event(context_);
    cuda->check(cuda->event_create(&event.handle, CU_EVENT_DISABLE_TIMING), "create an event");
    cuda->check(cuda->event_record(event.handle, static_cast<CUstream>(other)),
                "record an event in the frames' stream");
    cuda->check(cuda->stream_wait(stream(Queue::compute), event.handle, 0), "order its streams");
  }

  void spin_for(std::chrono::nanoseconds time) override { spin_ = time; }

  void upload(Address to, std::span<const std::byte> from) override {
    const Entered cuda = context_.enter();
    cuda->check(cuda->upload(pointer(to), from.data(), from.size(), stream(Queue::upload)),
                "upload");
  }

  void download(std::span<std::byte> to, Address from) override {
    const Entered cuda = context_.enter();
    cuda->check(cuda->download(to.data(), pointer(from), to.size(), stream(Queue::download)),
                "download");
  }

  void copy(Address to, Address from, size_t bytes) override {
    const Entered cuda = context_.enter();
    cuda->check(cuda->copy(pointer(to), pointer(from), bytes, stream(Queue::compute)), "copy");
  }

  void fill(Address to, std::byte value, size_t bytes) override {
    const Entered cuda = context_.enter();
    cuda->check(
        cuda->fill(pointer(to), std::to_integer<uint8_t>(value), bytes, stream(Queue::compute)),
        "fill a buffer");
  }

  void launch(Kernel& kernel, const Launch& launch) override {
    launch_in(context_, stream(Queue::compute), kernel, launch);
  }

  EventPtr record(Queue queue) override {
    const Entered cuda = context_.enter();
    auto event = std::make_shared<CudaEvent>(context_);
    cuda->check(cuda->event_create(&event->handle, CU_EVENT_DEFAULT), "create an event");
    cuda->check(cuda->event_record(event->handle, stream(queue)), "record an event");
    return event;
  }

  void queue_wait(Queue queue, const EventPtr& event) override {
    const Entered cuda = context_.enter();
    cuda->check(cuda->stream_wait(stream(queue), handle_of(*event), 0), "order its streams");
  }

  void host_wait(const Event& event) override {
    const Entered cuda = context_.enter();
    cuda->check(poll([&] { return cuda->event_query(handle_of(event)); }, spin_),
                "finish its work");
  }

  std::chrono::nanoseconds elapsed(const Event& from, const Event& to) override {
    const Entered cuda = context_.enter();
    float milliseconds = 0;
    cuda->check(cuda->event_elapsed(&milliseconds, handle_of(from), handle_of(to)),
                "time its work");
    return std::chrono::round<std::chrono::nanoseconds>(
        std::chrono::duration<double, std::milli>(milliseconds));
  }

 private:
  CUstream stream(Queue queue) const { return streams_[static_cast<size_t>(queue)].handle; }

  Context context_;
  std::array<Stream, kQueueCount> streams_{Stream(context_), Stream(context_), Stream(context_)};
  std::map<std::string, Module> modules_;
  CudaBuffer all_memory_{context_};  // from address zero
  std::chrono::nanoseconds spin_ = kShortestPause;
};

}  // namespace

std::vector<DeviceInfo> list_cuda_devices() {
  const CudaDriver& cuda = CudaDriver::get();
  int version = 0;
  const CUresult answer = cuda.driver_version(&version);
  if (answer == CUDA_ERROR_STUB_LIBRARY)
    throw Absent("libcuda.so.1 is the toolkit's stub; CUDA needs an NVIDIA GPU and its driver");
  cuda.check(answer, "read the driver's version");
  if (version / 1000 < CUDA_VERSION / 1000) {
    throw Error("the driver supports CUDA {}, and this build needs CUDA {}; update the driver",
                version / 1000, CUDA_VERSION / 1000);
  }
  int count = 0;
  if (const CUresult started = cuda.init(0); started != CUDA_ERROR_NO_DEVICE) {
    cuda.check(started, "start");
    cuda.check(cuda.device_count(&count), "count its devices");
  }
  if (count == 0) throw Absent("the CUDA driver found no GPU");

  std::vector<DeviceInfo> devices;
  for (int index = 0; index < count; ++index) {
    CUdevice device = 0;
    std::array<char, 256> name{};
    size_t memory = 0;
    cuda.check(cuda.device_get(&device, index), "find the device");
    cuda.check(cuda.device_name(name.data(), name.size(), device), "read the device's name");
    cuda.check(cuda.device_memory(&memory, device), "read the device's memory size");
    devices.push_back({Backend::cuda, index, name.data(), memory, true});
  }
  return devices;
}

std::unique_ptr<Device> open_cuda_device(const DeviceInfo& info) {
  return std::make_unique<CudaDevice>(info);
}

}  // namespace headrace
