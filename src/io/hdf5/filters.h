#pragma once

// HDF5's common compression filters. They join the codecs' own libraries to HDF5,
// since distributions lack some of its plug-ins and a wheel can load none of theirs.

#include <cstddef>
#include <span>
#include <vector>

#include "io/frames/compression.h"
#include "io/hdf5/library.h"

namespace headrace::hdf5 {

struct Filter {
  int id = 0;
  std::vector<unsigned> settings;
};

// Lets the library read LZF, LZ4, bitshuffle, Zstd and Blosc.
void register_filters();

bool can_decode(const Filter& filter);

// Undoes a dataset's `filters`, except those whose bit is set in `skipped`. It needs no lock, and
// so can run on many threads. False unless the result just fills `to`.
bool decode_chunk(std::span<const Filter> filters, unsigned skipped,
                  std::span<const std::byte> chunk, std::span<std::byte> to);

// Throws UsageError, with the choices, for a compression that HDF5 lacks.
std::vector<Filter> filters_for(frames::Compression compression, size_t value_bytes,
                                size_t chunk_bytes);

// To the properties of a new dataset.
void add_filter(hid_t creation, const Filter& filter);

// Applies such filters, and appends the result to `to`. It needs no lock either.
void encode_chunk(std::span<const Filter> filters, std::span<const std::byte> chunk,
                  std::vector<std::byte>& to);

}  // namespace headrace::hdf5
