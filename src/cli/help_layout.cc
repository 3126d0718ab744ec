#include "cli/commands.h"

namespace headrace::cli {
namespace {

class HelpLayout final : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App* command, std::string name) const override {
    const bool has_lists =
        std::ranges::any_of(command->get_options(), [](const CLI::Option* option) {
          return option->nonpositional() && !choices_of(*option).empty();
        });
    return Formatter::make_usage(command, std::move(name)) +
           (has_lists ? "In a list such as auto|cuda|cpu, the first is the default.\n" : "");
  }

  // One list holds the inputs and then the output.
  std::string make_option_usage(const CLI::Option* option) const override {
    return option->get_name(true) == "IN OUT" ? "IN... OUT" : Formatter::make_option_usage(option);
  }

  // Without the flags that it needs or excludes, which an error names.
  std::string make_option_opts(const CLI::Option* option) const override {
    if (option->get_type_size() == 0 || option->get_type_name().empty()) return "";
    return " " + option->get_type_name() + (option->get_required() ? " (required)" : "");
  }
};

}  // namespace

void set_help_layout(CLI::App& app) { app.formatter(std::make_shared<HelpLayout>()); }

}  // namespace headrace::cli
