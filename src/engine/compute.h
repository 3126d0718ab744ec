#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

#include "backend/device.h"
#include "base/error.h"
#include "engine/sample_type.h"

namespace headrace {

// The device as an operator sees it: commands take effect in the order given. What it allocates
// and loads lasts until the operator's next prepare().
class Compute {
 public:
  explicit Compute(Device& device) : device_(device) {}

  // Persistent state or scratch space. Its first contents are undefined.
  Address allocate(size_t bytes);
  // Frees what allocate() gave. It waits for every command so far.
  void release(Address buffer);
  // A table that stays on the device. For prepare() only: it waits for the copy.
  template <class Value>
  Address store(std::vector<Value> values) {
    const Address table = allocate(values.size() * sizeof(Value));
    upload(table, std::as_bytes(std::span(values)));
    return table;
  }
  // Gives such a table new values, no more than it had. It waits for every command so far.
  template <class Value>
  void replace(Address table, const std::vector<Value>& values) {
    device_.queue_wait(Queue::upload, device_.record(Queue::compute));
    upload(table, std::as_bytes(std::span(values)));
  }
  // As store(), in f32 or f64.
  Address store_as(SampleType real, const std::vector<double>& values) {
    return real == SampleType::f64 ? store(values)
                                   : store(std::vector<float>(values.begin(), values.end()));
  }
  // A few numbers that the host needs before it can go on. It waits for every command so far.
  template <class Value>
  std::vector<Value> fetch(Address from, size_t count) {
    std::vector<Value> values(count);
    fetch_bytes(std::as_writable_bytes(std::span(values)), from);
    return values;
  }
  void fetch_bytes(std::span<std::byte> to, Address from);
  Kernel& load(const KernelCode& code);
  const DeviceInfo& device() const { return device_.info(); }

  void copy(Address to, Address from, size_t bytes);
  void fill(Address to, std::byte value, size_t bytes);

  template <class Parameters>
  void launch(Kernel& kernel, Extent items, std::initializer_list<Address> inputs,
              std::initializer_list<Address> outputs, const Parameters& parameters) {
    static_assert(std::is_trivially_copyable_v<Parameters>);
    submit(kernel, {items, inputs, outputs, std::as_bytes(std::span(&parameters, 1))});
  }
  void submit(Kernel& kernel, const Launch& launch);
  // For the launches that `work` makes, as Device::work_in_bands() says.
  void in_bands(size_t rows, const std::function<void()>& work);

 private:
  void upload(Address to, std::span<const std::byte> bytes);

  Device& device_;
  std::vector<std::unique_ptr<Resource>> resources_;
};

// The kernels of one module, by the names in their text.
class KernelSet {
 public:
  KernelSet(Compute& compute, const GpuModule& module, std::vector<KernelCode> codes)
      : compute_(compute) {
    for (KernelCode& code : codes) {
      code.module = &module;
      kernels_[code.gpu_name] = &compute.load(code);
    }
  }

  Compute& compute() const { return compute_; }

  template <class Parameters>
  void run(std::string_view name, int columns, int rows, std::initializer_list<Address> inputs,
           std::initializer_list<Address> outputs, const Parameters& parameters) const {
    compute_.launch(*kernels_.at(name), {static_cast<size_t>(columns), static_cast<size_t>(rows)},
                    inputs, outputs, parameters);
  }

 private:
  Compute& compute_;
  std::map<std::string_view, Kernel*> kernels_;
};

}  // namespace headrace
