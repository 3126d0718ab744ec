#include "api/own_kernel.h"

#include <vector>

#include "api/boundary.h"
#include "backend/kernel.h"
#include "base/number_text.h"

namespace headrace {
extern const GpuModule kOwnKernelModule;
}

namespace headrace::v2 {
namespace {

constexpr std::string_view kNameLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

// Names and single signs, without comments.
std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  const auto skip_past = [&](std::string_view end) {
    const size_t at = text.find(end, 2);
    text.remove_prefix(at == std::string_view::npos ? text.size() : at + end.size());
  };
  while (!(text = trimmed(text)).empty()) {
    if (text.starts_with("//") || text.starts_with("/*")) {
      skip_past(text[1] == '/' ? "\n" : "*/");
      continue;
    }
    words.push_back(text.substr(0, std::max<size_t>(text.find_first_not_of(kNameLetters), 1)));
    text.remove_prefix(words.back().size());
  }
  return words;
}

// Counts the buffers of the arguments that `words` starts with, and gives the last one's type.
std::string_view read_arguments(std::span<const std::string_view> words, OwnKernel& kernel) {
  const auto count = [&](std::string_view kind, size_t& buffers) {
    for (; words.size() > 5 && words[0] == kind; words = words.subspan(5)) ++buffers;
  };
  count("INPUT", kernel.inputs);
  count("OUTPUT", kernel.outputs);
  if (!words.empty() && words[0] == "const") words = words.subspan(1);
  if (words.size() < 4 || words[0] != "struct" || words[3] != ")")
    refuse("the kernel {} must take INPUT()s, then OUTPUT()s, and then one struct", kernel.name);
  return words[1];
}

// OpenCL C has no macros of any number of arguments.
std::string renaming_of(std::string_view kernel) {
  return fmt::format(R"(#undef {0}
#ifdef ON_CPU
#define {0}(...) {0}_item(const int item_column_, const int item_row_, __VA_ARGS__)
#else
#define {0} own_{0}
#endif
)",
                     kernel);
}

// As NativeFunction.
std::string cpu_entry_point(const OwnKernel& kernel, std::string_view parameters) {
  std::string pointers;
  std::string arguments;
  for (size_t i = 0; i < kernel.inputs + kernel.outputs; ++i) {
    pointers += fmt::format("  uchar* const buffer{0} = buffers[{0}];\n", i);
    arguments += fmt::format("buffer{}, 0, ", i);
  }
  return fmt::format(R"(
#ifdef ON_CPU
void own_{0}(uchar* const* buffers, const void* given, ulong first_row, ulong end_row, ulong columns) {{
  const struct {1} parameters = *(const struct {1}*)given;
{2}  for (int row = first_row; row < (int)end_row; ++row)
    for (int column = 0; column < (int)columns; ++column) {0}_item(column, row, {3}parameters);
}}
#endif
)",
                     kernel.name, parameters, pointers, arguments);
}

}  // namespace

OwnKernel complete_kernel(std::string_view text, std::string_view name, size_t parameter_bytes) {
  OwnKernel kernel{.name = std::string(name),
                   .entry_point = fmt::format("own_{}", name),
                   .parameter_bytes = parameter_bytes};
  const std::vector<std::string_view> words = words_in(text);
  std::string renamings;
  std::string_view parameters;
  for (size_t i = 0; i + 2 < words.size(); ++i) {
    if (words[i] != "KERNEL" || words[i + 2] != "(") continue;
    renamings += renaming_of(words[i + 1]);
    if (words[i + 1] == name && parameters.empty())
      parameters = read_arguments(std::span(words).subspan(i + 3), kernel);
  }
  if (parameters.empty()) refuse("the text has no KERNEL {}", name);
  kernel.source = fmt::format(
      "{}\n{}#line 1 \"{}\"\n{}\n"
      "typedef char the_parameters_must_have_the_size_of_the_hosts[sizeof(struct {}) == {} ? 1 : "
      "-1];\n{}",
      kOwnKernelModule.source, renamings, name, text, parameters, parameter_bytes,
      cpu_entry_point(kernel, parameters));
  return kernel;
}

}  // namespace headrace::v2
