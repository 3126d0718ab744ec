#include "engine/copying/frame_copier.h"

#include <sys/mman.h>

#include <cstring>
#include <utility>

#include "backend/cpu/cpu_device.h"
#include "base/arithmetic.h"
#include "base/host_memory.h"

namespace headrace {

extern const GpuModule kFrameCopierModule;

namespace {

template <size_t kUnit>
void copy_units(std::byte* to, const std::byte* from, const PlaneCopy& copy) {
  for (int x = 0; x < copy.columns; ++x)
    std::memcpy(to + x * copy.to.column, from + x * copy.from.column, kUnit);
}

bool has_packed_rows(const PlaneCopy& copy) {
  return copy.from.column == copy.unit && copy.to.column == copy.unit;
}

void copy_rows(const CpuTask& task) {
  const auto& copy = task.parameters_as<PlaneCopy>();
  const long row_bytes = long{copy.columns} * copy.unit;
  const bool rows_adjoin =
      has_packed_rows(copy) && copy.from.row == row_bytes && copy.to.row == row_bytes;
  for (auto row = static_cast<long>(task.first_row); row < static_cast<long>(task.end_row);) {
    const long frame = row / copy.rows;
    const long y = row % copy.rows;
    const std::byte* from = task.buffers[0] + frame * copy.from.frame + y * copy.from.row;
    std::byte* to = task.buffers[1] + frame * copy.to.frame + y * copy.to.row;
    const long rows =
        rows_adjoin ? std::min(copy.rows - y, static_cast<long>(task.end_row) - row) : 1;
    row += rows;
    if (!has_packed_rows(copy)) {
      const auto copy_row = copy.unit == 1   ? copy_units<1>
                            : copy.unit == 2 ? copy_units<2>
                            : copy.unit == 4 ? copy_units<4>
                                             : copy_units<8>;
      copy_row(to, from, copy);
    } else if (copy.bypasses_cache != 0) {
      stream_bytes(to, from, rows * row_bytes);
    } else {
      std::memcpy(to, from, rows * row_bytes);
    }
  }
}

PlaneCopy plan_copy(PlaneSteps to, PlaneSteps from, int64_t frames, Plane shape, size_t unit) {
  PlaneCopy copy{
      from, to, static_cast<int>(frames), shape.rows, shape.columns, static_cast<int>(unit)};
  // Sound has a row a frame, and so is one picture.
  if (shape.rows == 1) {
    std::swap(copy.frames, copy.rows);
    copy.from.row = copy.from.frame;
    copy.to.row = copy.to.frame;
  }
  return copy;
}

// A GPU needs several bytes from each item to reach its memory's speed.
void widen_units(PlaneCopy& copy, Address to, Address from) {
  if (!has_packed_rows(copy)) return;
  const long row_bytes = long{copy.columns} * copy.unit;
  const auto all = static_cast<size_t>(row_bytes | copy.from.frame | copy.from.row | copy.to.frame |
                                       copy.to.row) |
                   to.offset | from.offset;
  while (copy.unit < 8 && all % (2 * copy.unit) == 0) copy.unit *= 2;
  copy.columns = static_cast<int>(row_bytes / copy.unit);
  copy.from.column = copy.to.column = copy.unit;
}

void touch_page_tables(const CpuTask& task) {
  const size_t first = task.first_row * kHugePageBytes;
  const size_t end = std::min(task.end_row * kHugePageBytes, task.parameters_as<size_t>());
  touch_pages(task.buffers[0] + first, end - first);
}

// This leaves the bytes as they are. If it fails, the copy's own faults do the work.
void populate_pages(const CpuTask& task) {
  madvise(task.buffers[0] + task.first_row * kHugePageBytes,
          (task.end_row - task.first_row) * kHugePageBytes, MADV_POPULATE_WRITE);
}

struct HostPlace final : Buffer {
  explicit HostPlace(std::byte* place) : first(place) {}
  std::span<std::byte> host_bytes() override { return {first, 1}; }
  std::byte* first;
};

}  // namespace

// On the host, an item is a byte.
KernelCode plane_copy_code() {
  return {&kFrameCopierModule, "copy_plane", {64, 4}, copy_rows, 1.0 / 32};
}

FrameCopier::FrameCopier(Device& device, int threads)
    : own_cores_(device.info().backend == Backend::cpu ? nullptr : open_cpu_device(threads)),
      cores_(own_cores_ ? *own_cores_ : device),
      on_host_(cores_),
      on_device_(device),
      host_kernel_(on_host_.load(plane_copy_code())),
      touch_kernel_(on_host_.load({.cpu = touch_page_tables})),
      populate_kernel_(on_host_.load({.cpu = populate_pages})),
      bytes_populated_at_once_(2 * kHugePageBytes * usable_threads(threads)) {}

void FrameCopier::populate(const FrameView& buffer, int64_t frames, const StreamFormat& format) {
  for (size_t i = 0; i < format.planes.size(); ++i) {
    const PlaneView& plane = buffer.planes.at(i);
    const auto stride = static_cast<size_t>(plane.strides.frame);
    if (plane.host == nullptr || stride > format.frame_stride()) continue;
    const auto start = reinterpret_cast<uintptr_t>(plane.host);
    const uintptr_t needed = start + frames * stride;
    auto& [filled_to, populated_to] = progress_.at(i);
    // Any other buffer may be new, even at an old address.
    if (std::exchange(filled_to, needed) != start) populated_to = start;
    const uintptr_t first = round_up(std::max(populated_to, start), kHugePageBytes);
    const uintptr_t end =
        std::min(start + (buffer.count - 1) * stride, needed + bytes_populated_at_once_);
    if (needed <= populated_to || end < first + 2 * kHugePageBytes) continue;
    const size_t pages = (end - first) / kHugePageBytes;
    HostPlace place(plane.host + (first - start));
    on_host_.launch(populate_kernel_, {kHugePageBytes, pages}, {}, {{&place}}, pages);
    populated_to = first + pages * kHugePageBytes;
  }
}

void FrameCopier::touch(const BorrowedBuffer& borrowed) {
  HostPlace first(const_cast<std::byte*>(borrowed.first.get()));
  on_host_.launch(touch_kernel_, {kHugePageBytes, divide_up(borrowed.bytes, kHugePageBytes)},
                  {{&first}}, {}, borrowed.bytes);
}

void FrameCopier::copy(const FrameView& to, const FrameView& from, const StreamFormat& format,
                       Caching caching) {
  for (size_t i = 0; i < format.planes.size(); ++i) {
    const PlaneView& target = to.planes.at(i);
    const PlaneView& source = from.planes.at(i);
    PlaneCopy copy = plan_copy(target.strides, source.strides, from.count, format.planes[i],
                               sample_bytes(format.sample_type));
    const size_t rows = static_cast<size_t>(copy.frames) * copy.rows;
    if (from.is_on_device) {
      if (device_kernel_ == nullptr) device_kernel_ = &on_device_.load(plane_copy_code());
      widen_units(copy, target.device, source.device);
      on_device_.launch(*device_kernel_, {static_cast<size_t>(copy.columns), rows}, {source.device},
                        {target.device}, copy);
      continue;
    }
    copy.bypasses_cache = caching == Caching::bypass ? 1 : 0;
    HostPlace first_from(source.host);
    HostPlace first_to(target.host);
    on_host_.launch(host_kernel_, {static_cast<size_t>(copy.columns) * copy.unit, rows},
                    {{&first_from}}, {{&first_to}}, copy);
  }
}

}  // namespace headrace
