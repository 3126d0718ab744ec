#include "io/hdf5/input_file.h"

#include <algorithm>

#include "base/names.h"
#include "engine/array.h"

namespace headrace::hdf5 {
namespace {

// NeXus once marked the dataset itself.
bool has_old_signal_mark(hid_t dataset) {
  return number_attribute(dataset, "signal") == 1 || text_attribute(dataset, "signal") == "1";
}

struct Link {
  std::string name;
  H5L_type_t type;
};

herr_t note_link(hid_t /*group*/, const char* name, const H5L_info_t* link, void* list) {
  static_cast<std::vector<Link>*>(list)->push_back({name, link->type});
  return 0;
}

}  // namespace

std::string path_in(const std::string& group, const std::string& name) {
  return (std::filesystem::path("/") / group / name).lexically_normal();
}

InputFile::InputFile(const std::string& path, bool follows_links)
    : links_(path, follows_links), root_(open_root(path)) {}

std::unique_ptr<Dataset> InputFile::open_dataset(const std::string& name) const {
  const auto lock = enter();
  const std::filesystem::path path = path_in("", name);
  const std::optional<Object> group = try_to_open(path.parent_path());
  try {
    return std::make_unique<Dataset>(links_.open(root_, name), links_);
  } catch (const Damage& error) {
    if (group && H5Lexists(group->id, path.filename().c_str(), H5P_DEFAULT) > 0)
      throw Damage("{} cannot be read: {}", name, error.what());
    throw Damage("has no dataset {}; {}", name, list_datasets());
  }
}

std::optional<Object> InputFile::try_to_open(const std::string& path) const {
  try {
    return links_.open(root_, path);
  } catch (const Damage&) {
    return std::nullopt;
  }
}

std::vector<std::string> InputFile::members(const std::string& group) const {
  const auto lock = enter();
  std::vector<Link> links;
  if (const std::optional<Object> object = try_to_open(group))
    H5Literate(object->id, H5_INDEX_NAME, H5_ITER_INC, nullptr, note_link, &links);
  std::vector<std::string> names(links.size());
  std::ranges::transform(links, names.begin(), &Link::name);
  return names;
}

// The last group on the way that NeXus's `default` attributes show.
std::string InputFile::default_under(std::string group) const {
  constexpr int kMaxSteps = 8;
  for (int step = 0; step < kMaxSteps; ++step) {
    const std::string next = text_attribute(links_.open(root_, group).id, "default");
    const std::optional<Object> object =
        next.empty() ? std::nullopt : try_to_open(path_in(group, next));
    if (!object || H5Iget_type(object->id) != H5I_GROUP) break;
    group = path_in(group, next);
  }
  return group;
}

// As Dectris's detectors name them: data_000001 and on.
std::vector<std::string> InputFile::numbered_parts(const std::string& group) const {
  std::vector<std::string> parts;
  for (const std::string& name : members(group)) {
    if (name.starts_with("data_") && name.size() == 11 &&
        name.find_first_not_of("0123456789", 5) == std::string::npos)
      parts.push_back(path_in(group, name));
  }
  return parts;
}

// Those of two dimensions or more, and those that cannot be opened. A soft link is only another
// name, unless it is a signal or there is nothing else.
std::vector<InputFile::Found> InputFile::find_datasets(const std::string& group, int depth) const {
  std::vector<Link> links;
  const Object start = links_.open(root_, group);
  std::vector<Found> found;
  // What the file has lost may be the stack, so no other may be taken for it.
  if (H5Lvisit(start.id, H5_INDEX_NAME, H5_ITER_INC, note_link, &links) < 0 &&
      StoredFile::holding(start.id).is_cut_off())
    found.push_back({.path = group, .trouble = "the file is cut off, and may have had more"});
  for (const Link& link : links) {
    const std::filesystem::path path = path_in(group, link.name);
    Found one{.path = path,
              .is_signal = text_attribute(links_.open(root_, path.parent_path()).id, "signal") ==
                           path.filename()};
    one.is_alias = link.type == H5L_TYPE_SOFT && !one.is_signal;
    try {
      Object object = links_.open(root_, path);
      if (H5Iget_type(object.id) != H5I_DATASET) {
        // The library's walk stays in one file.
        constexpr int kMaxFilesDeep = 2;
        if (link.type == H5L_TYPE_EXTERNAL && depth < kMaxFilesDeep)
          std::ranges::move(find_datasets(path, depth + 1), std::back_inserter(found));
        continue;
      }
      one.is_signal = one.is_signal || has_old_signal_mark(object.id);
      one.shape = Dataset(std::move(object), links_).shape();
      if (one.shape.size() < 2) continue;
    } catch (const Refusal&) {
      one.trouble = "needs --follow-links";
    } catch (const Damage& error) {
      one.trouble = error.what();
    }
    found.push_back(std::move(one));
  }
  if (!std::ranges::all_of(found, &Found::is_alias))
    std::erase_if(found, std::mem_fn(&Found::is_alias));
  return found;
}

std::vector<std::string> InputFile::find_stack(const std::string& name) const {
  const auto lock = enter();
  const std::string start = path_in("", name);
  const std::optional<Object> named = try_to_open(start);
  if (!named || H5Iget_type(named->id) != H5I_GROUP) return {name};

  const std::string chosen = default_under(start);
  for (const std::string& group :
       {chosen, path_in(chosen, "data"), path_in(chosen, "entry/data")}) {
    // A master's own signal is at most a virtual view of the parts. Any other was added later.
    const std::optional<Object> object = try_to_open(group);
    const std::string signal = object ? text_attribute(object->id, "signal") : "";
    if (!signal.empty() && signal != "data" && !signal.starts_with("data_")) continue;
    if (std::vector<std::string> parts = numbered_parts(group); !parts.empty()) return parts;
  }

  if (const std::string signal = text_attribute(links_.open(root_, chosen).id, "signal");
      !signal.empty()) {
    // A signal of one dimension is a plot of the scan.
    const std::string path = path_in(chosen, signal);
    if (open_dataset(path)->extent().size() >= 2) return {path};
  }

  std::vector<Found> found = find_datasets(start);
  const auto prefer = [&](const auto& is_better) {
    if (std::ranges::any_of(found, is_better)) std::erase_if(found, std::not_fn(is_better));
  };
  // One that cannot be opened may be the stack, unless a signal is known.
  if (std::ranges::none_of(found, [](const Found& one) { return one.shape.size() > 2; }))
    prefer([](const Found& one) { return one.is_signal; });
  prefer([](const Found& one) { return one.shape.size() != 2; });
  prefer([](const Found& one) { return one.is_signal; });
  prefer([&](const Found& one) { return one.is_signal && one.path.starts_with(chosen + '/'); });
  // One dataset may have several names.
  const auto is_the_first = [&](const Found& one) {
    return one.trouble.empty() && found.front().trouble.empty() &&
           is_same_object(links_.open(root_, found.front().path).id,
                          links_.open(root_, one.path).id);
  };
  if (found.size() == 1 && found.front().path == start)
    throw Error("is cut off, and has lost the description of its frames");
  if (!found.empty() && std::all_of(found.begin() + 1, found.end(), is_the_first))
    return {found.front().path};
  throw Error("say which dataset to read, as in FILE:/PATH; {}", list_datasets());
}

std::optional<int64_t> InputFile::stated_frames() const {
  const auto lock = enter();
  int64_t frames = 1;
  for (const char* name : {"nimages", "ntrigger"}) {
    auto object = try_to_open(path_in("entry/instrument/detector/detectorSpecific", name));
    if (!object) return std::nullopt;
    const Dataset dataset(std::move(*object), links_);
    int32_t count = 0;
    if (!dataset.extent().empty()) return std::nullopt;
    dataset.read({}, {}, H5T_NATIVE_INT32, &count);
    frames *= count;
  }
  return frames;
}

std::string InputFile::list_datasets() const {
  constexpr size_t kMaxListed = 12;
  std::vector<std::string> entries;
  for (const Found& one : find_datasets("/")) {
    if (entries.size() == kMaxListed) entries.emplace_back("and more");
    if (entries.size() < kMaxListed)
      entries.push_back(one.path + " " +
                        (one.shape.empty() ? "(" + one.trouble + ")" : shape_text(one.shape)));
  }
  return entries.empty() ? "it has none of two dimensions or more"
                         : fmt::format("it has {}", fmt::join(entries, ", "));
}

void visit_sources(const std::vector<std::string>& inputs,
                   const std::function<void(const Dataset&)>& visit) {
  for (const std::string& input : inputs) {
    const auto lock = enter();
    const DatasetName parts = split_dataset(input);
    if (!is_plain_file(parts.file)) continue;
    try {
      const InputFile file(parts.file, true);
      for (const std::string& name : file.find_stack(parts.dataset)) {
        if (file.try_to_open(name)) file.open_dataset(name)->visit_sources(visit);
      }
    } catch (const Damage&) {
      continue;  // it is no HDF5 file
    }
  }
}

}  // namespace headrace::hdf5
