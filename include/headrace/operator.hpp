#pragma once

// A step of your own, with history, for every back end. docs/cpp.md is the guide.

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <type_traits>

#include "headrace/stream.hpp"

namespace headrace::v2 {

// A place in the device's memory. A frame there is its planes one after another, with no gaps.
struct Address {
  void* buffer = nullptr;
  size_t offset = 0;
  size_t end = 0;  // the offset that a copy or a fill must not pass

  Address operator+(size_t bytes) const { return {buffer, offset + bytes, end}; }
};

// `Parameters` mirrors the struct that is the kernel's last argument.
template <class Parameters>
struct Kernel {
  static_assert(std::is_trivially_copyable_v<Parameters>);
  const void* code = nullptr;
};

// The device. Commands take effect in the order given, and what it makes lasts as the stream does.
class Compute {
 public:
  // Its first contents are undefined.
  virtual Address allocate(size_t bytes) = 0;
  // A table. For prepare() only.
  virtual Address store(std::span<const std::byte> bytes) = 0;
  virtual void copy(Address to, Address from, size_t bytes) = 0;
  virtual void fill(Address to, std::byte value, size_t bytes) = 0;

  // From text in the dialect of docs/kernels.md. For prepare() only.
  template <class Parameters>
  Kernel<Parameters> compile(std::string_view text, std::string_view name) {
    return {compile_code(text, name, sizeof(Parameters))};
  }
  // A GPU also runs items past those asked for, which the kernel must ignore.
  template <class Parameters>
  void launch(Kernel<Parameters> kernel, Shape items, std::initializer_list<Address> inputs,
              std::initializer_list<Address> outputs,
              const std::type_identity_t<Parameters>& parameters) {
    launch_code(kernel.code, items, inputs, outputs, &parameters);
  }

 protected:
  ~Compute() = default;

 private:
  virtual const void* compile_code(std::string_view text, std::string_view name,
                                   size_t parameter_bytes) = 0;
  virtual void launch_code(const void* code, Shape items, std::span<const Address> inputs,
                           std::span<const Address> outputs, const void* parameters) = 0;
};

// All counts are in frames.
struct Contract {
  Format output;  // its rate follows from the two last numbers; more frames than it takes are
                  // progressive
  // How far it looks before and after the frames in hand.
  int64_t past = 0;
  int64_t future = 0;
  // A step takes `consumes` frames and gives at most `produces`.
  int64_t consumes = 1;
  int64_t produces = 1;
};

// The frames in hand, [0, size()), and those round them, [-past, size() + future). Beyond the ends
// of a sequence, pictures repeat and sound is silent. Sound is contiguous.
class Window {
 public:
  // Whole steps, except that a sequence's last step may be short.
  virtual int64_t size() const = 0;
  // The number of frame 0 in its sequence.
  virtual int64_t position() const = 0;
  virtual Address operator[](int64_t frame) const = 0;
  virtual Properties properties(int64_t frame) const = 0;

 protected:
  ~Window() = default;
};

// Hands out buffers for results, in order. The operator must fill all that it takes.
class Output {
 public:
  // It has the time and the field order of that frame of the window, or follows an earlier result
  // of the same one.
  virtual Address add_picture(int64_t frame) = 0;
  virtual Address add_samples(int64_t count) = 0;

 protected:
  ~Output() = default;
};

// Its results must not depend on how many frames a call is given. One stream at a time uses it.
class Operator {
 public:
  virtual ~Operator() = default;

  // First, and again if a file's format changes. It may throw to refuse the input.
  virtual Contract declare(const Format& input) = 0;
  // After that: compiles kernels, and allocates state.
  virtual void prepare(Compute& compute) = 0;
  // Before each sequence: puts the state in its starting condition.
  virtual void reset(Compute& /*compute*/) {}
  virtual void process(const Window& input, Output& output, Compute& compute) = 0;
};

}  // namespace headrace::v2
