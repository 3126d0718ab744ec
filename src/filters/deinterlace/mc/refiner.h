#pragma once

#include <array>
#include <vector>

#include "engine/compute.h"
#include "engine/format.h"
#include "filters/deinterlace/mc/network.h"
#include "filters/deinterlace/mc/parameters.h"

namespace headrace::deinterlace::mc {

KernelSet load_kernels(Compute& compute);

// A first attempt at a field's picture. The forms of it that the kernels read are in its slot.
struct Draft {
  int slot;
  Address picture;
};

// A field and those around it. One that the sequence lacks is null.
struct Neighbourhood {
  const Draft& own;
  std::array<const Draft*, kNeighbours> others;
  int parity;  // of the rows that the field has
};

// The pictures of one call lie in one buffer.
struct Refinement {
  Neighbourhood fields;
  Address picture;
};

struct StoredNetworks {
  StoredNetwork luma;
  StoredNetwork chroma;
};

// Improves drafts with what the neighbouring fields show.
class Refiner {
 public:
  Refiner(const StreamFormat& format, int slots, int max_fields, Compute& compute);

  Draft draft_in(int slot) const { return {slot, pictures_ + slot * format_.frame_stride()}; }
  // Once its picture is written.
  void complete(const Draft& draft);

  // The first plane's motion vectors, by row of blocks, neighbour and column. They hold until the
  // next call.
  Address search(const Neighbourhood& fields);
  void refine(std::span<const Refinement> work, const StoredNetworks& networks);
  // What the network would be told of each plane, as the kernel of this name lists it.
  void list_features(const Neighbourhood& fields, std::span<const Address> lists);
  const PaddedPlane& padded_plane(size_t plane) const { return planes_[plane].padded; }

 private:
  void prepare_drafts();
  Fields search(std::span<const Refinement> work);
  PlaneLaunch align(const Fields& fields, size_t plane, bool is_luma) const;

  StreamFormat format_;
  KernelSet kernels_;
  std::vector<PlaneParameters> planes_;
  std::vector<PaddedPlane> levels_;
  // These have a slot for each draft.
  Address pictures_;
  std::vector<Address> padded_planes_;  // at the working depth
  std::vector<Address> pyramid_;        // of the first plane, from its base up
  Fields unprepared_{};                 // the drafts that have only their pictures yet
  std::vector<Address> level_vectors_;
  Address vectors_;
  Address aligned_;
  Address motions_;
};

}  // namespace headrace::deinterlace::mc
