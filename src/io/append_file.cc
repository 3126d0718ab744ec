#include "io/append_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <fstream>
#include <sstream>

#include "base/number_text.h"

namespace headrace {

AppendFile::AppendFile(std::string path, std::string heading,
                       const std::function<bool(std::string_view)>& is_own,
                       const OutputPolicy& policy)
    : path_(std::move(path)), heading_(std::move(heading)), policy_(policy) {
  // It refuses an input, and a file that cannot be written.
  OutputFile(path_, {true, policy.inputs}).discard();
  std::ifstream earlier(path_, std::ios::binary);
  is_new_and_empty_ = !earlier.is_open();
  must_replace_ = policy.overwrite && earlier.is_open();
  std::string first_line(1 << 14, '\0');
  earlier.getline(first_line.data(), std::ssize(first_line));
  first_line.resize(first_line.find('\0'));
  if (must_replace_) return;
  if (earlier.gcount() > 0) {
    // As a spreadsheet may have saved it.
    std::string bare(trimmed(first_line, "\xEF\xBB\xBF\r"));
    if (!heading_.empty()) std::erase(bare, '"');
    if (!is_own(bare)) {
      throw Error(
          "{}: already exists, and its first line is not as Headrace writes it, so nothing can be "
          "added; choose another name, or add --overwrite to replace it",
          path_);
    }
    if (heading_.starts_with(bare + ',')) extend_heading(first_line);
  }
  if (const int code = is_new_and_empty_ ? write("", false) : 0; code != 0)
    throw Error("{}", failure(code));
}

AppendFile::~AppendFile() {
  // Another process may have added to it.
  std::error_code ignored;
  if (is_new_and_empty_ && std::filesystem::file_size(path_, ignored) == heading_.size())
    unlink(path_.c_str());
}

// Readers of CSV take a short row's last cells as empty.
void AppendFile::extend_heading(const std::string& first_line) const {
  std::ostringstream earlier;
  earlier << std::ifstream(path_, std::ios::binary).rdbuf();
  const std::string_view text = earlier.view();
  OutputFile file(path_, {true});
  if (text.starts_with("\xEF\xBB\xBF")) file.write(text.substr(0, 3));
  file.write(heading_);
  file.write(text.substr(std::min(first_line.size() + 1, text.size())));
  if (fdatasync(file.descriptor()) != 0) throw Error("{}", failure(errno));
  file.commit();
}

int AppendFile::write(std::string_view line, bool is_urgent) const {
  Descriptor file;
  file.reset(open(path_.c_str(),
                  O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | (must_replace_ ? O_TRUNC : 0), 0666));
  struct stat status {};
  if (!file.is_open() || fstat(file.get(), &status) != 0) return errno;
  // A power cut or an editor may have left the last line open.
  char last = '\n';
  if (status.st_size > 0 && pread(file.get(), &last, 1, status.st_size - 1) < 0) return errno;
  const std::string text = fmt::format("{}{}",
                                       status.st_size == 0 ? heading_
                                       : last == '\n'      ? ""
                                                           : "\n",
                                       line);
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t count = ::write(file.get(), rest.data(), rest.size());
    if (count < 0) {
      const int code = errno;
      std::ignore = ftruncate(file.get(), status.st_size);
      return code;
    }
    rest.remove_prefix(count);
  }
  return (is_urgent && fdatasync(file.get()) != 0) || !file.reset(-1) ? errno : 0;
}

void AppendFile::append(std::string_view line, bool is_urgent) {
  const int code = write(line, is_urgent);
  if (code == 0) {
    is_new_and_empty_ = must_replace_ = false;
    return;
  }
  if (policy_.ending == nullptr || (code != ENOSPC && code != EDQUOT && code != EFBIG))
    throw Error("{}", failure(code));
  policy_.ending->meet_full_disk(failure(code));
}

void AppendFile::commit() { append("", false); }

std::string AppendFile::failure(int code) const {
  return fmt::format("{}: cannot be written: {}", path_, system_message(code));
}

}  // namespace headrace
