#include "cli/view_options.h"

#include "cli/commands.h"
#include "cli/values.h"

namespace headrace::cli {

void add_view_options(CLI::App& command, view::Options& options) {
  const std::string group(kViewingGroup);
  CLI::Option* port =
      add_count(command, "--view", options.port, 0, 65535,
                fmt::format("Watch it in a browser; port {} by default, and 0 is any free one",
                            view::kUsualPort))
          ->type_name("[PORT]")
          ->group(group);
  command
      .add_option("--view-host", options.host,
                  "Where to listen; this machine alone by default, and 0.0.0.0 for all")
      ->type_name("ADDRESS")
      ->needs(port)
      ->group(group);
  command.add_flag("--realtime", options.is_realtime, "Go no faster than the input's own rate")
      ->group(group);
  command.add_flag("--paused", options.starts_paused, "Start paused, and wait for the page")
      ->needs(port)
      ->group(group);
}

std::vector<std::string> with_view_ports(const std::vector<std::string>& words) {
  std::vector<std::string> completed;
  auto word = words.begin();
  for (; word != words.end() && *word != "--"; ++word) {
    if (*word != "--view") {
      completed.push_back(*word);
      continue;
    }
    const bool has_port = word + 1 != words.end() && parse_number<int64_t>(word[1]);
    completed.push_back("--view=" + (has_port ? *++word : std::to_string(view::kUsualPort)));
  }
  completed.insert(completed.end(), word, words.end());
  return completed;
}

void require_output(std::string& path, const view::Options& options) {
  if (!path.empty()) return;
  if (!options.port) throw UsageError("OUT is required, except with --view; it may be null");
  path = kNullName;
}

std::vector<std::string> with_output(std::vector<std::string> names, const view::Options& options) {
  if (options.port && names.size() == 1) names.emplace_back(kNullName);
  return names;
}

}  // namespace headrace::cli
