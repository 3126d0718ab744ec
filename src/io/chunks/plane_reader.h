#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "engine/source.h"
#include "io/chunks/codecs.h"

namespace headrace::chunks {

// An array that is stored in chunks of one shape. Those at its edges reach past it.
struct Grid {
  std::vector<int64_t> shape;
  std::vector<int64_t> chunk;
  size_t value_bytes = 0;
  size_t plane_values = 0;  // the last axes make a plane of so many, and the others count planes

  // The number of axes that count planes.
  size_t leading_axes() const;
  bool spans_planes() const;
  // The limit of PlaneReader that it passes, for a message. Empty if there is none.
  std::string excess() const;
};

// Gives such an array's planes in order. It decodes each chunk once, on many cores.
class PlaneReader : public std::enable_shared_from_this<PlaneReader> {
 public:
  // Fills `to` with the chunk whose first value is at `start`, in C order. If the chunk is damaged,
  // it gives the reason. Many threads call it at once.
  using Load = std::function<std::string(std::span<const int64_t> start, Space to)>;
  // For the plane at `index` in a request, which has zeros in place of a damaged chunk.
  using Report = std::function<void(size_t index, const std::string& reason)>;

  // The grid must have no excess().
  PlaneReader(Grid grid, Load load, int threads);

  // As in Source: calls come one at a time, and the functions that they give run side by side.
  std::function<void()> read(int64_t first, size_t count, const ReadRequest& request,
                             Report report);

 private:
  struct Slab;
  struct Run;

  std::string read_tile(const Run& run, size_t tile, const ReadRequest& request) const;
  void copy_tile(const std::byte* from, std::span<const int64_t> start, size_t axis,
                 std::byte* to) const;

  Grid grid_;
  Load load_;
  int threads_;
  size_t leading_axes_;
  size_t band_axes_;                   // up to the first along which a chunk spans planes
  std::vector<size_t> chunk_strides_;  // in bytes
  std::vector<size_t> plane_strides_;
  size_t chunk_bytes_ = 0;
  size_t tiles_ = 1;  // the chunks that a plane lies in
  bool is_plane_a_chunk_ = true;
  // Those that later planes may need, by their starts.
  std::map<std::vector<int64_t>, std::shared_ptr<Slab>> slabs_;
};

}  // namespace headrace::chunks
