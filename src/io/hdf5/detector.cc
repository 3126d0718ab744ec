#include "io/hdf5/detector.h"

#include <algorithm>

#include "base/number_text.h"
#include "engine/array.h"
#include "io/frames/pixel_size.h"

namespace headrace::hdf5 {
namespace {

constexpr const char* kEigerGroup = "detectorSpecific";

// In NeXus the upper 16 bits only tag a pixel, as bit 31 does one that was interpolated.
template <class Bits>
void add_rejected(const Dataset& mask, hid_t type, std::vector<uint8_t>& rejected) {
  std::vector<Bits> values(rejected.size());
  mask.read(std::vector<hsize_t>(mask.extent().size()), mask.extent(), type, values.data());
  std::ranges::transform(values, rejected, rejected.begin(), [](Bits bits, uint8_t before) {
    return before | static_cast<uint8_t>(static_cast<uint16_t>(bits) != 0);
  });
}

// It is read as the type that it has, since a conversion would clip the values.
void add_rejected(const Dataset& mask, std::vector<uint8_t>& rejected) {
  const auto lock = enter();
  const std::optional<SampleType> type = find_sample_type(mask.kind(), mask.value_bytes());
  if (!type || kind_of(*type) == 'f')
    return add_rejected<int64_t>(mask, H5T_NATIVE_INT64, rejected);
  visit_sample_type(*type, [&](auto zero) {
    if constexpr (std::is_integral_v<decltype(zero)>)
      add_rejected<decltype(zero)>(mask, native_type(*type), rejected);
  });
}

std::vector<PixelRun> runs_of(const std::vector<uint8_t>& rejected) {
  std::vector<PixelRun> runs;
  for (auto at = rejected.begin(); (at = std::find(at, rejected.end(), 1)) != rejected.end();) {
    const auto first = std::exchange(at, std::find(at, rejected.end(), 0));
    runs.push_back(
        {static_cast<uint32_t>(first - rejected.begin()), static_cast<uint32_t>(at - first)});
  }
  return runs;
}

}  // namespace

Detector::Detector(const InputFile& file, const std::string& name, const Dataset& frames)
    : file_(file), name_(path_in("", name)), frames_(frames) {
  try {
    find_groups();
  } catch (const Damage&) {
    is_description_lost_ = true;
  }
}

void Detector::find_groups() {
  const auto lock = enter();
  const std::string parent = std::filesystem::path(name_).parent_path();
  if (const auto group = open_if_allowed(parent);
      group && text_attribute(group->id, "NX_class") == "NXdetector") {
    groups_ = {parent};
    return;
  }
  const std::string entry = name_.substr(0, name_.find('/', 1));
  if (entry == name_) return;
  for (const std::string& instrument : members_of_class(entry, "instrument"))
    std::ranges::move(members_of_class(instrument, "detector"), std::back_inserter(groups_));
  if (groups_.size() < 2) return;
  const auto is_another = [&](const std::string& group) {
    const std::optional<Object> data = open_if_allowed(path_in(group, "data"));
    return !data || !is_same_object(data->id, frames_.id());
  };
  if (!std::ranges::all_of(groups_, is_another)) std::erase_if(groups_, is_another);
}

// A link that may not be followed must not stop the frames from being read.
std::optional<Object> Detector::open_if_allowed(const std::string& path) const {
  try {
    return file_.try_to_open(path);
  } catch (const Refusal&) {
    return std::nullopt;
  }
}

// A group with no class is known by its name.
std::vector<std::string> Detector::members_of_class(const std::string& group,
                                                    const std::string& kind) const {
  std::vector<std::string> paths;
  for (const std::string& name : file_.members(group)) {
    const std::optional<Object> member = open_if_allowed(path_in(group, name));
    if (!member || H5Iget_type(member->id) != H5I_GROUP) continue;
    const std::string stated = text_attribute(member->id, "NX_class");
    if (stated.empty() ? name == kind : stated == "NX" + kind)
      paths.push_back(path_in(group, name));
  }
  return paths;
}

// 0 if it is not one length with a unit.
double Detector::read_length(const std::string& path) const {
  if (!open_if_allowed(path)) return 0;
  const std::unique_ptr<Dataset> dataset = file_.open_dataset(path);
  const std::vector<hsize_t>& extent = dataset->extent();
  if (dataset->kind() == 0 || std::ranges::count(extent, 1) != std::ssize(extent)) return 0;
  double length = 0;
  dataset->read(std::vector<hsize_t>(extent.size()), extent, H5T_NATIVE_DOUBLE, &length);
  return length * frames::metres_in(text_attribute(dataset->id(), "units"));
}

std::optional<PixelSize> Detector::pixel_size() const {
  const auto lock = enter();
  try {
    if (const std::optional<PixelSize> own = read_element_size(frames_.id())) return own;
    // A result that was added to a detector's file may have other pixels.
    if (groups_.size() != 1 || has_own_attributes(frames_.id())) return std::nullopt;
    return frames::make_pixel_size(read_length(path_in(groups_.front(), "x_pixel_size")),
                                   read_length(path_in(groups_.front(), "y_pixel_size")));
  } catch (const Error&) {
    return std::nullopt;
  }
}

// NeXus allows pixel_mask_2 and on. Older Eigers have only a mask in a group of their own.
std::vector<std::string> Detector::masks_in(const std::string& group) const {
  constexpr std::string_view kFurther = "pixel_mask_";
  std::vector<std::string> paths;
  for (const std::string& place : {group, path_in(group, kEigerGroup)}) {
    if (!paths.empty() || !open_if_allowed(place)) break;
    for (const std::string& name : file_.members(place)) {
      if (name == "pixel_mask" ||
          (name.starts_with(kFurther) && parse_number<int>(name.substr(kFurther.size()))))
        paths.push_back(path_in(place, name));
    }
  }
  return paths;
}

bool Detector::is_eiger() const {
  if (frames_.kind() != 'u' || has_own_attributes(frames_.id())) return false;
  return H5Aexists(frames_.id(), "image_nr_low") > 0 || name_.starts_with("/entry/data/data_0") ||
         (groups_.size() == 1 && open_if_allowed(path_in(groups_.front(), kEigerGroup)));
}

std::optional<std::vector<PixelRun>> Detector::find_gaps(Plane shape, const std::string& input,
                                                         Notices& notices) const {
  const auto lock = enter();
  if (is_description_lost_)
    notices.damage(fmt::format("{}: its description of the detector cannot be read", input));
  std::vector<uint8_t> rejected;
  std::vector<std::string> used;
  std::vector<std::string> masked_groups;
  for (const std::string& group : groups_) {
    for (const std::string& path : masks_in(group)) {
      try {
        const std::unique_ptr<Dataset> mask = file_.open_dataset(path);
        std::vector<int64_t> lengths = mask->shape();
        while (lengths.size() > 2 && lengths.front() == 1) lengths.erase(lengths.begin());
        if (lengths == std::vector<int64_t>{shape.rows, shape.columns}) {
          rejected.resize(shape.samples());
          add_rejected(*mask, rejected);
          used.push_back(path);
          if (masked_groups.empty() || masked_groups.back() != group)
            masked_groups.push_back(group);
        } else if (groups_.size() == 1) {
          notices.warn(fmt::format("{}: {} is not used, as it is {} and a frame is {}", input, path,
                                   shape_text(mask->shape()), shape_text(shape)));
        }
      } catch (const Damage& error) {
        notices.damage(fmt::format("{}: the mask {} is not used: {}", input, path, error.what()));
      } catch (const Error& error) {
        notices.warn(fmt::format("{}: the mask {} is not used: it {}", input, path, error.what()));
      }
    }
  }
  if (masked_groups.size() > 1) {
    notices.warn(fmt::format("{}: it is not clear which of {} is the frames' mask; give --mask",
                             input, fmt::join(used, " and ")));
    used.clear();
  }
  if (used.empty() && !is_eiger()) return std::nullopt;
  const std::string_view marked = frames_.kind() == 'u'   ? "at the type's greatest value"
                                  : frames_.kind() == 'i' ? "at the type's least value"
                                                          : "that are NaN";
  if (used.empty()) {
    notices.note(fmt::format("pixels {} are the detector's gaps, and are left out", marked));
    return std::vector<PixelRun>();
  }
  notices.note(fmt::format(
      "the detector's mask {} leaves out {} of the {} pixels; any {} are left out too",
      fmt::join(used, " with "), std::ranges::count(rejected, 1), rejected.size(), marked));
  return runs_of(rejected);
}

}  // namespace headrace::hdf5
