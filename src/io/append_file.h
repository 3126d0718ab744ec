#pragma once

#include "io/output_file.h"

namespace headrace {

// A file of lines that grows from run to run. Each is there as soon as it is given. The file is
// opened for each, so it may be moved away meanwhile, as by logrotate.
class AppendFile {
 public:
  // A new file starts with `heading`. `is_own` is given the first line of one that exists. If that
  // is the start of `heading`, the rest is added to it.
  AppendFile(std::string path, std::string heading,
             const std::function<bool(std::string_view)>& is_own, const OutputPolicy& policy);
  // Removes a file that it made, unless that has had a line or was committed.
  ~AppendFile();

  // A full disk stops the job. With `is_urgent`, it waits until the line would survive a power cut.
  void append(std::string_view line, bool is_urgent);
  void commit();

 private:
  // Zero, or an errno.
  int write(std::string_view line, bool is_urgent) const;
  void extend_heading(const std::string& first_line) const;
  std::string failure(int code) const;

  std::string path_;
  std::string heading_;
  OutputPolicy policy_;
  bool is_new_and_empty_ = false;
  bool must_replace_ = false;
};

}  // namespace headrace
