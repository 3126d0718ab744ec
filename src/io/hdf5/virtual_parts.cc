#include "io/hdf5/virtual_parts.h"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace headrace::hdf5 {
namespace {

using Lengths = std::vector<hsize_t>;

// A regular selection, of which one axis may have no end.
struct Hyperslab {
  explicit Hyperslab(hid_t space)
      : start(extent_of(space).size()), stride(start), count(start), block(start) {
    check(H5Sget_regular_hyperslab(space, start.data(), stride.data(), count.data(), block.data()),
          kCannotRead);
    for (size_t i = 0; i < start.size(); ++i) {
      if (count[i] == H5S_UNLIMITED || block[i] == H5S_UNLIMITED) endless_axis = i;
    }
  }

  static bool is_endless(hid_t space) {
    return H5Sget_select_type(space) == H5S_SEL_HYPERSLABS && H5Sis_regular_hyperslab(space) > 0 &&
           Hyperslab(space).endless_axis != H5S_MAX_RANK;
  }

  // How many places on the endless axis it selects before `end`.
  hsize_t slices_before(hsize_t end) const {
    const size_t i = endless_axis;
    const hsize_t span = end - std::min(end, start[i]);
    if (block[i] == H5S_UNLIMITED) return span;
    return span / stride[i] * block[i] + std::min(span % stride[i], block[i]);
  }

  // Selects just the first `slices` of those in `space`.
  void select(hid_t space, hsize_t slices) const {
    const size_t i = endless_axis;
    Hyperslab part = *this;
    const auto add = [&] {
      check(H5Sselect_hyperslab(space, H5S_SELECT_OR, part.start.data(), stride.data(),
                                part.count.data(), part.block.data()),
            kCannotRead);
    };
    H5Sselect_none(space);
    part.count[i] = slices / block[i];
    if (part.count[i] > 0) add();
    part.start[i] += part.count[i] * stride[i];
    part.count[i] = 1;
    part.block[i] = slices % block[i];
    if (part.block[i] > 0) add();
  }

  Lengths start, stride, count, block;
  size_t endless_axis = H5S_MAX_RANK;
};

// In the names of sources, %b is the number of a block and %% is a percent sign.
std::string with_block(const std::string& pattern, hsize_t number) {
  std::string name;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '%' && pattern[++at] == 'b') {
      name += std::to_string(number);
    } else if (at < pattern.size()) {
      name += pattern[at];
    }
  }
  return name;
}

template <class Get>
std::string name_from(Get get, hid_t creation, size_t index) {
  std::string name(check(get(creation, index, nullptr, 0), kCannotRead), '\0');
  get(creation, index, name.data(), name.size() + 1);
  return name;
}

// It keeps the selection.
void resize_space(hid_t space, const Lengths& extent) {
  const Handle sized(H5Screate_simple(static_cast<int>(extent.size()), extent.data(), nullptr),
                     kCannotRead);
  check(H5Sextent_copy(space, sized), kCannotRead);
}

std::pair<Lengths, Lengths> selection_bounds(hid_t space) {
  Lengths first(extent_of(space).size());
  Lengths last = first;
  check(H5Sget_select_bounds(space, first.data(), last.data()), kCannotRead);
  return {first, last};
}

// What a part takes of its source. That may be more than the source has come to hold.
Handle selection_in(const Dataset& source, hid_t stated, hsize_t values) {
  Lengths extent = source.extent();
  const auto rank = static_cast<int>(extent.size());
  if (H5Sget_select_type(stated) == H5S_SEL_ALL) {
    if (rank > 0) {
      const hsize_t slice =
          std::accumulate(extent.begin() + 1, extent.end(), hsize_t{1}, std::multiplies());
      if (slice == 0 || values % slice != 0) throw Damage("has another shape than was stated");
      extent[0] = values / slice;
    }
    return {H5Screate_simple(rank, extent.data(), nullptr), kCannotRead};
  }
  Handle space(H5Scopy(stated), kCannotRead);
  const Lengths last = selection_bounds(space).second;
  if (last.size() != extent.size()) throw Damage("has another shape than was stated");
  for (int i = 0; i < rank; ++i) extent[i] = std::max(extent[i], last[i] + 1);
  resize_space(space, extent);
  return space;
}

// A frame may be made of a file for each of a detector's modules.
size_t max_open_sources() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<size_t>(limit.rlim_cur / 16, 1, 32);
}

}  // namespace

VirtualParts::VirtualParts(const Object& dataset, Links links, int depth)
    : file_(dataset.file),
      links_(std::move(links)),
      depth_(depth),
      creation_(H5Dget_create_plist(dataset.id), kCannotRead) {
  constexpr int kMaxDepth = 4;
  if (depth > kMaxDepth) throw Error("has virtual datasets more than {} deep", kMaxDepth);
  size_t count = 0;
  check(H5Pget_virtual_count(creation_, &count), kCannotRead);
  for (size_t i = 0; i < count; ++i) {
    Part part{name_from(H5Pget_virtual_filename, creation_, i),
              name_from(H5Pget_virtual_dsetname, creation_, i),
              {H5Pget_virtual_vspace(creation_, i), kCannotRead}};
    if (H5Sget_select_type(part.place) == H5S_SEL_NONE) continue;
    part.source = {H5Pget_virtual_srcspace(creation_, i), kCannotRead};
    if (extent_.empty()) extent_ = extent_of(part.place);
    if (Hyperslab::is_endless(part.place) && !Hyperslab::is_endless(part.source)) {
      add_numbered(part);
      continue;
    }
    part.file = with_block(part.file, 0);
    part.dataset = with_block(part.dataset, 0);
    // So that a refusal comes before any work.
    links_.locate(part.file, file_);
    Hyperslab::is_endless(part.place) ? add_growing(std::move(part)) : add(std::move(part));
  }
  // With an endless part, this would make the library open the sources.
  if (extent_.empty()) extent_ = extent_of(Handle(H5Dget_space(dataset.id), kCannotRead));
  for (const Part& part : parts_) resize_space(part.place, extent_);
}

void VirtualParts::add(Part part) {
  if (H5Sget_select_npoints(part.place) <= 0) return;
  std::tie(part.first, part.last) = selection_bounds(part.place);
  if (part.last.size() != extent_.size()) throw Damage("{}: its parts differ in rank", kCannotRead);
  for (size_t i = 0; i < extent_.size(); ++i) extent_[i] = std::max(extent_[i], part.last[i] + 1);
  parts_.push_back(std::move(part));
}

// A source for each block. It looks past those that are missing, where the library would stop.
void VirtualParts::add_numbered(const Part& pattern) {
  constexpr hsize_t kLongestGap = 100;
  Hyperslab slab(pattern.place);
  const size_t axis = slab.endless_axis;
  const auto names = [&](hsize_t number) {
    return Part{with_block(pattern.file, number), with_block(pattern.dataset, number)};
  };
  hsize_t blocks = 1;
  for (hsize_t number = 1; number < blocks + kLongestGap; ++number) {
    const Part part = names(number);
    try {
      if (part.file == names(0).file) {
        links_.open_in(part.file, file_, part.dataset);
        blocks = part.dataset == names(0).dataset ? blocks : number + 1;
      } else if (links_.locate(part.file, file_)) {
        blocks = number + 1;
      }
    } catch (const Damage&) {
      continue;
    }
  }
  blocks = std::max(blocks, slab.slices_before(extent_.at(axis)) / slab.block[axis]);
  constexpr hsize_t kMaxBlocks = 1 << 20;
  if (blocks > kMaxBlocks) throw Error("is made of more than {} files", kMaxBlocks);
  for (hsize_t number = 0; number < blocks; ++number, slab.start[axis] += slab.stride[axis]) {
    Part part = names(number);
    part.place = {H5Scopy(pattern.place), kCannotRead};
    part.source = {H5Scopy(pattern.source), kCannotRead};
    slab.select(part.place, slab.block[axis]);
    add(std::move(part));
  }
}

// It is as long as its source is by now. Without that, its length is not known.
void VirtualParts::add_growing(Part part) {
  const Hyperslab in_source(part.source);
  const Lengths held = open(part)->extent();
  if (held.size() != in_source.start.size())
    throw Damage("{} has another shape than was stated", part.file);
  const hsize_t slices = in_source.slices_before(held[in_source.endless_axis]);
  in_source.select(part.source, slices);
  Hyperslab(part.place).select(part.place, slices);
  add(std::move(part));
}

std::shared_ptr<const Dataset> VirtualParts::open(const Part& part) {
  const std::string key = part.file + '\0' + part.dataset;
  for (const auto& [name, dataset] : open_) {
    if (name == key) return dataset;
  }
  if (open_.size() >= max_open_sources()) open_.pop_front();
  auto dataset =
      std::make_shared<Dataset>(links_.open_in(part.file, file_, part.dataset), links_, depth_ + 1);
  return open_.emplace_back(key, std::move(dataset)).second;
}

void VirtualParts::visit_sources(const std::function<void(const Dataset&)>& visit) {
  for (const Part& part : parts_) {
    try {
      open(part)->visit_sources(visit);
    } catch (const Damage&) {
      continue;
    }
  }
}

std::pair<std::shared_ptr<const Dataset>, Lengths> VirtualParts::lone_source(
    std::span<const hsize_t> start, std::span<const hsize_t> count) try {
  Lengths last(start.size());
  for (size_t i = 0; i < last.size(); ++i) last[i] = start[i] + count[i] - 1;
  const auto touches = [&](const Part& part) {
    return std::ranges::equal(part.first, last, std::less_equal()) &&
           std::ranges::equal(part.last, start, std::greater_equal());
  };
  const auto part = std::ranges::find_if(parts_, touches);
  if (part == parts_.end() || std::any_of(part + 1, parts_.end(), touches)) return {};
  const std::shared_ptr<const Dataset> source = open(*part);
  if (source->extent().size() != last.size()) return {};
  const hsize_t values = H5Sget_select_npoints(part->place);
  const Handle taken = selection_in(*source, part->source, values);
  auto [place, end] = selection_bounds(taken);
  hsize_t volume = 1;
  for (size_t i = 0; i < last.size(); ++i) {
    if (end[i] - place[i] != part->last[i] - part->first[i] || start[i] < part->first[i] ||
        last[i] > part->last[i])
      return {};
    volume *= end[i] - place[i] + 1;
    place[i] += start[i] - part->first[i];
    if (place[i] + count[i] > source->extent()[i]) return {};
  }
  if (volume != values || static_cast<hsize_t>(H5Sget_select_npoints(taken)) != values) return {};
  return {source, place};
} catch (const Damage&) {
  return {};
}

void VirtualParts::read_part(const Part& part, hid_t in_file, hid_t in_memory, hid_t type,
                             void* to) {
  const Handle target(H5Sselect_project_intersection(in_file, in_memory, part.place), kCannotRead);
  if (H5Sget_select_npoints(target) == 0) return;
  const std::shared_ptr<const Dataset> opened = open(part);
  const Dataset& source = *opened;
  try {
    const Handle whole = selection_in(source, part.source, H5Sget_select_npoints(part.place));
    const Handle wanted(H5Sselect_project_intersection(part.place, whole, in_file), kCannotRead);
    if (H5Sget_select_type(wanted) == H5S_SEL_ALL && !source.extent().empty()) {
      const Lengths count = extent_of(wanted);
      H5Sselect_hyperslab(wanted, H5S_SELECT_SET, Lengths(count.size()).data(), nullptr,
                          count.data(), nullptr);
    }
    resize_space(wanted, source.extent());
    if (H5Sselect_valid(wanted) <= 0) throw Damage("holds less than was stated");
    source.read(wanted, target, type, to);
  } catch (const Damage& error) {
    if (source.is_cut_off()) fill(target, type, to);
    throw Damage("{} {}", part.file, error.what());
  }
}

void VirtualParts::fill(hid_t in_memory, hid_t type, void* to) const {
  std::array<std::byte, 16> value{};
  H5Pget_fill_value(creation_, type, value.data());
  check(H5Dfill(value.data(), type, to, type, in_memory), kCannotRead);
}

void VirtualParts::read(hid_t in_file, hid_t in_memory, hid_t type, void* to) {
  fill(in_memory, type, to);
  const auto [first, last] = selection_bounds(in_file);
  std::optional<std::string> loss;
  for (const Part& part : parts_) {
    if (!std::ranges::equal(part.first, last, std::less_equal()) ||
        !std::ranges::equal(part.last, first, std::greater_equal()))
      continue;
    try {
      read_part(part, in_file, in_memory, type, to);
    } catch (const Damage& error) {
      loss = loss.value_or(error.what());
    }
  }
  if (loss) throw Damage("lacks a part: {}", *loss);
}

}  // namespace headrace::hdf5
