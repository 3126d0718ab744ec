// The subcommands that are made from the filters' descriptors.

#include "base/names.h"
#include "cli/commands.h"
#include "graph/registry.h"

namespace headrace::cli {
namespace {

using Descriptors = std::vector<const FilterDescriptor*>;

struct Words {
  std::string name;
  std::string help;
};

Words positionals_of(const FilterDescriptor& filter) {
  if (filter.is_recipe) {
    return {"IN...OUT",
            "IN is video, a DVD or a URL, and OUT is video or screen; - is a pipe\n"
            "Or IN is several files and folders, and OUT a folder"};
  }
  const bool takes_many = filter.takes != Media::video;
  const auto files_of = [](Media media) -> std::string {
    return media == Media::video   ? "video or a URL"
           : media == Media::sound ? "WAV, FLAC or raw sound"
                                   : "NPY, TIFF, HDF5, MRC, Zarr, raw, PNG or video";
  };
  const std::string in =
      fmt::format("IN is {}{}", files_of(filter.takes),
                  filter.takes == Media::sound    ? ", HDF5, or a file for each microphone"
                  : filter.takes == Media::arrays ? ",\nor CBF, EDF, or a series, as in f_%04d.tif"
                                                  : "");
  const std::string out =
      filter.gives_table
          ? "OUT is CSV, NPY or HDF5; null is none"
          : fmt::format("OUT is {}; {}null is none", files_of(filter.gives),
                        filter.gives == Media::sound ? "" : "screen is a window, and ");
  if (filter.takes == Media::nothing) return {"OUT", out + "\n- is a pipe"};
  if (filter.scans) return {"IN...", "IN is video, a folder of it, or a camera's URL\n- is a pipe"};
  if (filter.gives == Media::findings) return {takes_many ? "IN..." : "IN", in + "\n- is a pipe"};
  return {takes_many ? "IN...OUT" : "IN.OUT", fmt::format("{}\n{}\n- is a pipe", in, out)};
}

// A flag that takes a list swallows IN and OUT if they come next.
void take_back_names(graph::Request& request, const std::vector<std::string>& lists,
                     bool has_page) {
  std::vector<std::string>& names = request.names;
  Settings& settings = request.steps.back().settings;
  for (const std::string& list : lists) {
    const auto count = std::ranges::count(settings, list, &Setting::option);
    if (count < 2) continue;
    auto last = std::find_if(settings.rbegin(), settings.rend(), [&](const Setting& one) {
                  return one.option == list;
                }).base();
    // Taking it for OUT could replace a table.
    if (names.size() == 1 && !has_page)
      throw UsageError("{} was taken for a table; put IN and OUT before --{}", last[-1].text(),
                       list);
    if (!names.empty() || (count == 2 && !has_page)) continue;
    // The last two might also be a table and IN.
    if (count > 2 && has_page && last[-1].text() != kNullName)
      throw UsageError("with --view, put IN and OUT before --{}", list);
    const auto first = last - (count > 2 ? 2 : 1);
    std::transform(first, last, std::back_inserter(names),
                   [](const Setting& one) { return one.text(); });
    settings.erase(first, last);
  }
}

// Gathers a chain from its parts of a command line.
class ChainParser {
 public:
  ChainParser(const Descriptors& chain, Terminal& terminal) : terminal_(terminal), job_(chain) {
    for (const FilterDescriptor* filter : chain) request_.steps.push_back({filter});
    terminal.viewing.declare(viewing_);
  }

  // With the flags of that filter, if any, and those of the job.
  void add_part(CLI::App& command, std::optional<size_t> index, const Words& positionals) {
    command
        .add_option_function<std::vector<std::string>>(
            positionals.name,
            [this](const auto& names) {
              std::ranges::copy(names, std::back_inserter(request_.names));
            },
            positionals.help)
        ->type_name("");
    Settings& settings = index ? request_.steps[*index].settings : request_.settings;
    const auto take = [&settings](Setting given) { settings.push_back(std::move(given)); };
    if (index) {
      const std::unique_ptr<Filter> filter = request_.steps[*index].descriptor->make();
      OptionTable own;
      graph::declare_options(*request_.steps[*index].descriptor, *filter, own);
      add_flags(command, own, take);
      lists_.clear();
      for (const Option& option : own.all()) {
        if (option.count == Option::Count::list) lists_.push_back(option.name);
      }
    }
    add_flags(command, job_.table, take);
    add_flags(command, viewing_);
  }

  void play() {
    std::vector<std::string>& names = request_.names;
    if (names.empty()) throw UsageError("IN is required");
    if (names.size() > 1)
      throw UsageError("'{}' is a name too many; play takes one input", shown_name(names[1]));
    names.emplace_back(kScreenName);
    run();
  }

  void run() {
    viewing_.apply();
    take_back_names(request_, lists_, terminal_.wants_page());
    terminal_.status = graph::run(request_, terminal_);
  }

 private:
  Terminal& terminal_;
  graph::JobOptions job_;
  OptionTable viewing_;
  graph::Request request_;
  std::vector<std::string> lists_;  // the last filter's options that take one
};

const Words kChainPositionals{
    "IN...OUT", "As for the first filter and the last. One that gives findings needs no OUT"};

void add_subcommand_for(CLI::App& app, const FilterDescriptor& filter, Terminal& terminal) {
  CLI::App* parent = &app;
  const std::vector<std::string_view> words = split(filter.name, " ");
  if (const std::string family(words.front()); words.size() > 1) {
    const auto found =
        app.get_subcommands([&](CLI::App* one) { return one->get_name() == family; });
    parent = found.empty() ? app.add_subcommand(family)->require_subcommand(1)->footer(
                                 std::string(filter.examples))
                           : found.front();
    const std::string& others = parent->get_description();
    parent->description(others.empty() ? fmt::format("The {} filters: {}", family, words.back())
                                       : fmt::format("{}, {}", others, words.back()));
  }
  CLI::App& command = *parent->add_subcommand(std::string(words.back()), std::string(filter.help));
  const auto parser = std::make_shared<ChainParser>(Descriptors{&filter}, terminal);
  parser->add_part(command, 0, positionals_of(filter));
  command.footer(std::string(filter.examples))->callback([parser] { parser->run(); });
}

void add_play_command(CLI::App& app, Terminal& terminal) {
  CLI::App& command = *app.add_subcommand("play", "Play video in a window, deinterlaced");
  const auto parser =
      std::make_shared<ChainParser>(Descriptors{&graph::find_filter("deinterlace")}, terminal);
  parser->add_part(command, 0, {"IN", "Video, a DVD or a URL; - is a pipe"});
  // The help leaves out those that concern a file.
  for (const char* flag : {"--format", "--codec", "--codec-option", "--pixel-format",
                           "--audio-codec", "--subtitles", "--constant-rate", "--size-change"})
    command.get_option(flag)->group("");
  command
      .footer(
          "Keys: space pauses, the arrows seek, . and , step, f is full screen, w wipes against "
          "the input, m mutes, 9 and 0 set the volume, and q quits.\n\n"
          "Examples:\n"
          "  headrace play tape.avi\n"
          "  headrace play broadcast.ts --start 10:00 --audio eng")
      ->callback([parser] { parser->play(); });
}

void print_filters(const std::vector<std::string>& name, bool is_json) {
  const FilterDescriptor* one =
      name.empty() ? nullptr : &graph::find_filter(fmt::format("{}", fmt::join(name, " ")));
  const auto filters =
      one != nullptr ? std::span<const FilterDescriptor* const>(&one, 1) : graph::all_filters();
  if (is_json) return fmt::print("{}", graph::filters_json(filters));
  if (one == nullptr) {
    fmt::print("{:<15}{:<9}{:<10}{}\n", "name", "takes", "gives", "what it does");
    for (const FilterDescriptor* filter : filters)
      fmt::print("{:<15}{:<9}{:<10}{}\n", filter->name, graph::media_name(filter->takes),
                 graph::media_name(filter->gives), filter->help);
    return;
  }
  CLI::App command(fmt::format("{}\nTakes {} and gives {}. Pre-roll of a range: {}.", one->help,
                               graph::media_name(one->takes), graph::media_name(one->gives),
                               one->preroll.empty() ? "none" : one->preroll),
                   fmt::format("headrace run ... -f {}", one->name));
  set_help_layout(command);
  command.set_help_flag();
  const std::unique_ptr<Filter> filter = one->make();
  OptionTable own;
  graph::declare_options(*one, *filter, own);
  add_flags(command, own);
  fmt::print("{}", command.footer(std::string(one->examples))->help());
}

}  // namespace

void add_filter_commands(CLI::App& app, Terminal& terminal, std::string_view first_word) {
  const auto is_named = [&](const FilterDescriptor* filter) {
    return split(filter->name, " ").front() == first_word;
  };
  // CLI11 is slow to add hundreds of flags.
  const bool has_chosen = first_word == "run" || first_word == "play" ||
                          std::ranges::any_of(graph::all_filters(), is_named);
  for (const FilterDescriptor* filter : graph::all_filters()) {
    if (!has_chosen || is_named(filter)) add_subcommand_for(app, *filter, terminal);
  }

  if (!has_chosen || first_word == "play") add_play_command(app, terminal);

  CLI::App& run =
      *app.add_subcommand("run", "Run a chain of filters, with the frames staying on the device");
  run.add_option("--filter,-f",
                 "The next filter. Its flags follow it; the job's may stand anywhere")
      ->type_name("NAME");
  // The help shows the flags of a job of video.
  const auto parser =
      std::make_shared<ChainParser>(Descriptors{graph::all_filters().front()}, terminal);
  parser->add_part(run, std::nullopt, kChainPositionals);
  run.callback(
      [parser] { throw UsageError("give at least one -f NAME; `headrace filters` lists them"); });
  run.footer(
      "A chain that starts or ends with arrays or sound has the job's flags of those filters' own "
      "commands.\n\n"
      "Examples:\n"
      "  headrace run tape.avi tape.mp4 -f deinterlace -f crop -f scale --square-pixels\n"
      "  headrace run yard.ts -f deinterlace --method bwdif -f motion --events events.csv");

  const auto name = std::make_shared<std::vector<std::string>>();
  CLI::App& filters = *app.add_subcommand("filters", "List the filters, or show one's flags");
  filters.add_option("NAME", *name, "A filter")->type_name("");
  const CLI::Option* json =
      filters.add_flag("--json")->description("Print the descriptors as JSON");
  filters.footer("Examples:\n  headrace filters\n  headrace filters scale --json");
  filters.callback([name, json] { print_filters(*name, json->count() > 0); });
}

void run_chain(std::span<const std::string> words, Terminal& terminal) {
  Descriptors chain;
  std::vector<std::vector<std::string>> parts(1);
  for (size_t at = 0; at < words.size(); ++at) {
    const bool has_name = words[at].starts_with("--filter=");
    if (words[at] == "--") {
      parts.back().insert(parts.back().end(), words.begin() + static_cast<ptrdiff_t>(at),
                          words.end());
      break;
    }
    if (words[at] != "-f" && words[at] != "--filter" && !has_name) {
      parts.back().push_back(words[at]);
      continue;
    }
    if (!has_name && ++at == words.size())
      throw UsageError("-f needs a name; `headrace filters` lists them");
    std::string name = words[at].substr(has_name ? words[at].find('=') + 1 : 0);
    const auto is_of_family = [&](const FilterDescriptor* one) {
      return one->name.starts_with(name + ' ');
    };
    if (std::ranges::any_of(graph::all_filters(), is_of_family) && at + 1 < words.size() &&
        !words[at + 1].starts_with('-'))
      name += ' ' + words[++at];
    chain.push_back(&graph::find_filter(name));
    parts.emplace_back();
  }
  graph::require_fit(chain);
  ChainParser parser(chain, terminal);
  for (size_t i = 0; i < parts.size(); ++i) {
    CLI::App part(i == 0 ? "" : std::string(chain[i - 1]->help), "headrace run");
    set_help_layout(part);
    parser.add_part(part, i == 0 ? std::nullopt : std::optional(i - 1), kChainPositionals);
    try {
      if (!parse(part, parts[i])) return;
    } catch (const UsageError& error) {
      const std::string_view text = error.what();
      if (!text.starts_with("there is no option")) throw;
      throw UsageError(
          "{} {}; a filter's flags follow its -f, and `headrace filters NAME` lists them",
          text.substr(0, text.find(';')),
          i == 0 ? "before the first -f" : fmt::format("after -f {}", chain[i - 1]->name));
    }
  }
  parser.run();
}

}  // namespace headrace::cli
