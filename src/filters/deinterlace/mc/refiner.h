#pragma once

#include <array>
#include <vector>

#include "engine/format.h"
#include "filters/deinterlace/mc/kernels.h"
#include "filters/deinterlace/mc/network.h"

namespace headrace::deinterlace::mc {

// A first attempt at a field's picture, and the forms of it that the kernels read.
struct Draft {
  Address picture;
  std::vector<Address> canvases;  // of each plane
  std::vector<Address> pyramid;   // of the first plane, from its base up
};

// A field and those around it. One that the sequence lacks is null.
struct Neighbourhood {
  const Draft& own;
  std::array<const Draft*, kNeighbours> others;
  int parity;  // of the rows that the field has
};

struct StoredNetworks {
  StoredNetwork full;
  StoredNetwork brief;
};

// Improves a draft with what the neighbouring fields show.
class Refiner {
 public:
  Refiner(const StreamFormat& format, Compute& compute);

  Draft allocate_draft() const;
  // Once its picture is written.
  void complete(const Draft& draft) const;

  void refine(const Neighbourhood& fields, const StoredNetworks& networks, Address picture) const;
  // What the network would be told of each plane, as the kernel of this name lists it.
  void list_evidence(const Neighbourhood& fields, std::span<const Address> lists) const;
  const Sheet& sheet_of(size_t plane) const { return planes_[plane].sheet; }

 private:
  void search(const Neighbourhood& fields) const;
  Painting align(const Neighbourhood& fields, size_t plane, bool is_full) const;

  StreamFormat format_;
  KernelSet kernels_;
  std::vector<Painting> planes_;
  std::vector<Sheet> levels_;
  std::vector<Address> found_;  // the shifts of each level
  Address settled_;
  Address aligned_;
  Address motions_;
};

}  // namespace headrace::deinterlace::mc
