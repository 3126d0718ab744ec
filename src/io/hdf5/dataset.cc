#include "io/hdf5/dataset.h"

#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "io/chunks/codecs.h"
#include "io/hdf5/virtual_parts.h"

namespace headrace::hdf5 {

Dataset::Dataset(Object object, const Links& links, int depth)
    : object_(std::move(object)), stored_(&StoredFile::holding(id())) {
  const auto lock = enter();
  if (H5Iget_type(id()) != H5I_DATASET) throw Damage("a group stands where a dataset should");
  type_ = {H5Dget_type(id()), kCannotRead};
  const Handle creation(H5Dget_create_plist(id()), kCannotRead);
  check_external_storage(creation, links);
  if (H5Pget_layout(creation) == H5D_VIRTUAL) {
    parts_ = std::make_unique<VirtualParts>(object_, links, depth);
    extent_ = parts_->extent();
    return;
  }
  extent_ = extent_of(Handle(H5Dget_space(id()), kCannotRead));
  if (H5Pget_layout(creation) == H5D_CHUNKED) prepare_for_chunks(creation);
}

Dataset::~Dataset() = default;

// Unlike a link, it can show the bytes of any file, so even its own folder needs leave.
void Dataset::check_external_storage(hid_t creation, const Links& links) const {
  const int count = H5Pget_external_count(creation);
  if (count != 0 && !links.are_all_followed())
    throw Refusal("keeps its values in raw files; if you trust it, add --follow-links");
  if (count == 0) return;
  // The library reads zeros past the end of such a file.
  hsize_t left =
      H5Sget_simple_extent_npoints(Handle(H5Dget_space(id()), kCannotRead)) * value_bytes();
  std::array<char, 4096> prefix{};
  H5Pget_efile_prefix(Handle(H5Dget_access_plist(id()), kCannotRead), prefix.data(),
                      prefix.size() - 1);
  for (int i = 0; i < count && left > 0; ++i) {
    std::array<char, 4096> name{};
#if H5_VERSION_GE(2, 0, 0)
    HDoff_t offset = 0;
#else
    off_t offset = 0;
#endif
    hsize_t bytes = 0;
    check(H5Pget_external(creation, i, name.size() - 1, name.data(), &offset, &bytes), kCannotRead);
    bytes = std::min(bytes, left);
    left -= bytes;
    std::error_code failure;
    const std::filesystem::path path = std::filesystem::path(prefix.data()) / name.data();
    if (std::filesystem::file_size(path, failure) < offset + bytes || failure)
      throw Damage("{} is missing or cut off", name.data());
  }
}

void Dataset::prepare_for_chunks(hid_t creation) {
  chunk_.resize(extent_.size());
  check(H5Pget_chunk(creation, static_cast<int>(chunk_.size()), chunk_.data()), kCannotRead);
  if (std::ranges::count(chunk_, 0) > 0) throw Damage("{}: its chunks are empty", kCannotRead);
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    std::array<unsigned, 16> settings{};
    size_t count = settings.size();
    const int filter =
        H5Pget_filter2(creation, i, nullptr, &count, settings.data(), 0, nullptr, nullptr);
    filters_.push_back(
        {filter, {settings.begin(), settings.begin() + std::min(count, settings.size())}});
  }
  // An option leaves the chunks at the edges unfiltered.
  unsigned options = 0;
  H5Pget_chunk_opts(creation, &options);
  auto chunk_bytes = static_cast<double>(value_bytes());
  for (const hsize_t side : chunk_) chunk_bytes *= static_cast<double>(side);
  if (options == 0 && chunk_bytes <= chunks::kMaxChunkBytes &&
      std::ranges::all_of(filters_, can_decode))
    direct_chunk_bytes_ = static_cast<size_t>(chunk_bytes);

  // A chunk that spans several frames must stay cached, or it is decoded again for each of them.
  // So the cache holds all that share the first axis with one chunk.
  auto bytes = static_cast<double>(value_bytes());
  bool is_spanned = false;
  for (size_t i = 0; i < extent_.size(); ++i) {
    is_spanned = is_spanned || i + 2 >= extent_.size();
    bytes *= static_cast<double>(is_spanned ? round_up(extent_[i], chunk_[i]) : chunk_[i]);
    is_spanned = is_spanned || chunk_[i] > 1;
  }
  constexpr size_t kCacheSlots = 10'007;
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS), kCannotRead);
  H5Pset_chunk_cache(access, kCacheSlots, static_cast<size_t>(std::min(bytes, 0x1p30)), 0);
  // The cache is set when a dataset is first opened.
  const Handle file(H5Iget_file_id(id()), kCannotRead);
  std::string name(check(H5Iget_name(id(), nullptr, 0), kCannotRead), '\0');
  H5Iget_name(id(), name.data(), name.size() + 1);
  object_.id = {};
  object_.id = {H5Dopen2(file, name.c_str(), access), kCannotRead};
}

char Dataset::kind() const {
  const auto lock = enter();
  if (H5Tget_class(type_) == H5T_FLOAT) return 'f';
  // h5py's bool is an enumeration.
  if (H5Tget_class(type_) == H5T_ENUM && H5Tget_size(type_) == 1) return 'u';
  if (H5Tget_class(type_) != H5T_INTEGER) return 0;
  return H5Tget_sign(type_) == H5T_SGN_NONE ? 'u' : 'i';
}

size_t Dataset::value_bytes() const {
  const auto lock = enter();
  return H5Tget_size(type_);
}

void Dataset::visit_sources(const std::function<void(const Dataset&)>& visit) const {
  const auto lock = enter();
  visit(*this);
  if (parts_) parts_->visit_sources(visit);
}

std::optional<uint64_t> Dataset::plain_offset(hid_t type) const {
  const auto lock = enter();
  if (parts_) return std::nullopt;
  const haddr_t offset = H5Dget_offset(id());
  const bool is_plain =
      offset != HADDR_UNDEF && H5Dget_storage_size(id()) > 0 && H5Tequal(type_, type) > 0;
  return is_plain ? std::optional(offset) : std::nullopt;
}

void Dataset::require_filters() const {
  const auto lock = enter();
  for (const Filter& filter : filters_) {
    if (H5Zfilter_avail(filter.id) > 0) continue;
    throw Error(
        "is compressed with HDF5 filter {}, which is not installed; set HDF5_PLUGIN_PATH to the "
        "folder of its plugin",
        filter.id);
  }
}

bool Dataset::has_direct_chunks(hid_t type) const {
  const auto lock = enter();
  return direct_chunk_bytes_ > 0 && H5Tequal(type_, type) > 0;
}

bool Dataset::is_direct_chunk(std::span<const hsize_t> start, std::span<const hsize_t> count,
                              hid_t type) const {
  if (parts_) {
    const auto lock = enter();
    const auto [source, place] = parts_->lone_source(start, count);
    return source && source->is_direct_chunk(place, count, type);
  }
  return std::ranges::equal(count, chunk_) &&
         std::ranges::equal(start, chunk_,
                            [](hsize_t at, hsize_t side) { return at % side == 0; }) &&
         has_direct_chunks(type);
}

std::optional<Dataset::StoredChunk> Dataset::find_chunk(std::span<const hsize_t> start,
                                                        std::span<std::byte> to) const {
  const auto lock = enter();
  hsize_t bytes = 0;
  if (H5Dget_chunk_storage_size(id(), start.data(), &bytes) < 0 || bytes == 0 ||
      bytes > std::min<uint64_t>(stored_->size, chunks::kMaxChunkBytes))
    return std::nullopt;
  thread_local std::vector<std::byte> buffer;
  StoredChunk chunk{filters_.empty() && bytes == to.size() ? to : chunks::space_in(buffer, bytes)};
  herr_t status = 0;
  chunk.offset = put_off_read(chunk.bytes, [&] {
#if H5_VERSION_GE(2, 0, 0)
    size_t capacity = bytes;
    status = H5Dread_chunk2(id(), H5P_DEFAULT, start.data(), &chunk.skipped_filters,
                            chunk.bytes.data(), &capacity);
#else
    status =
        H5Dread_chunk(id(), H5P_DEFAULT, start.data(), &chunk.skipped_filters, chunk.bytes.data());
#endif
  });
  return status >= 0 ? std::optional(chunk) : std::nullopt;
}

void Dataset::read_chunk(std::span<const hsize_t> start, hid_t type, void* to) const {
  const std::span values(static_cast<std::byte*>(to), direct_chunk_bytes_);
  if (const std::optional<StoredChunk> chunk = find_chunk(start, values);
      chunk && (!chunk->offset || stored_->read(*chunk->offset, chunk->bytes).empty()) &&
      decode_chunk(filters_, chunk->skipped_filters, chunk->bytes, values))
    return;
  // The library fills a chunk that was never written, and says what is wrong with a bad one.
  const auto lock = enter();
  const auto rank = static_cast<int>(extent_.size());
  std::vector<hsize_t> count = chunk_;
  for (int i = 0; i < rank; ++i) count[i] = std::min(count[i], extent_[i] - start[i]);
  const Handle in_file(H5Screate_simple(rank, extent_.data(), nullptr), kCannotRead);
  const Handle in_memory(H5Screate_simple(rank, chunk_.data(), nullptr), kCannotRead);
  H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
  H5Sselect_hyperslab(in_memory, H5S_SELECT_SET, std::vector<hsize_t>(rank).data(), nullptr,
                      count.data(), nullptr);
  // A dataset may have no fill value.
  std::ranges::fill(values, std::byte{0});
  read(in_file, in_memory, type, to);
}

bool Dataset::holds(std::span<const hsize_t> start, std::span<const hsize_t> count) const {
  const auto lock = enter();
  if (parts_) return true;
  if (chunk_.empty()) {
    hsize_t last = 0;
    for (size_t i = 0; i < extent_.size(); ++i) last = last * extent_[i] + start[i] + count[i] - 1;
    const haddr_t offset = H5Dget_offset(id());
    return offset == HADDR_UNDEF || offset + (last + 1) * value_bytes() <= stored_->size;
  }
  std::vector<hsize_t> first(start.size());
  for (size_t i = 0; i < first.size(); ++i) first[i] = start[i] - start[i] % chunk_[i];
  for (std::vector<hsize_t> at = first;;) {
    const std::optional<StoredChunk> chunk = find_chunk(at, {});
    if (!chunk || chunk->offset.value_or(0) + chunk->bytes.size() > stored_->size) return false;
    size_t i = at.size();
    for (; i-- > 0 && (at[i] += chunk_[i]) >= start[i] + count[i];) at[i] = first[i];
    if (i > at.size()) return true;
  }
}

// The general way holds the library's lock throughout.
bool Dataset::read_from_lone_source(std::span<const hsize_t> start, std::span<const hsize_t> count,
                                    hid_t type, void* to) const {
  auto lock = enter();
  const auto [source, place] = parts_->lone_source(start, count);
  lock.unlock();
  if (!source || !source->is_direct_chunk(place, count, type)) return false;
  try {
    source->read(place, count, type, to);
  } catch (const Damage&) {
    return false;
  }
  return true;
}

void Dataset::read(std::span<const hsize_t> start, std::span<const hsize_t> count, hid_t type,
                   void* to) const {
  if (std::ranges::count(count, 0) > 0) return;
  if (parts_ && read_from_lone_source(start, count, type, to)) return;
  if (!parts_ && is_direct_chunk(start, count, type)) return read_chunk(start, type, to);
  const auto lock = enter();
  const auto rank = static_cast<int>(extent_.size());
  const Handle in_file(H5Screate_simple(rank, extent_.data(), nullptr), kCannotRead);
  if (rank > 0)
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
  read(in_file, Handle(H5Screate_simple(rank, count.data(), nullptr), kCannotRead), type, to);
}

void Dataset::read(hid_t in_file, hid_t in_memory, hid_t type, void* to) const {
  const auto lock = enter();
  if (parts_) return parts_->read(in_file, in_memory, type, to);
  try {
    check(H5Dread(id(), type, in_memory, in_file, H5P_DEFAULT, to), "cannot be read");
  } catch (const Damage&) {
    require_filters();
    H5Dfill(nullptr, type, to, type, in_memory);
    throw;
  }
}

}  // namespace headrace::hdf5
