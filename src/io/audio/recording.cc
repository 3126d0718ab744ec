#include "io/audio/recording.h"

#include <map>

#include "base/error.h"
#include "base/names.h"
#include "io/audio/decoded_recording.h"
#include "io/frames/array_sources.h"

namespace headrace::audio {

// A part that is not decoded costs a plain file nothing.
int64_t Recording::skip(int64_t most) {
  constexpr int64_t kMaxAtOnce = 1 << 14;
  const ReadRequest request{.capacity = static_cast<size_t>(std::min(most, kMaxAtOnce)),
                            .latency = std::chrono::milliseconds(10)};
  return static_cast<int64_t>(read(request).count);
}

std::unique_ptr<Recording> open_recording(const std::string& name, const RawOptions& raw,
                                          const IoContext& context) {
  auto input = std::make_unique<ByteInput>(name, context.stop);
  context.note_input(!input->size());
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
    return naming(name, [&] { return open_acoular(name, context); });
  const std::string extension = extension_of(name);
  if (has_header || (!is_stream && !raw.rate && extension != "raw" && extension != "pcm"))
    return open_decoded(name, context);

  if (!raw.rate || !raw.encoding)
    throw UsageError("{}: raw PCM needs --rate HZ, and --dtype such as i16 or f32", input->name());
  return open_pcm(std::move(input), {*raw.encoding, raw.channels, static_cast<double>(*raw.rate)},
                  context);
}

}  // namespace headrace::audio
