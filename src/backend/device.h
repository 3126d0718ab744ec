#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "backend/kernel.h"

namespace headrace {

enum class Backend { cuda, opencl, cpu };

struct DeviceInfo {
  Backend backend = Backend::cpu;
  int index = 0;
  std::string name;
  uint64_t memory_bytes = 0;
  bool is_gpu = false;
  bool has_float64 = true;
};

// Throws Error if the device has no float64.
void require_float64(const DeviceInfo& device);

// Commands run in order within a queue. Only events order one queue against another.
enum class Queue { upload, compute, download };
constexpr size_t kQueueCount = 3;

// Something that a device made. It must be destroyed before the device, and after the commands
// that use it have finished.
class Resource {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

class Buffer : public Resource {
 public:
  // The buffer's own bytes on a device that computes in host memory; empty on any other.
  virtual std::span<std::byte> host_bytes() { return {}; }
};

class PinnedMemory : public Resource {
 public:
  virtual std::span<std::byte> bytes() = 0;
};

class Kernel : public Resource {};
class Event : public Resource {};
using EventPtr = std::shared_ptr<Event>;

struct Address {
  Buffer* buffer = nullptr;
  size_t offset = 0;

  Address operator+(size_t bytes) const { return {buffer, offset + bytes}; }
};

constexpr size_t kMaxKernelBuffers = 16;
constexpr int kBandRows = 8;

struct Launch {
  Extent items;
  std::span<const Address> inputs;
  std::span<const Address> outputs;  // may be read as well
  std::span<const std::byte> parameters;
};

// OpenGL's array textures, one for each plane of some pictures, which a device writes with no
// download. Their context must be current for all calls.
class SharedTextures : public Resource {
 public:
  struct Plane {
    unsigned texture = 0;  // its name
    size_t offset = 0;     // in a picture
    size_t row_bytes = 0;
    size_t rows = 0;
  };

  // Each picture goes to a layer, from the first on. They have been read on return.
  virtual void fill(std::span<const Address> pictures) = 0;
};

// A CUDA stream for work on a thread of its own, such as a video decoder's.
class SideQueue : public Resource {
 public:
  virtual void* context() const = 0;
  virtual void* stream() const = 0;
  // From an address in the device's memory.
  virtual void copy(Address to, const void* from, size_t bytes) = 0;
  virtual void copy(Address to, Address from, size_t bytes) = 0;
  virtual void submit(Kernel& kernel, const Launch& launch) = 0;
  virtual void finish() = 0;
  // Throws Error unless the current OpenGL context is on this GPU. The queue must outlive them.
  virtual std::unique_ptr<SharedTextures> share(std::span<const SharedTextures::Plane> planes) = 0;
};

// One thread at a time calls a device, except that any thread may allocate, open a side queue and
// call host_wait(). Commands may return before they run: host memory given to one stays untouched
// until a later event completes. Sizes and extents are never zero. Failures throw Error.
class Device {
 public:
  explicit Device(DeviceInfo info) : info_(std::move(info)) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  const DeviceInfo& info() const { return info_; }

  virtual std::unique_ptr<Buffer> allocate(size_t bytes) = 0;
  virtual std::unique_ptr<PinnedMemory> allocate_pinned(size_t bytes) = 0;
  virtual std::unique_ptr<Kernel> load(const KernelCode& code) = 0;
  // Null on any device but a CUDA one.
  virtual std::unique_ptr<SideQueue> open_side_queue() { return nullptr; }
  // For memory that another CUDA library allocated. Both throw UsageError on any other device.
  virtual Address locate(const void* pointer);
  // The compute queue waits for all that is now in that library's stream.
  virtual void follow_stream(void* stream);
  // How long host_wait() may keep a core busy before it sleeps, and so wakes later.
  virtual void spin_for(std::chrono::nanoseconds /*time*/) {}

  // On Queue::upload and Queue::download.
  virtual void upload(Address to, std::span<const std::byte> from) = 0;
  virtual void download(std::span<std::byte> to, Address from) = 0;

  // On Queue::compute. The two ranges of a copy do not overlap.
  virtual void copy(Address to, Address from, size_t bytes) = 0;
  virtual void fill(Address to, std::byte value, size_t bytes) = 0;
  virtual void launch(Kernel& kernel, const Launch& launch) = 0;
  // Until a call with 0: a launch of so many rows depends on other such launches only by the same
  // band of kBandRows. So a CPU can take a band through them all while it is in the cache.
  virtual void work_in_bands(size_t /*rows*/) {}

  // The event completes when everything now in the queue has finished.
  virtual EventPtr record(Queue queue) = 0;
  virtual void queue_wait(Queue queue, const EventPtr& event) = 0;
  virtual void host_wait(const Event& event) = 0;
  // Both events have completed.
  virtual std::chrono::nanoseconds elapsed(const Event& from, const Event& to) = 0;

  // Waits for all queues, so that memory can be freed. A device that has failed runs nothing more,
  // so errors are not reported here.
  void quiesce() noexcept;

 private:
  DeviceInfo info_;
};

}  // namespace headrace
