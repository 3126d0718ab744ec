#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace headrace::frames {

// A name with a place for a number, as in "frame_%04d.tif".
class NumberedName {
 public:
  static std::optional<NumberedName> parse(const std::string& name);

  std::string with(int64_t number) const;
  // The files that exist, by number.
  std::map<int64_t, std::string> find() const;

 private:
  std::string before_;
  std::string after_;
  int digits_ = 0;
};

struct FileList {
  std::vector<std::string> files;
  std::vector<std::string> warnings;
};

// The files that the names stand for, in order. A name that is no file may be a numbered name, a
// pattern with * or ?, or a folder of array files; those are sorted as people count.
// So is a series in the order that a shell gives it.
FileList expand_names(const std::vector<std::string>& names);

// Whether the names are just those that a shell would give for one pattern.
bool could_be_one_glob(const std::vector<std::string>& names);

// Throws UsageError if `output` is a file that the shell seems to have listed with the `inputs`,
// because the real output was left out.
void refuse_globbed_output(const std::vector<std::string>& inputs, const std::string& output);
// The same for an option's value, which takes the first name of a glob if it is left out.
void refuse_globbed_value(const std::vector<std::string>& inputs, const std::string& output);
[[noreturn]] void refuse_as_input(const std::string& output);

}  // namespace headrace::frames
