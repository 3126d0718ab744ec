#include "engine/compute.h"

#include <algorithm>

#include "base/error.h"

namespace headrace {

Address Compute::allocate(size_t bytes) {
  std::unique_ptr<Buffer> buffer = device_.allocate(std::max<size_t>(bytes, 1));
  const Address address{buffer.get()};
  resources_.push_back(std::move(buffer));
  return address;
}

void Compute::release(Address buffer) {
  device_.host_wait(*device_.record(Queue::compute));
  std::erase_if(resources_, [&](const auto& one) { return one.get() == buffer.buffer; });
}

void Compute::upload(Address to, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  device_.upload(to, bytes);
  device_.host_wait(*device_.record(Queue::upload));
}

void Compute::fetch_bytes(std::span<std::byte> to, Address from) {
  device_.queue_wait(Queue::download, device_.record(Queue::compute));
  device_.download(to, from);
  try {
    device_.host_wait(*device_.record(Queue::download));
  } catch (...) {
    device_.quiesce();  // before `to` is freed
    throw;
  }
}

Kernel& Compute::load(const KernelCode& code) {
  resources_.push_back(device_.load(code));
  return static_cast<Kernel&>(*resources_.back());
}

void Compute::copy(Address to, Address from, size_t bytes) {
  if (bytes > 0) device_.copy(to, from, bytes);
}

void Compute::fill(Address to, std::byte value, size_t bytes) {
  if (bytes > 0) device_.fill(to, value, bytes);
}

void Compute::submit(Kernel& kernel, const Launch& launch) {
  if (launch.inputs.size() + launch.outputs.size() > kMaxKernelBuffers) {
    throw Error("a kernel takes at most {} buffers", kMaxKernelBuffers);
  }
  if (launch.items.columns > 0 && launch.items.rows > 0) device_.launch(kernel, launch);
}

void Compute::in_bands(size_t rows, const std::function<void()>& work) {
  device_.work_in_bands(rows);
  try {
    work();
  } catch (...) {
    device_.work_in_bands(0);
    throw;
  }
  device_.work_in_bands(0);
}

}  // namespace headrace
