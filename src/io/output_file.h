#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "io/context.h"

namespace headrace {

// Which existing files a job may replace, and what becomes of unfinished ones.
struct OutputPolicy {
  bool overwrite = false;
  std::vector<std::string> inputs;  // never replaced; they may be FILE:/DATASET
  Ending* ending = nullptr;         // none: a file is whole, or is removed
};

// A file that appears under its name only once it is whole, and as NAME.partial.EXT if its job ends
// early. Pipes ("-" is standard output) and devices are written directly, and "null" discards.
class OutputFile {
 public:
  // An addition will be merged with the file of that name, which may exist and may be an input.
  enum class Purpose { replacement, addition };

  OutputFile(const std::string& given, const OutputPolicy& policy,
             Purpose purpose = Purpose::replacement);
  // Removes what was written, unless it was committed or has filled the disk.
  ~OutputFile();

  // For messages.
  const std::string& name() const { return name_; }
  int descriptor() const { return file_.get(); }
  // Where the bytes are until commit(); empty when they are written directly.
  const std::filesystem::path& temporary_path() const { return temporary_; }

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  // Throws UsageError if the output is a terminal. `content` is such as "video".
  void refuse_terminal(std::string_view content) const;
  // Puts other bytes in place of the first. Not for a file that is written directly.
  void rewrite_start(std::string_view text);
  // In the attribute user.headrace.command, if the file system has such.
  void record_command(const std::string& command) const;
  // The sum of all write()s.
  uint64_t written() const { return written_; }

  // How many of `count` more items the disk has room for, if the file would take `size` when closed
  // without them. Fewer than `count` stops the job, and from then on there is room for none.
  size_t room_for(size_t count, uint64_t item_bytes, uint64_t size);
  // Sets disk space aside for a file that is not written directly, so that a full disk shows while
  // it can still be closed. Returns 0 if it can grow to `size`, or else an errno.
  int reserve(uint64_t size);
  bool is_full() const { return is_full_; }

  // The name that commit() will give it. From the first call on, it no longer depends on the job.
  const std::string& settle_name();
  // For a file that is complete however its job ends.
  void declare_whole() { is_whole_ = true; }
  void commit();
  // In place of commit(). The first keeps the file under its partial name, and returns where it is.
  std::string set_aside();
  void discard();
  // `close` makes the file readable from another thread, just before the process ends, and returns
  // whether it could. Without it, abandon_all() removes the file. Null takes it back.
  void on_abandon(std::function<bool()> close);

  // These two act on all the process's outputs that are not yet committed, from any thread.
  // The name of a pipe that has no room for the whole of `patience`.
  static std::optional<std::string> find_full_pipe(std::chrono::milliseconds patience);
  // For a process that is to end without unwinding. No file can be begun or committed afterwards.
  // Returns the names of those that it kept.
  static std::vector<std::string> abandon_all(bool keeps_work);

 private:
  std::string failure(int code) const;
  [[noreturn]] void fail(int code) const { throw Error("{}", failure(code)); }
  int allocate(uint64_t size);
  // Gives back what lies past the file's end.
  void release_space();
  std::string partial_name() const;
  // Under its partial name. Empty if that fails.
  std::string keep_unfinished();

  std::string name_;
  OutputPolicy policy_;
  bool is_widened_ = false;
  std::filesystem::path final_;
  std::filesystem::path temporary_;
  Descriptor file_;
  uint64_t reserved_ = 0;
  uint64_t written_ = 0;
  std::atomic<bool> has_items_ = false;
  std::atomic<bool> is_full_ = false;
  bool is_whole_ = false;
  std::string settled_name_;
  std::function<bool()> close_;
};

// Whether `file` is an output that was made from one of the `inputs`. So running a job again can be
// told from leaving out its output.
bool is_result_of(const std::vector<std::string>& inputs, const std::string& file);

// Throws UsageError if two of them are one file.
void refuse_shared_outputs(const std::vector<std::string>& paths);

// With links followed as far as it exists, and no slash at its end.
std::filesystem::path real_path(const std::filesystem::path& path);

void make_output_folder(const std::string& folder);

}  // namespace headrace
