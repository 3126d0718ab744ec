#include "io/tables/writer.h"

namespace headrace::tables {
std::unique_ptr<Writer> make_hdf5_writer(const DatasetName&, const OutputPolicy&,
                                         frames::Compression) {
  throw Error("later");
}
}  // namespace headrace::tables
