#include "io/any_file.h"

#include "base/error.h"
#include "base/names.h"
#include "io/audio/audio_input.h"
#include "io/audio/audio_output.h"
#include "io/frames/frame_input.h"
#include "io/frames/frame_output.h"

namespace headrace {

Holding holding_of(const VideoOutputOptions& file) {
  constexpr std::array kSoundExtensions{"wav", "rf64", "w64", "flac", "aiff", "ogg"};
  if (std::ranges::count(kSoundExtensions, extension_of(file.path)) > 0) return Holding::sound;
  return frames::kind_of_output(file) == frames::FileKind::video ? Holding::video : Holding::arrays;
}

VideoInput open_any_input(const std::string& name, const media::VideoRequest& request,
                          frames::Arrangement& arrangement, const IoContext& context) {
  const Holding holding = holding_of({name});
  if (holding == Holding::video) return open_video(name, request, context);
  if (holding == Holding::arrays) {
    frames::FrameInput input = frames::open_frames({name}, {}, context);
    arrangement = input.arrangement;
    return {std::move(input.source)};
  }
  std::vector<std::unique_ptr<audio::Recording>> recordings;
  recordings.push_back(audio::open_recording(name, {}, context));
  return {std::make_unique<audio::AudioSource>(std::move(recordings), std::vector<int>(),
                                               std::vector<double>(), context)};
}

std::unique_ptr<Sink> open_any_output(const VideoOutputOptions& file, const StreamFormat& results,
                                      const std::vector<int64_t>& axes,
                                      const frames::Arrangement& arrangement,
                                      const IoContext& context) {
  if (file.path == kNullName) return std::make_unique<NullSink>();
  if (results.kind == FrameKind::sample)
    return audio::open_audio_output(file.path, file.policy, context);
  const frames::FileKind kind = frames::kind_of_output(file);
  if (results.planes.size() > 1 && kind != frames::FileKind::png && kind != frames::FileKind::raw) {
    throw UsageError("{}: holds one plane, and the results have {}; write video, PNG or raw frames",
                     file.path, results.planes.size());
  }
  return frames::open_frame_output({.target = file,
                                    .are_pictures = results.video.has_value(),
                                    .shape = axes,
                                    .arrangement = arrangement},
                                   std::nullopt, context);
}

}  // namespace headrace
