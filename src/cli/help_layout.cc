#include "cli/commands.h"

namespace headrace::cli {
namespace {

// The whole page is laid out here. CLI11's own layout differs between its releases, and later ones
// break the lines of examples.
class HelpLayout final : public CLI::Formatter {
 public:
  std::string make_help(const CLI::App* command, std::string name,
                        CLI::AppFormatMode /*mode*/) const override {
    std::string usage = name + " [OPTIONS]";
    std::string positionals;
    std::map<std::string, std::string> groups;
    bool has_lists = false;
    for (const CLI::Option* option : command->get_options()) {
      if (option->get_group().empty()) continue;  // hidden
      if (option->nonpositional()) {
        groups[heading(option->get_group())] += option_row(option->get_name(false, true), *option);
        has_lists = has_lists || is_list_of_words(option->get_type_name());
        continue;
      }
      // One list holds the inputs and then the output. CLI11 allows no space in its name.
      std::string names = option->get_name(true);
      names = names == "IN...OUT" ? "IN... OUT" : names == "IN.OUT" ? "IN OUT" : names;
      usage += ' ' + names;
      positionals += option_row(names, *option);
    }
    std::string subcommands;
    for (const CLI::App* one : command->get_subcommands({})) {
      if (!one->get_group().empty()) subcommands += row(one->get_name(), one->get_description());
    }
    if (!subcommands.empty())
      usage += command->get_require_subcommand_min() > 0 ? " SUBCOMMAND" : " [SUBCOMMAND]";

    std::string page = fmt::format("{}\nUsage: {}\n", command->get_description(), usage);
    if (has_lists) page += "In a list such as auto|cuda|cpu, the first is the default.\n";
    page += section("Positionals", positionals);
    for (const std::string& group : command->get_groups())
      page += section(heading(group), std::exchange(groups[heading(group)], ""));
    page += section("Subcommands", subcommands);
    return command->get_footer().empty() ? page : page + '\n' + command->get_footer() + '\n';
  }

 private:
  // CLI11's releases spell the default group in different ways.
  static std::string heading(const std::string& group) {
    return group == CLI::OptionDefaults().get_group() ? "Options" : group;
  }

  // Capitals stand for what the user makes up.
  static bool is_list_of_words(const std::string& type) {
    return type.find('|') != std::string::npos && type == lower_case(type);
  }

  static std::string section(const std::string& title, const std::string& rows) {
    return rows.empty() ? "" : fmt::format("\n{}:\n{}", title, rows);
  }

  static std::string row(const std::string& name, const std::string& help) {
    const std::string indent(30, ' ');
    std::string text = "  " + name;
    text += text.size() < indent.size() ? indent.substr(text.size()) : '\n' + indent;
    for (const char letter : help) text += letter == '\n' ? '\n' + indent : std::string(1, letter);
    return text + '\n';
  }

  // Without the flags that it needs or excludes, which an error names.
  static std::string option_row(std::string name, const CLI::Option& option) {
    if (option.get_type_size() != 0 && !option.get_type_name().empty())
      name += " " + option.get_type_name();
    return row(name, option.get_description());
  }
};

}  // namespace

void set_help_layout(CLI::App& app) { app.formatter(std::make_shared<HelpLayout>()); }

}  // namespace headrace::cli
