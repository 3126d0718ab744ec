#include "io/chunks/plane_reader.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>

#include "base/arithmetic.h"
#include "engine/array.h"
#include "io/chunks/workers.h"

namespace headrace::chunks {
namespace {

// The number of axes if there is none.
size_t first_spanning_axis(const Grid& grid) {
  const size_t leading = grid.leading_axes();
  for (size_t i = 0; i < leading; ++i) {
    if (grid.chunk[i] > 1) return i;
  }
  return grid.shape.size();
}

}  // namespace

size_t Grid::leading_axes() const {
  size_t axes = shape.size() - 1;
  for (size_t values = shape.back(); values < plane_values;) values *= shape[--axes];
  return axes;
}

bool Grid::spans_planes() const { return first_spanning_axis(*this) < shape.size(); }

std::string Grid::excess() const {
  constexpr int kMaxHeldGib = 4;
  constexpr int kMaxHeldChunks = 1 << 20;
  const size_t first_whole_axis = std::min(first_spanning_axis(*this) + 1, leading_axes());
  auto bytes = static_cast<double>(value_bytes);
  double count = 1;
  for (size_t i = 0; i < shape.size(); ++i) {
    bytes *= static_cast<double>(chunk[i]);
    if (i >= first_whole_axis)
      count *= std::ceil(static_cast<double>(shape[i]) / static_cast<double>(chunk[i]));
  }
  const std::string start = "has chunks of " + shape_text(chunk);
  if (bytes > kMaxChunkBytes)
    return fmt::format("{}, and a chunk may take at most {} MiB", start, kMaxChunkBytes >> 20);
  if (count > kMaxHeldChunks)
    return fmt::format("{}, and at most {} can be in use at once", start, kMaxHeldChunks);
  if (const double held = count * bytes / 0x1p30; held > kMaxHeldGib) {
    return fmt::format("{}, of which {:.1f} GiB would be held at once, and the limit is {} GiB",
                       start, held, kMaxHeldGib);
  }
  return "";
}

// The chunks that some planes share.
struct PlaneReader::Slab {
  struct Chunk {
    std::mutex mutex;
    std::unique_ptr<std::byte[]> values;  // a vector would be cleared
    std::string trouble;
  };

  explicit Slab(size_t count) : chunks(count) {}

  std::vector<Chunk> chunks;
};

// Planes that follow each other in a request, and lie in the same chunks.
struct PlaneReader::Run {
  std::vector<int64_t> start;   // of the first of those
  std::shared_ptr<Slab> slab;   // null if they hold only one plane
  size_t first = 0;             // in the request
  std::vector<size_t> offsets;  // of each plane's part in a chunk
};

PlaneReader::PlaneReader(Grid grid, Load load, int threads)
    : grid_(std::move(grid)),
      load_(std::move(load)),
      threads_(threads),
      leading_axes_(grid_.leading_axes()),
      band_axes_(grid_.spans_planes() ? first_spanning_axis(grid_) + 1 : 0),
      chunk_strides_(grid_.shape.size()),
      plane_strides_(grid_.shape.size()),
      chunk_bytes_(grid_.value_bytes) {
  size_t plane_bytes = grid_.value_bytes;
  for (size_t i = grid_.shape.size(); i-- > 0;) {
    chunk_strides_[i] = std::exchange(chunk_bytes_, chunk_bytes_ * grid_.chunk[i]);
    if (i < leading_axes_) continue;
    plane_strides_[i] = std::exchange(plane_bytes, plane_bytes * grid_.shape[i]);
    tiles_ *= divide_up(grid_.shape[i], grid_.chunk[i]);
    is_plane_a_chunk_ = is_plane_a_chunk_ && grid_.shape[i] == grid_.chunk[i];
  }
}

std::function<void()> PlaneReader::read(int64_t first, size_t count, const ReadRequest& request,
                                        Report report) {
  std::vector<Run> runs;
  for (size_t index = 0; index < count; ++index) {
    std::vector<int64_t> start(grid_.shape.size());
    size_t offset = 0;
    int64_t rest = first + static_cast<int64_t>(index);
    for (size_t i = leading_axes_; i-- > 0; rest /= grid_.shape[i]) {
      const int64_t at = rest % grid_.shape[i];
      start[i] = at - at % grid_.chunk[i];
      offset += (at - start[i]) * chunk_strides_[i];
    }
    if (runs.empty() || runs.back().start != start) runs.push_back({start, nullptr, index});
    runs.back().offsets.push_back(offset);
    if (band_axes_ == 0 || runs.back().slab) continue;
    if (!slabs_.empty() &&
        !std::equal(start.data(), start.data() + band_axes_, slabs_.begin()->first.begin()))
      slabs_.clear();
    std::shared_ptr<Slab>& slab = slabs_[start];
    if (!slab) slab = std::make_shared<Slab>(tiles_);
    runs.back().slab = slab;
  }
  return [this, self = shared_from_this(), runs = std::move(runs), request,
          report = std::move(report)]() mutable {
    std::mutex mutex;
    std::map<size_t, std::string> troubles;
    share_out(runs.size() * tiles_, chunk_bytes_, threads_, [&](size_t task) {
      std::string trouble = read_tile(runs[task / tiles_], task % tiles_, request);
      if (trouble.empty()) return;
      const std::lock_guard lock(mutex);
      troubles[task] = std::move(trouble);
    });
    for (auto at = troubles.begin(); at != troubles.end();) {
      const size_t run = at->first / tiles_;
      for (size_t i = 0; i < runs[run].offsets.size(); ++i) report(runs[run].first + i, at->second);
      at = troubles.lower_bound((run + 1) * tiles_);
    }
    // The batch may keep this function long after it has any use for the slabs.
    runs.clear();
  };
}

std::string PlaneReader::read_tile(const Run& run, size_t tile, const ReadRequest& request) const {
  std::vector<int64_t> start = run.start;
  auto rest = static_cast<int64_t>(tile);
  for (size_t i = start.size(); i-- > leading_axes_;) {
    const int64_t count = divide_up(grid_.shape[i], grid_.chunk[i]);
    start[i] = rest % count * grid_.chunk[i];
    rest /= count;
  }
  const auto load = [&](std::byte* to) {
    std::string trouble = load_(start, {to, chunk_bytes_});
    if (!trouble.empty()) std::memset(to, 0, chunk_bytes_);
    return trouble;
  };
  if (!run.slab && is_plane_a_chunk_) return load(request.frame(run.first).data());

  std::byte* values = nullptr;
  std::string trouble;
  if (run.slab) {
    Slab::Chunk& chunk = run.slab->chunks[tile];
    const std::lock_guard lock(chunk.mutex);
    if (!chunk.values) {
      auto fresh = std::make_unique_for_overwrite<std::byte[]>(chunk_bytes_);
      chunk.trouble = load(fresh.get());
      chunk.values = std::move(fresh);
    }
    values = chunk.values.get();
    trouble = chunk.trouble;
  } else {
    thread_local std::vector<std::byte> buffer;
    values = space_in(buffer, chunk_bytes_).data();
    trouble = load(values);
  }
  for (size_t i = 0; i < run.offsets.size(); ++i)
    copy_tile(values + run.offsets[i], start, leading_axes_, request.frame(run.first + i).data());
  return trouble;
}

void PlaneReader::copy_tile(const std::byte* from, std::span<const int64_t> start, size_t axis,
                            std::byte* to) const {
  const size_t count = std::min(grid_.chunk[axis], grid_.shape[axis] - start[axis]);
  to += start[axis] * plane_strides_[axis];
  const auto is_whole = [&](size_t i) { return grid_.chunk[i] == grid_.shape[i]; };
  // Whole rows, or whole pixels of several colours, are copied at once.
  size_t whole_from = start.size();
  while (whole_from > axis + 1 && is_whole(whole_from - 1)) --whole_from;
  if (whole_from == axis + 1) {
    std::memcpy(to, from, count * plane_strides_[axis]);
    return;
  }
  for (size_t i = 0; i < count; ++i)
    copy_tile(from + i * chunk_strides_[axis], start, axis + 1, to + i * plane_strides_[axis]);
}

}  // namespace headrace::chunks
