#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"

namespace headrace {

// Which existing files a job may replace.
struct OutputPolicy {
  bool overwrite = false;
  std::vector<std::string> inputs;  // never replaced
};

// A file that appears under its name only once it is whole. Pipes ("-" is standard output) and
// devices are written directly, and "null" discards.
class OutputFile {
 public:
  OutputFile(const std::string& given, const OutputPolicy& policy);
  // Removes what was written, unless it was committed.
  ~OutputFile();

  // For messages.
  const std::string& name() const { return name_; }
  int descriptor() const { return file_.get(); }
  // Where the bytes are until commit(); empty when they are written directly.
  const std::filesystem::path& partial_path() const { return partial_; }

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();

  // These two act on all the process's outputs that are not yet committed, from any thread.
  // The name of a pipe that has no room for the whole of `patience`.
  static std::optional<std::string> find_full_pipe(std::chrono::milliseconds patience);
  // For a process that is to end without unwinding. No file can be begun or committed afterwards.
  static void abandon_all();

 private:
  [[noreturn]] void fail(int code) const;

  std::string name_;
  bool overwrite_;
  bool is_widened_ = false;
  std::filesystem::path final_;
  std::filesystem::path partial_;
  Descriptor file_;
};

// Throws UsageError if two of them are one file.
void refuse_shared_outputs(const std::vector<std::string>& paths);

// Makes the folder. Unless they may be replaced, throws Error for any file in it whose path is one
// of the prefixes and a number.
void prepare_clip_folder(const std::string& folder, const std::set<std::string>& prefixes,
                         bool overwrite);

}  // namespace headrace
