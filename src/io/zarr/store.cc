#include "io/zarr/store.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <set>

#include "base/descriptor.h"
#include "io/zarr/attributes.h"
#include "io/zarr/zarr.h"

namespace headrace::zarr {
namespace {

namespace fs = std::filesystem;

bool read_wholly(int descriptor, uint64_t offset, chunks::Space to) {
  while (!to.empty()) {
    const ssize_t count = pread(descriptor, to.data(), to.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    to = to.subspan(count);
    offset += count;
  }
  return true;
}

std::optional<Blob> open_blob(const fs::path& path) {
  const auto file = std::make_shared<Descriptor>();
  file->reset(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const int code = errno;
  // A link that leads nowhere stands for content that is not here, and not for the fill value.
  std::error_code ignored;
  if (!file->is_open() && code == ENOENT && !fs::is_symlink(path, ignored)) return std::nullopt;
  if (!file->is_open() && code != ENOENT && code != EIO)
    throw Error("{} cannot be opened: {}", path.string(), system_message(code));
  struct stat status {};
  const bool is_sound = fstat(file->get(), &status) == 0 && S_ISREG(status.st_mode);
  return Blob{
      is_sound ? static_cast<uint64_t>(status.st_size) : 0,
      [file](uint64_t offset, chunks::Space to) { return read_wholly(file->get(), offset, to); }};
}

// Null if there is no such file.
Json read_document(const fs::path& folder, const char* name) {
  const std::optional<Blob> blob = open_blob(folder / name);
  if (!blob) return {};
  return naming(name, [&] {
    if (blob->size > kMaxMetadataBytes)
      throw Error("is larger than the limit of {} MiB", kMaxMetadataBytes >> 20);
    std::string text(blob->size, '\0');
    if (!blob->read(0, std::as_writable_bytes(std::span(text)))) throw Error("cannot be read");
    return parse_json(text);
  });
}

size_t rank_of(const Node& array) { return member(array.metadata, "shape").size(); }

}  // namespace

bool is_store(const std::string& path) {
  return std::ranges::any_of(std::array{"zarr.json", ".zarray", ".zgroup"}, [&](const char* name) {
    std::error_code ignored;
    return !path.empty() && fs::is_regular_file(fs::path(path) / name, ignored);
  });
}

Node read_node(const fs::path& folder) {
  if (!is_store(folder)) return {folder};
  if (Json document = read_document(folder, "zarr.json"); !document.is_null()) {
    const bool is_group = member(document, "node_type") == "group";
    Json attributes = member(document, "attributes");
    return {folder, is_group ? NodeKind::group : NodeKind::array, 3, std::move(document),
            std::move(attributes)};
  }
  Json document = read_document(folder, ".zarray");
  const NodeKind kind = document.is_null() ? NodeKind::group : NodeKind::array;
  return {folder, kind, 2, std::move(document), read_document(folder, ".zattrs")};
}

bool lies_within(const fs::path& inner, const fs::path& outer) {
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

Store::Store(const std::string& path, bool follows_links) : follows_links_(follows_links) {
  std::error_code failure;
  root_ = fs::canonical(path, failure);
  if (failure) throw Error("cannot be opened: {}", failure.message());
}

void Store::confine(const fs::path& path) const {
  if (follows_links_) return;
  std::error_code failure;
  const fs::path real = fs::canonical(path, failure);
  if (failure || lies_within(real, root_)) return;
  throw Error("{} leads out of the store; if you trust it, add --follow-links",
              path.lexically_relative(root_).string());
}

std::optional<Blob> Store::open(const fs::path& file) const {
  confine(file);
  return open_blob(file);
}

std::string Store::name_of(const Node& node) const {
  return ("/" / node.folder.lexically_relative(root_)).lexically_normal();
}

// Those of two dimensions or more. An image counts as one, whatever its scales and labels.
void Store::find_arrays(const Node& node, int depth, std::vector<Node>& found) const {
  constexpr int kMaxDepth = 8;
  constexpr size_t kMaxFound = 1000;
  if (node.kind == NodeKind::array && rank_of(node) >= 2) found.push_back(node);
  if (node.kind != NodeKind::group || depth > kMaxDepth || found.size() > kMaxFound) return;
  if (const std::optional<std::string> scale = first_scale(node.attributes)) {
    confine(node.folder / *scale);
    found.push_back(read_node(node.folder / *scale));
    if (found.back().kind != NodeKind::array)
      throw Error("its first scale, {}, is no array", Json(*scale).dump());
    return;
  }
  std::error_code ignored;
  std::set<fs::path> members;
  for (const auto& entry : fs::directory_iterator(node.folder, ignored)) {
    if (entry.path().extension() == ".partial") continue;  // a job is still writing it
    // A link may go round in a circle, so it is followed only to an array.
    if (!entry.is_symlink(ignored) || read_node(entry.path()).kind == NodeKind::array)
      members.insert(entry.path());
  }
  for (const fs::path& folder : members) find_arrays(read_node(folder), depth + 1, found);
}

std::string Store::list_arrays() const {
  constexpr size_t kMaxListed = 12;
  std::vector<Node> found;
  find_arrays(read_node(root_), 0, found);
  std::vector<std::string> entries;
  for (const Node& array : std::span(found).first(std::min(found.size(), kMaxListed)))
    entries.push_back(name_of(array) + " " + member(array.metadata, "shape").dump());
  if (found.size() > kMaxListed) entries.emplace_back("and more");
  return entries.empty() ? "it has none of two dimensions or more"
                         : fmt::format("it has {}", fmt::join(entries, ", "));
}

Node Store::find_array(const std::string& name) const {
  const fs::path inside = fs::path(name).relative_path();
  const fs::path folder = inside.empty() ? root_ : root_ / inside;
  confine(folder);
  Node node = read_node(folder);
  if (node.kind == NodeKind::array) return node;
  if (node.kind == NodeKind::none) throw Error("has no array {}; {}", name, list_arrays());
  std::vector<Node> found;
  find_arrays(node, 0, found);
  const auto is_stack = [](const Node& array) { return rank_of(array) > 2; };
  if (std::ranges::any_of(found, is_stack)) std::erase_if(found, std::not_fn(is_stack));
  if (found.size() != 1)
    throw Error("say which array to read, as in STORE.zarr:/PATH; {}", list_arrays());
  confine(found.front().folder);
  return std::move(found.front());
}

}  // namespace headrace::zarr
