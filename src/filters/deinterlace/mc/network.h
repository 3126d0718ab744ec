#pragma once

#include <cstdint>
#include <vector>

#include "engine/compute.h"

namespace headrace::deinterlace::mc {

struct Unit {
  int16_t bias;
  std::vector<int8_t> weights;
};

// The units of all layers, in order.
using Network = std::vector<Unit>;

struct Networks {
  Network luma;
  Network chroma;
};

// Pass 0 refines bwdif's drafts, and pass 1 those of pass 0.
Networks networks_of_pass(int pass);

// In the layouts that the kernels read.
struct StoredNetwork {
  Address address;
  std::vector<int32_t> gpu_words;
};

StoredNetwork store_network(const Network& network, Compute& compute);

}  // namespace headrace::deinterlace::mc
