#include "io/zarr/zarr.h"

#include "engine/array.h"
#include "io/chunks/plane_reader.h"
#include "io/zarr/attributes.h"
#include "io/zarr/store.h"

namespace headrace::zarr {
namespace {

class ZarrSource final : public Source {
 public:
  ZarrSource(std::string name, const frames::Stack& stack, SampleType type,
             std::shared_ptr<chunks::PlaneReader> reader, Notices& notices)
      : name_(std::move(name)),
        format_(make_array_format(type, stack.shape)),
        planes_(stack.planes),
        planes_per_frame_(stack.arrangement.outer_channels()),
        reader_(std::move(reader)),
        notices_(notices) {}

  const StreamFormat& format() const override { return format_; }
  int useful_readers() const override { return 16; }
  std::optional<int64_t> expected_frames() const override { return planes_; }

  int64_t skip(int64_t most) override {
    const int64_t count = std::min(most, planes_ - next_);
    next_ += count;
    return count;
  }

  ReadResult read(const ReadRequest& request) override {
    if (next_ == planes_) return {};
    ReadResult result = frames::losable_frames(std::min<size_t>(request.capacity, planes_ - next_));
    const auto report = [this, first = next_, info = result.info](size_t index,
                                                                  const std::string& reason) {
      *info[index].loss = true;
      notices_.damage(fmt::format("{}: frame {} is filled in, as its chunk {}", name_,
                                  (first + index) / planes_per_frame_, reason));
    };
    result.complete = reader_->read(next_, result.count, request, report);
    next_ += static_cast<int64_t>(result.count);
    return result;
  }

 private:
  std::string name_;
  StreamFormat format_;
  int64_t planes_;
  int64_t planes_per_frame_;
  std::shared_ptr<chunks::PlaneReader> reader_;
  Notices& notices_;
  int64_t next_ = 0;
};

frames::StoredFrames open_array(const std::string& name, const Metadata& array,
                                Description description, ChunkDecoder::Open open_key,
                                const frames::InputOptions& options, const IoContext& context) {
  const auto type = frames::StoredType::find(array.kind, array.value_bytes());
  if (!type) throw Error("holds values of a type that cannot be read");
  // OME-Zarr keeps axes that an image does not use. With them, a stack of slices is one frame.
  std::vector<int64_t> shape = array.shape;
  for (size_t i = description.axes.size(); description.is_ome && options.axes.empty() && i-- > 0;) {
    if (shape[i] != 1 || i >= description.axes.find('Y')) continue;
    shape.erase(shape.begin() + static_cast<ptrdiff_t>(i));
    description.axes.erase(i, 1);
  }
  const frames::Stack stack =
      frames::stack_of(shape, {.given = options.axes,
                               .stated = description.axes,
                               .shape = options.shape,
                               .holds_bytes = type->type == SampleType::u8});
  chunks::Grid grid{array.shape, array.chunk, array.value_bytes(), stack.shape.samples()};
  if (const std::string excess = grid.excess(); !excess.empty())
    throw Error("{}; save it in chunks of a few whole frames", excess);
  const auto decoder = std::make_shared<ChunkDecoder>(array, std::move(open_key));
  auto reader = std::make_shared<chunks::PlaneReader>(
      std::move(grid), std::bind_front(&ChunkDecoder::load, decoder), context.threads);
  return {.source = std::make_unique<ZarrSource>(name, stack, type->type, std::move(reader),
                                                 context.notices),
          .arrangement = stack.arrangement,
          .wide_kind = type->wide_kind,
          .pixel_size = description.pixel_size};
}

// A scale is described by its image, which may be a few groups above it.
Description describe_node(const Node& array, size_t rank) {
  const std::filesystem::path folder = (array.folder / "").lexically_normal().parent_path();
  for (auto above = folder.parent_path(); above.has_relative_path() && is_store(above);
       above = above.parent_path()) {
    if (auto scale =
            describe_scale(read_node(above).attributes, folder.lexically_relative(above), rank))
      return *scale;
  }
  return describe_array(array.attributes, member(array.metadata, "dimension_names"), rank);
}

}  // namespace

frames::StoredFrames open(const std::string& path, const frames::InputOptions& options,
                          const IoContext& context) {
  const Store store = naming(path, [&] { return Store(path, context.follows_links); });
  const Node node = naming(path, [&] { return store.find_array(options.dataset); });
  const std::string inside = store.name_of(node);
  if (inside != "/" && inside != options.dataset)
    context.notices.note(fmt::format("reading the Zarr array {}", inside));
  const std::string name = inside == "/" ? path : path + ":" + inside;
  const auto open_key = [store, name, folder = node.folder, &notices = context.notices,
                         told = std::make_shared<std::atomic<bool>>()](const std::string& key) {
    std::optional<Blob> blob = naming(name, [&] { return store.open(folder / key); });
    // Writers leave out empty chunks, but so does a copy that was interrupted.
    if (!blob && !told->exchange(true)) {
      notices.note(fmt::format("{}: chunks that are not stored, such as {}, have the fill value",
                               name, key));
    }
    return blob;
  };
  return naming(name, [&] {
    const Metadata array = read_metadata(node.metadata);
    return open_array(name, array, describe_node(node, array.shape.size()), open_key, options,
                      context);
  });
}

frames::StoredFrames open_in_memory(std::string_view metadata, std::string_view chunk,
                                    size_t max_bytes, const IoContext& context) {
  const Json document = parse_json(metadata);
  const Metadata array = read_metadata(document);
  auto bytes = static_cast<double>(array.value_bytes());
  for (size_t i = 0; i < array.shape.size(); ++i)
    bytes *= static_cast<double>(std::max<int64_t>(array.shape[i], 1) + array.chunk[i] - 1);
  if (bytes > static_cast<double>(max_bytes)) throw Error("is larger than {} bytes", max_bytes);
  const Json& attributes = member(document, "attributes");
  const size_t rank = array.shape.size();
  const Description description =
      describe_scale(attributes, first_scale(attributes).value_or(""), rank)
          .value_or(describe_array(attributes, member(document, "dimension_names"), rank));
  const Blob blob{chunk.size(), [chunk](uint64_t offset, chunks::Space to) {
                    return chunks::copy_exactly(
                        std::as_bytes(std::span(chunk)).subspan(offset, to.size()), to);
                  }};
  const auto open_key = [blob](const std::string& key) {
    return key.ends_with('0') ? std::optional(blob) : std::nullopt;
  };
  return open_array("memory", array, description, open_key, {}, context);
}

}  // namespace headrace::zarr
