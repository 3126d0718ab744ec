#include "graph/batch_files.h"

#include <filesystem>
#include <set>

#include "base/names.h"
#include "io/frames/file_names.h"
#include "io/media/demuxing/dvd.h"
#include "io/media/demuxing/glance.h"
#include "io/output_file.h"
#include "io/source_mark.h"

namespace headrace::graph {
namespace {

namespace fs = std::filesystem;

// Such a file is an input even if it cannot be read, so that this is reported.
bool has_video_extension(const std::string& name) {
  constexpr std::array kExtensions{"3gp", "asf",  "avi", "dif", "divx", "dv",  "flv",
                                   "m2t", "m2ts", "m2v", "m4v", "mkv",  "mod", "mov",
                                   "mp4", "mpeg", "mpg", "mts", "mxf",  "nut", "ogv",
                                   "tod", "ts",   "vob", "vro", "webm", "wmv", "y4m"};
  return std::ranges::count(kExtensions, extension_of(name)) > 0;
}

bool is_folder_of_files(const std::string& name) {
  std::error_code ignored;
  return name != kNullName && fs::is_directory(name, ignored) && !is_dvd(name);
}

// Without following links, so that it keeps the name that its user knows.
fs::path full_path(const fs::path& path) {
  const fs::path full = fs::absolute(path).lexically_normal();
  return full.has_filename() ? full : full.parent_path();
}

struct FoundInput {
  std::string path;
  fs::path folder;   // of its output
  std::string name;  // with its extension
  std::string stem;
  std::string parent;  // the name of the folder that holds it
};

class InputWalk {
 public:
  explicit InputWalk(const std::vector<std::string>& outputs) {
    for (const std::string& output : outputs) seen_.insert(real_path(output));
  }

  // The results of a folder's files go into `to`.
  void add_contents(const fs::path& folder, const fs::path& to) {
    seen_.insert(real_path(folder));
    std::error_code failure;
    std::set<fs::path> paths;
    for (const auto& entry : fs::directory_iterator(folder, failure)) paths.insert(entry.path());
    // Reading it will say why, among the batch's other failures.
    if (failure && folder.filename() != "lost+found") add_input(folder, to.parent_path());
    for (const fs::path& path : paths) {
      if (!path.filename().string().starts_with('.')) add(path, to);
    }
  }

  void add(const fs::path& path, const fs::path& to) {
    if (!seen_.insert(real_path(path)).second) return;
    std::error_code ignored;
    const bool is_missing = !fs::exists(path, ignored);
    const bool is_unfinished = path.extension() == ".partial";
    if (is_folder_of_files(path)) {
      add_contents(path, to / full_path(path).filename());
    } else if (is_missing || is_dvd(path) ||
               (is_plain_file(path) && !is_unfinished &&
                (has_video_extension(path) || media::holds_video(path)))) {
      add_input(path, to);
      if (is_dvd(path)) add_beside_disc(path, to);
    } else {
      passed_over.push_back(path);
    }
  }

  std::vector<FoundInput> inputs;
  std::vector<std::string> passed_over;

 private:
  // A folder that holds a VIDEO_TS may hold other videos too.
  void add_beside_disc(const fs::path& folder, const fs::path& to) {
    const std::optional<fs::path> disc = media::find_dvd_folder(folder);
    std::error_code ignored;
    if (!disc || !fs::is_directory(folder, ignored) || !seen_.insert(real_path(*disc)).second)
      return;
    add_contents(folder, to / full_path(folder).filename());
  }

  void add_input(const fs::path& path, const fs::path& to) {
    fs::path named = full_path(path);
    // A disc is called as the folder that holds its VIDEO_TS is.
    while (lower_case(named.stem()) == "video_ts" && is_dvd(path)) named = named.parent_path();
    std::error_code ignored;
    inputs.push_back({path, to, named.filename(),
                      fs::is_directory(named, ignored) ? named.filename() : named.stem(),
                      named.parent_path().filename()});
  }

  std::set<fs::path> seen_;  // links may lead in a circle
};

// Whether a whole video is too long or too short to have been made from that input.
bool has_another_length(const std::string& output, const std::string& input, bool has_range) {
  if (!media::is_complete_video(output)) return false;
  const std::vector<double> lengths =
      is_dvd(input) ? std::vector<double>() : media::stated_lengths(input);
  for (const double made : media::stated_lengths(output)) {
    for (const double whole : lengths) {
      // A field or a frame at the end, and the times that a capture has lost.
      const double slack = 0.06 + whole / 100;
      if (made <= whole + slack && (has_range || made >= whole - slack)) return false;
    }
  }
  return !lengths.empty();
}

// Gives each input an output of its own, and the same one on a later run.
class OutputNamer {
 public:
  OutputNamer(const std::vector<FoundInput>& inputs, std::string extension,
              const JobOptions& options)
      : inputs_(inputs),
        extension_(std::move(extension)),
        has_range_(options.start || options.end) {
    for (const FoundInput& input : inputs) {
      taken_.insert(key_of(input.path));
      fingerprints_.push_back(fingerprint_of(input.path));
      for (int choice = 0; choice < kWordedChoices; ++choice)
        ++wishes_[key_of(name_for(input, choice))];
    }
  }

  std::vector<std::string> outputs() {
    std::vector<std::string> names(inputs_.size());
    // Inputs that have come since the last run do not change the names of the others.
    for (size_t i = 0; i < names.size(); ++i) {
      for (int choice = 0; choice < kWordedChoices && names[i].empty(); ++choice) {
        const std::string name = name_for(inputs_[i], choice);
        if (!fingerprints_[i].empty() && marked_source(name) == fingerprints_[i] && take(name))
          names[i] = name;
      }
    }
    for (size_t i = 0; i < names.size(); ++i) {
      for (int choice = 0; names[i].empty(); ++choice) {
        const std::string name = name_for(inputs_[i], choice);
        const bool is_shared = choice < kWordedChoices && wishes_[key_of(name)] > 1;
        if (!is_shared && !is_of_another(name, i) && take(name)) names[i] = name;
      }
    }
    return names;
  }

 private:
  static constexpr int kWordedChoices = 3;

  // tape.mp4, tape.avi.mp4, 1994_tape.mp4, tape_2.mp4, tape_3.mp4 and so on.
  std::string name_for(const FoundInput& input, int choice) const {
    const std::string stem = choice == 0                               ? input.stem
                             : choice == 1 && input.name != input.stem ? input.name
                             : choice == 1                             ? input.stem + ".dvd"
                             : choice == 2 ? fmt::format("{}_{}", input.parent, input.stem)
                                           : fmt::format("{}_{}", input.stem, choice - 1);
    return input.folder / fmt::format("{}.{}", stem, extension_);
  }

  // The disk may not tell capitals from small letters.
  static std::string key_of(const std::string& name) { return lower_case(real_path(name)); }
  bool take(const std::string& name) { return taken_.insert(key_of(name)).second; }

  bool is_of_another(const std::string& name, size_t input) const {
    std::error_code ignored;
    if (fs::is_directory(name, ignored)) return true;
    const std::string source = marked_source(name);
    return source.empty() ? has_another_length(name, inputs_[input].path, has_range_)
                          : source != fingerprints_[input];
  }

  const std::vector<FoundInput>& inputs_;
  std::string extension_;
  bool has_range_;
  std::vector<std::string> fingerprints_;
  std::map<std::string, int> wishes_;
  std::set<std::string> taken_;
};

void require_output_folder(const std::string& name) {
  std::error_code ignored;
  if (name == kScreenName)
    throw UsageError("screen: shows one input; end the name of a folder for several with /");
  if (is_folder_of_files(name)) return;
  if (is_dvd(name)) throw UsageError("{}: is a DVD; was the output folder left out?", name);
  if (fs::exists(name, ignored) && name != kNullName) {
    throw UsageError("{}: is a file, and several inputs go into a folder; was that left out?",
                     name);
  }
  if (name == kPipeName || name == kNullName || is_url(name) || has_video_extension(name)) {
    throw UsageError(
        "{}: names one output, and several inputs go into a folder; end a folder's name with /",
        name);
  }
}

std::string extension_for(VideoOutputOptions target) {
  std::string format = target.format.empty() ? "mp4" : target.format;
  if (format == "y4m") return format;
  target.path = fmt::format("*.{}", format);
  const char* known = choose_target(target).container.format->extensions;
  const std::vector<std::string_view> extensions = split(known != nullptr ? known : format, ",");
  return has_video_extension(target.path) ? format : std::string(extensions.front());
}

}  // namespace

bool is_batch(const std::vector<std::string>& names) {
  return names.size() > 2 ||
         (names.size() == 2 && (is_folder_of_files(names[0]) ||
                                (names[1] != kScreenName && is_folder_of_files(names[1])) ||
                                (names[1].ends_with('/') && !is_url(names[1]))));
}

Batch list_batch(const std::vector<std::string>& names, const JobOptions& options) {
  const std::span given = std::span(names).first(names.size() - 1);
  const fs::path folder = names.back();
  require_output_folder(folder);
  const std::string extension = extension_for(options.video);
  InputWalk walk({folder});
  for (const std::string& name : given) {
    if (name == kPipeName || is_url(name))
      throw UsageError("{}: a batch takes files and folders only", shown_name(name));
    if (given.size() > 1 || !is_folder_of_files(name)) {
      walk.add(name, folder);
    } else if (real_path(name) != real_path(folder)) {
      walk.add_contents(name, folder);
    } else {
      throw UsageError("{}: is the input too; the results need a folder of their own, such as {}",
                       name, (folder / "restored").string());
    }
  }
  if (walk.inputs.empty()) throw Error("there is no video in {}", fmt::join(given, ", "));

  for (FoundInput& input : walk.inputs) {
    // The parts of a.mp4 are a.2.mp4 and so on, which no other input may then get.
    if (options.video.size_change == SizeChange::split) std::ranges::replace(input.stem, '.', '_');
    if (options.dvd_title == 0 || !is_dvd(input.path)) continue;
    for (std::string* name : {&input.name, &input.stem})
      *name += fmt::format(".title{}", options.dvd_title);
  }

  Batch batch{.passed_over = walk.passed_over};
  const std::vector<std::string> outputs = OutputNamer(walk.inputs, extension, options).outputs();
  std::set<std::string> labels;
  for (size_t i = 0; i < outputs.size(); ++i) {
    BatchEntry& entry = batch.entries.emplace_back(BatchEntry{walk.inputs[i].path, outputs[i]});
    if (std::error_code ignored; !options.overwrite && fs::exists(entry.output, ignored)) {
      using enum BatchEntry::State;
      entry.state = media::is_complete_video(entry.output) ? finished : cut_off;
    }
    if (options.comparison_path.empty()) continue;
    std::string label = with_extension(fs::path(entry.output).lexically_relative(folder), "");
    std::ranges::replace(label, '/', '_');
    while (!labels.insert(lower_case(label)).second) label += '_';
    entry.comparison = with_extension(options.comparison_path, fmt::format(".{}.png", label));
  }
  return batch;
}

std::vector<std::string> with_videos_of_folders(const std::vector<std::string>& names,
                                                const std::vector<std::string>& outputs) {
  std::vector<std::string> inputs;
  for (const std::string& name : names) {
    if (!is_folder_of_files(name)) {
      inputs.push_back(name);
      continue;
    }
    const auto is_this = [&](const std::string& output) {
      return real_path(output) == real_path(name);
    };
    if (std::ranges::any_of(outputs, is_this)) {
      throw UsageError("{}: is an input too; the results need a folder of their own, such as {}",
                       name, (fs::path(name) / "clips").string());
    }
    InputWalk walk(outputs);
    walk.add_contents(name, {});
    if (walk.inputs.empty()) throw Error("there is no video in {}", name);
    for (FoundInput& input : walk.inputs) inputs.push_back(std::move(input.path));
  }
  return inputs;
}

void refuse_globbed_video(const std::vector<std::string>& inputs, const std::string& output) {
  if (inputs.size() == 1 && inputs.front() != output &&
      extension_of(inputs.front()) == extension_of(output) && !is_result_of(inputs, output) &&
      is_plain_file(output) && frames::could_be_one_glob({inputs.front(), output}) &&
      (is_dvd(output) || media::holds_video(output)))
    frames::refuse_as_input(output);
}

}  // namespace headrace::graph
