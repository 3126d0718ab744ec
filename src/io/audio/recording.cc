#include "io/audio/recording.h"

#include <sndfile.h>

#include <array>
#include <cstring>
#include <map>

#include "base/error.h"
#include "io/audio/decoded_recording.h"
#include "io/audio/pcm_recording.h"
#include "io/frames/hdf5_frames.h"
#include "io/hdf5_library.h"
#include "io/names.h"

namespace headrace::audio {
namespace {

class AcoularRecording final : public Recording {
 public:
  AcoularRecording(const std::string& path, const IoContext& context)
      : context_(context), file_(path, context.follows_links) {
    constexpr std::string_view kFailure =
        "is not Acoular's HDF5, which has /time_data and its sample_freq";
    const auto lock = hdf5::enter();
    dataset_ = file_.open_dataset("/time_data");
    const hdf5::Handle attribute(H5Aopen(dataset_, "sample_freq", H5P_DEFAULT), kFailure);
    const hdf5::Handle space(H5Aget_space(attribute), kFailure);
    const std::vector<int64_t> shape = hdf5::dimensions_of(dataset_);
    if (H5Sget_simple_extent_npoints(space) != 1 || shape.size() != 2 || shape[1] > INT32_MAX)
      throw Error("{}", kFailure);
    hdf5::check(H5Aread(attribute, H5T_NATIVE_DOUBLE, &rate), kFailure);
    name = path;
    length = shape[0];
    channels = static_cast<int>(shape[1]);
  }

  int64_t skip(int64_t most) override {
    const auto count = std::min<hsize_t>(most, *length - done_);
    done_ += count;
    return static_cast<int64_t>(count);
  }

  Part read(const ReadRequest& request) override {
    const hsize_t count = std::min<hsize_t>(request.capacity, *length - done_);
    if (count == 0) return {};
    std::vector<float> samples(count * channels);
    if (!read_rows(done_, count, samples.data())) salvage(count, samples.data());
    done_ += count;
    return already_decoded(std::move(samples), channels);
  }

 private:
  bool read_rows(hsize_t first, hsize_t rows, float* to) const {
    const std::array<hsize_t, 2> start{first, 0};
    const std::array<hsize_t, 2> count{rows, static_cast<hsize_t>(channels)};
    const auto lock = hdf5::enter();
    const std::string failure = name + ": cannot be read";
    const hdf5::Handle in_file(H5Dget_space(dataset_), failure);
    const hdf5::Handle in_memory(H5Screate_simple(2, count.data(), nullptr), failure);
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
    return H5Dread(dataset_, H5T_NATIVE_FLOAT, in_memory, in_file, H5P_DEFAULT, to) >= 0;
  }

  // Reads chunk by chunk, so that only the damaged ones are lost.
  void salvage(hsize_t count, float* to) const {
    const auto lock = hdf5::enter();
    const hdf5::Handle creation(H5Dget_create_plist(dataset_), name + ": cannot be read");
    std::array<hsize_t, 2> chunk{};
    if (H5Pget_chunk(creation, 2, chunk.data()) != 2 || chunk[0] == 0 ||
        H5Pall_filters_avail(creation) <= 0) {
      throw Error("{}: cannot be read: it is damaged, or needs a filter from HDF5_PLUGIN_PATH",
                  name);
    }
    for (hsize_t row = done_, rows = 0; row < done_ + count; row += rows, to += rows * channels) {
      const hsize_t first = row - row % chunk[0];
      const hsize_t end = std::min<hsize_t>(first + chunk[0], *length);
      rows = std::min(end, done_ + count) - row;
      if (read_rows(row, rows, to)) continue;
      std::fill_n(to, rows * channels, 0.0F);
      report_silenced(*this, static_cast<int64_t>(first), static_cast<int64_t>(end),
                      context_.notices);
    }
  }

  IoContext context_;
  hdf5::InputFile file_;
  hdf5::Handle dataset_;
  hsize_t done_ = 0;
};

// Lets libsndfile read a header out of the input without consuming it.
struct HeaderView {
  static constexpr sf_count_t kMostPipedBytes = 1 << 14;

  sf_count_t size() const {
    return static_cast<sf_count_t>(input.size().value_or(uint64_t{1} << 60));
  }

  sf_count_t read(void* to, sf_count_t count) {
    count = std::clamp<sf_count_t>((input.size() ? size() : kMostPipedBytes) - position, 0, count);
    if (count == 0) return 0;
    try {
      if (input.size()) {
        input.read_at({static_cast<std::byte*>(to), static_cast<size_t>(count)}, position);
      } else {
        const std::string_view ahead = input.peek(position + count);
        count = static_cast<sf_count_t>(
            ahead.copy(static_cast<char*>(to), count, std::min<size_t>(position, ahead.size())));
      }
    } catch (const Error&) {
      return 0;
    }
    position += count;
    return count;
  }

  ByteInput& input;
  sf_count_t position = 0;
};

// A recorder that crashes leaves the sizes in its header at zero, or as it last wrote them.
uint64_t bytes_past_declared_end(ByteInput& input, uint64_t first_sample) {
  const std::string_view start = input.peek(8);
  if (!input.size() || !start.starts_with("RIFF")) return 0;
  uint32_t declared = 0;
  std::memcpy(&declared, &start[4], sizeof declared);
  return *input.size() - std::min(*input.size(), std::max(uint64_t{declared} + 8, first_sample));
}

// If the samples are plain PCM, moves the input to the first of them.
std::optional<PcmLayout> read_wave_header(ByteInput& input, Notices& notices) {
  HeaderView header{input};
  SF_VIRTUAL_IO calls{[](void* view) { return static_cast<HeaderView*>(view)->size(); },
                      [](sf_count_t offset, int origin, void* opaque) {
                        auto& view = *static_cast<HeaderView*>(opaque);
                        return view.position = std::max<sf_count_t>(
                                   0, offset + (origin == SEEK_SET   ? 0
                                                : origin == SEEK_CUR ? view.position
                                                                     : view.size()));
                      },
                      [](void* to, sf_count_t count, void* view) {
                        return static_cast<HeaderView*>(view)->read(to, count);
                      },
                      nullptr, [](void* view) { return static_cast<HeaderView*>(view)->position; }};
  SF_INFO info{};
  const SoundFile file(sf_open_virtual(&calls, SFM_READ, &info, &header), sf_close);
  if (!file) throw Error("{}: cannot be read as sound: {}", input.name(), sf_strerror(nullptr));
  static const std::map<int, Pcm> kPlain{{SF_FORMAT_PCM_16, Pcm::s16},
                                         {SF_FORMAT_PCM_24, Pcm::s24},
                                         {SF_FORMAT_PCM_32, Pcm::s32},
                                         {SF_FORMAT_FLOAT, Pcm::f32},
                                         {SF_FORMAT_DOUBLE, Pcm::f64}};
  const auto plain = kPlain.find(info.format & SF_FORMAT_SUBMASK);
  if (plain == kPlain.end()) return std::nullopt;

  report_if_cut_off(file.get(), input.name(), info.frames, notices);
  sf_seek(file.get(), 0, SEEK_SET);
  constexpr uint64_t kLargestAppendedTag = 1 << 16;
  const uint64_t undeclared = bytes_past_declared_end(input, header.position);
  if (info.frames == 0 && undeclared > 0) {
    notices.warn(fmt::format("{}: its header was never finished; all that follows it is read",
                             input.name()));
    info.frames = INT64_MAX;
  } else if (undeclared > kLargestAppendedTag) {
    notices.damage(fmt::format("{}: has {} bytes more than its header says, which are not read",
                               input.name(), undeclared));
  }
  // A recorder writes a header before it knows the length, and puts a huge one there.
  const bool has_length =
      input.size() || (info.frames > 0 && info.frames < (1 << 27) / info.channels);
  std::vector<std::byte> passed(input.size() ? 0 : header.position);
  if (input.size()) input.skip(header.position);
  input.read(passed);
  return PcmLayout{plain->second, info.channels, static_cast<double>(info.samplerate),
                   has_length ? std::optional(info.frames) : std::nullopt};
}

}  // namespace

// A part that is not decoded costs a plain file nothing.
int64_t Recording::skip(int64_t most) {
  constexpr int64_t kMostAtOnce = 1 << 14;
  const ReadRequest request{.capacity = static_cast<size_t>(std::min(most, kMostAtOnce)),
                            .latency = std::chrono::milliseconds(10)};
  return static_cast<int64_t>(read(request).count);
}

std::unique_ptr<Recording> open_recording(const std::string& name, const RawOptions& raw,
                                          const IoContext& context) {
  auto input = std::make_unique<ByteInput>(name, context.stop);
  const std::string start(input->peek(frames::kHdf5Signature.size()));
  if (start.empty()) throw Error("{}: is empty", input->name());
  if (start.starts_with("RIFF") || start.starts_with("RF64")) {
    if (const auto layout = read_wave_header(*input, context.notices))
      return open_pcm(std::move(input), *layout, context);
  }
  const bool is_stream = name == kPipeName || !input->size();
  const bool has_header = start == frames::kHdf5Signature || start.starts_with("fLaC") ||
                          start.starts_with("RIFF") || start.starts_with("RF64");
  if (has_header && is_stream)
    throw Error("{}: only PCM, raw or in WAV, can be read from a pipe", input->name());
  if (start == frames::kHdf5Signature)
    return naming(name, [&] { return std::make_unique<AcoularRecording>(name, context); });
  const std::string extension = extension_of(name);
  if (has_header || (!is_stream && !raw.rate && extension != "raw" && extension != "pcm"))
    return open_decoded(name, context);

  static const std::map<std::string, Pcm> kEncodings{{"s16", Pcm::s16},
                                                     {"s24", Pcm::s24},
                                                     {"s32", Pcm::s32},
                                                     {"f32", Pcm::f32},
                                                     {"f64", Pcm::f64}};
  if (!raw.rate)
    throw UsageError("{}: raw PCM needs --rate HZ, and --sample-format unless it is s16",
                     input->name());
  return open_pcm(std::move(input),
                  {kEncodings.at(raw.encoding), raw.channels, static_cast<double>(*raw.rate)},
                  context);
}

}  // namespace headrace::audio
