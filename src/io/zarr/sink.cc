#include "io/zarr/zarr.h"

#include "io/chunks/frame_encoder.h"
#include "io/zarr/attributes.h"
#include "io/zarr/output_folder.h"

namespace headrace::zarr {
namespace {

using frames::Compression;

struct Compressor {
  std::string name;  // empty for none
  Json::object_t settings;
  chunks::FrameEncoder::Encode encode;
};

// Version 3 has LZ4 and bitshuffle only within Blosc.
Compressor choose_compressor(Compression compression, int version, size_t value_bytes) {
  using chunks::BloscShuffle;
  const auto blosc = [&](BloscShuffle shuffle, const char* name) {
    Json::object_t settings{
        {"cname", "lz4"},
        {"clevel", chunks::kBloscLevel},
        {"shuffle", version == 2 ? Json(static_cast<int>(shuffle)) : Json(name)},
        {"blocksize", 0}};
    if (version == 3) settings["typesize"] = value_bytes;
    return Compressor{"blosc", settings, [=](chunks::Bytes from, std::vector<std::byte>& to) {
                        chunks::encode_blosc(from, value_bytes, shuffle, to);
                      }};
  };
  switch (compression) {
    case Compression::none: return {};
    case Compression::automatic:
    case Compression::zstd: {
      Json::object_t settings{{"level", chunks::kZstdLevel}};
      // Older numcodecs refuses the setting, though it checks the sum.
      if (version == 3) settings["checksum"] = true;
      return {"zstd", settings, chunks::encode_zstd};
    }
    case Compression::gzip:
      return {"gzip", {{"level", chunks::kDeflateLevel}}, chunks::encode_gzip};
    case Compression::lz4: return blosc(BloscShuffle::none, "noshuffle");
    case Compression::blosc: return blosc(BloscShuffle::bytes, "shuffle");
    case Compression::bitshuffle: return blosc(BloscShuffle::bits, "bitshuffle");
    default:
      throw UsageError("Zarr has no --compress {}; choose gzip, zstd, lz4, bitshuffle or blosc",
                       compression_name(compression));
  }
}

// It has a chunk for each plane, all in one folder.
class ZarrSink final : public Sink {
 public:
  ZarrSink(const DatasetName& name, int version, const OutputPolicy& policy,
           frames::ArrayFile array)
      : folder_(name, version, policy), ending_(policy.ending), array_(std::move(array)) {
    naming(folder_.name(), [&] { choose_compressor(array_.compression, version, 0); });
  }

  // The job has failed, and tells of that. Its frames so far are kept.
  ~ZarrSink() override {
    if (is_settled_ || ending_ == nullptr || !encoder_) return;
    try {
      encoder_->flush();
    } catch (const std::exception&) {
      is_full_ = true;
    }
    try {
      if (frames_ > 0) keep_unfinished();
    } catch (const std::exception& error) {
      ending_->warn(error.what());
    }
  }

  void begin(const StreamFormat& format) override {
    format_ = format;
    shape_ = array_.shape(0, format.planes.front());
    leading_axes_ = array_.axes.empty() ? shape_.size() - (array_.arrangement.inner > 0 ? 3 : 2)
                                        : shape_.size() - array_.axes.size();
    planes_ = array_.axes.empty() ? array_.arrangement.outer_channels() : 1;
    compressor_ =
        choose_compressor(array_.compression, folder_.version(), sample_bytes(format.sample_type));
    encoder_.emplace(
        planes_, compressor_.encode, [this](std::span<const chunks::Bytes> all) { store(all); },
        array_.threads);
    // The metadata takes its space now, so that a full disk leaves an array that opens.
    write_metadata();
  }

  void write(const HostBatch& batch) override { encoder_->write(batch); }

  void finish() override {
    encoder_->flush();
    is_settled_ = true;
    if (is_full_ && frames_ == 0) return;
    if (ending_ != nullptr && ending_->is_early()) return keep_unfinished();
    write_metadata();
    folder_.commit();
  }

 private:
  std::string failure(int code) const {
    return fmt::format("{}: cannot be written: {}", folder_.name(), system_message(code));
  }

  void keep_unfinished() {
    write_metadata();
    ending_->warn(
        fmt::format("{}: is unfinished, and is kept as {}", folder_.name(), folder_.set_aside()));
  }

  std::string key_of(int64_t plane) const {
    std::vector<int64_t> place(shape_.size());
    for (size_t i = leading_axes_; i-- > 1; plane /= shape_[i]) place[i] = plane % shape_[i];
    place.front() = plane;
    return fmt::format("{}{}", folder_.version() == 3 ? "c." : "", fmt::join(place, "."));
  }

  void store(std::span<const chunks::Bytes> all) {
    for (; !all.empty() && !is_full_; all = all.subspan(planes_)) {
      int code = 0;
      for (int64_t i = 0; i < planes_ && code == 0; ++i)
        code = folder_.write(key_of(frames_ * planes_ + i), all[i]);
      if (code == 0) {
        ++frames_;
        continue;
      }
      for (int64_t i = 0; i < planes_; ++i) folder_.remove(key_of(frames_ * planes_ + i));
      is_full_ = true;
      if (ending_ == nullptr || (code != ENOSPC && code != EDQUOT && code != EFBIG))
        throw Error("{}", failure(code));
      ending_->meet_full_disk(failure(code));
    }
  }

  void write_metadata() {
    const SampleType type = format_.sample_type;
    const size_t bytes = sample_bytes(type);
    std::vector<int64_t> chunk = shape_;
    std::fill_n(chunk.begin(), leading_axes_, 1);
    Json attributes = own_attributes(format_.pixel_size, array_.command);
    const Json names = dimension_names(array_);
    Json array{{"zarr_format", folder_.version()},
               {"shape", array_.shape(frames_, format_.planes.front())}};
    // xarray takes version 2's fill value to mark missing data, so 0 will not do there.
    if (folder_.version() == 2) {
      Json compressor = compressor_.settings;
      compressor["id"] = compressor_.name;
      if (compressor_.name.empty()) compressor = nullptr;
      array.update({{"chunks", chunk},
                    {"dtype", fmt::format("{}{}{}", bytes == 1 ? '|' : '<', kind_of(type), bytes)},
                    {"order", "C"},
                    {"fill_value", nullptr},
                    {"filters", nullptr},
                    {"compressor", compressor}});
      if (!names.is_null()) attributes[kNamesAttribute] = names;
      write_document(".zattrs", attributes);
      return write_document(".zarray", array);
    }
    const auto part = [](const std::string& name, const Json& settings) {
      return Json{{"name", name}, {"configuration", settings}};
    };
    Json codecs = Json::array({part("bytes", {{"endian", "little"}})});
    if (!compressor_.name.empty()) codecs.push_back(part(compressor_.name, compressor_.settings));
    const char* word = kind_of(type) == 'u' ? "uint" : kind_of(type) == 'i' ? "int" : "float";
    array.update({{"node_type", "array"},
                  {"data_type", fmt::format("{}{}", word, 8 * bytes)},
                  {"chunk_grid", part("regular", {{"chunk_shape", chunk}})},
                  {"chunk_key_encoding", part("default", {{"separator", "."}})},
                  {"fill_value", 0},
                  {"codecs", codecs},
                  {"attributes", attributes}});
    if (!names.is_null()) array["dimension_names"] = names;
    write_document("zarr.json", array);
  }

  // Its length does not depend on the number of frames.
  void write_document(const std::string& key, const Json& document) const {
    constexpr size_t kMaxDigits = 20;
    std::string text = document.dump(2, ' ', false, Json::error_handler_t::replace);
    if (document.contains("shape"))
      text.append(kMaxDigits - document["shape"][0].dump().size(), ' ');
    text += '\n';
    if (const int code = folder_.write(key, std::as_bytes(std::span(text))))
      throw Error("{}", failure(code));
  }

  OutputFolder folder_;
  Ending* ending_;
  frames::ArrayFile array_;
  StreamFormat format_;
  std::vector<int64_t> shape_;
  size_t leading_axes_ = 0;
  int64_t planes_ = 1;  // in a frame
  Compressor compressor_;
  std::optional<chunks::FrameEncoder> encoder_;
  int64_t frames_ = 0;
  bool is_full_ = false;  // a frame could not be written, so no later one is
  bool is_settled_ = false;
};

}  // namespace

std::unique_ptr<Sink> make_sink(const DatasetName& name, int version, const OutputPolicy& policy,
                                frames::ArrayFile array) {
  return std::make_unique<ZarrSink>(name, version, policy, std::move(array));
}

}  // namespace headrace::zarr
