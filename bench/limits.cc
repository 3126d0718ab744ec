// Measures what bounds a streaming job: the bus, and reading a cached file into pinned memory on
// all cores, by the faster of pread() and a mapping. Prints both in input frames a second, as JSON.
//
// usage: headrace_limits FILE BYTES_IN BYTES_OUT, where the bytes are those of one input frame

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <iostream>
#include <thread>
#include <vector>

#include "backend/cpu/cpu_device.h"
#include "backend/registry.h"
#include "base/error.h"
#include "io/mapped_file.h"

namespace headrace {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Copies run both ways at once with nothing between them: no kernel, no events and no waits.
double bus_limit(Device& device, size_t bytes_in, size_t bytes_out, size_t frames_per_copy) {
  const size_t up = frames_per_copy * bytes_in;
  const size_t down = frames_per_copy * bytes_out;
  constexpr size_t kSlots = 4;
  const auto host = device.allocate_pinned(kSlots * (up + down));
  const auto input = device.allocate(up);
  const auto output = device.allocate(down);
  const size_t copies = (size_t{24} << 30) / (up + down);
  const Clock::time_point start = Clock::now();
  for (size_t i = 0; i < copies; ++i) {
    const auto slot = host->bytes().subspan(i % kSlots * (up + down), up + down);
    device.upload({input.get()}, slot.first(up));
    device.download(slot.last(down), {output.get()});
  }
  device.quiesce();
  return static_cast<double>(copies * frames_per_copy) / seconds_since(start);
}

double read_limit(Device& device, const char* path, size_t frame_bytes, int threads, bool maps) {
  const size_t frames = std::filesystem::file_size(path) / frame_bytes;
  const auto host = device.allocate_pinned(2 * frame_bytes * threads);
  const int file = open(path, O_RDONLY);
  MappedFile mapping(file);
  std::atomic<size_t> next = 0;
  std::atomic<size_t> frames_read = 0;
  const Clock::time_point start = Clock::now();
  {
    std::vector<std::jthread> readers(threads);
    for (size_t lane = 0; lane < readers.size(); ++lane) {
      readers[lane] = std::jthread([&, lane] {
        for (size_t frame = next++, turn = 0; frame < frames; frame = next++, ++turn) {
          std::byte* slot = host->bytes().data() + (2 * lane + turn % 2) * frame_bytes;
          const auto offset = static_cast<off_t>(frame * frame_bytes);
          const bool whole =
              maps ? mapping.copy({slot, frame_bytes}, offset)
                   : pread(file, slot, frame_bytes, offset) == static_cast<ssize_t>(frame_bytes);
          frames_read += whole ? 1 : 0;
        }
      });
    }
  }
  const double elapsed = seconds_since(start);
  close(file);
  if (frames_read != frames) throw Error("{}: cannot be read", path);
  return static_cast<double>(frames) / elapsed;
}

void measure(const char* path, size_t frame_bytes, size_t bytes_out) {
  const std::unique_ptr<Device> device = open_device({}).device;
  double bus = 0;
  for (const size_t frames_per_copy : {1, 8}) {
    if (device->info().is_gpu)
      bus = std::max(bus, bus_limit(*device, frame_bytes, bytes_out, frames_per_copy));
  }
  double read = 0;
  for (const bool maps : {false, true}) {
    read = std::max(read, read_limit(*device, path, frame_bytes, available_cores(), maps));
  }
  fmt::print("{{\"bus\": {:.0f}, \"file read\": {:.0f}}}\n", bus, read);
}

}  // namespace
}  // namespace headrace

int main(int count, char** words) {
  try {
    if (count != 4) throw headrace::Error("usage: headrace_limits FILE BYTES_IN BYTES_OUT");
    headrace::measure(words[1], std::stoull(words[2]), std::stoull(words[3]));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
