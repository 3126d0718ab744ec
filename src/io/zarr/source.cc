#include "io/zarr/zarr.h"

namespace headrace::zarr {

bool is_store(const std::string& /*path*/) { return false; }

frames::StoredFrames open(const std::string& path, const frames::InputOptions& /*options*/,
                          const IoContext& /*context*/) {
  throw Error("{}: Zarr cannot be read", path);
}

std::unique_ptr<Sink> make_sink(const DatasetName& name, int /*version*/,
                                const OutputPolicy& /*policy*/, frames::ArrayFile /*array*/) {
  throw Error("{}: Zarr cannot be written", name.file);
}

}  // namespace headrace::zarr
