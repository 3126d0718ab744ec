#pragma once

#include <array>
#include <vector>

#include "engine/compute.h"
#include "engine/format.h"
#include "filters/deinterlace/mc/network.h"
#include "filters/deinterlace/mc/parameters.h"

namespace headrace::deinterlace::mc {

KernelSet load_kernels(Compute& compute);

// A first attempt at a field's picture, and the forms of it that the kernels read.
struct Draft {
  Address picture;
  std::vector<Address> planes;   // padded, at the working depth
  std::vector<Address> pyramid;  // of the first plane, from its base up
};

// A field and those around it. One that the sequence lacks is null.
struct Neighbourhood {
  const Draft& own;
  std::array<const Draft*, kNeighbours> others;
  int parity;  // of the rows that the field has
};

struct StoredNetworks {
  StoredNetwork luma;
  StoredNetwork chroma;
};

// Improves a draft with what the neighbouring fields show.
class Refiner {
 public:
  Refiner(const StreamFormat& format, Compute& compute);

  Draft allocate_draft() const;
  // Once its picture is written.
  void complete(const Draft& draft) const;

  // The first plane's motion vectors, by row of blocks, neighbour and column. They hold until the
  // next call.
  Address search(const Neighbourhood& fields) const;
  void refine(const Neighbourhood& fields, const StoredNetworks& networks, Address picture) const;
  // What the network would be told of each plane, as the kernel of this name lists it.
  void list_features(const Neighbourhood& fields, std::span<const Address> lists) const;
  const PaddedPlane& padded_plane(size_t plane) const { return planes_[plane].padded; }

 private:
  PlaneParameters align(const Neighbourhood& fields, size_t plane, bool is_luma) const;

  StreamFormat format_;
  KernelSet kernels_;
  std::vector<PlaneParameters> planes_;
  std::vector<PaddedPlane> levels_;
  std::vector<Address> level_vectors_;
  Address vectors_;
  Address aligned_;
  Address motions_;
};

}  // namespace headrace::deinterlace::mc
