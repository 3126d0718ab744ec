#pragma once

#include "io/output_file.h"

namespace headrace::hdf5 {

// The output FILE:/PATH. The job writes the dataset to a file of its own, which commit() merges
// with a copy of FILE. So FILE changes in one rename, and no failure or kill can leave it half
// written.
class AddedDataset {
 public:
  // Throws Error at once if the dataset could not be added as things stand.
  AddedDataset(std::string file, std::string dataset, OutputPolicy policy);

  OutputFile& draft() { return draft_; }
  // The draft must be closed. If it cannot be merged, it is kept as NAME.partial.EXT.
  void commit();

 private:
  void check_target() const;
  // False if FILE changed meanwhile.
  bool merge() const;

  std::string file_;
  std::string dataset_;
  OutputPolicy policy_;
  OutputFile draft_;
};

}  // namespace headrace::hdf5
