// Between VapourSynth's formats, frames and properties, and the engine's.
#pragma once

#include <VapourSynth4.h>

#include "graph/clip.h"

namespace headrace::vapoursynth {

using SharedFrame = std::shared_ptr<const VSFrame>;

struct Core {
  SharedFrame own(const VSFrame* frame) const { return {frame, api->freeFrame}; }

  const VSAPI* api = nullptr;
  VSCore* core = nullptr;
};

// Throws UsageError, which names the formats that there may be.
void require_format(Core core, const VSVideoInfo& clip);
// The first frame's properties stand for the clip's.
StreamFormat format_of(Core core, const VSVideoInfo& clip, const VSFrame* first);
// Of the results. Throws UsageError if VapourSynth can hold none such.
VSVideoInfo info_of(const VSVideoInfo& clip, const StreamFormat& input, const StreamFormat& output,
                    int64_t length);

// It carries the frame's properties to the results.
FrameInfo describe_frame(Core core, const VSFrame* frame, int64_t number, Rational rate);
void copy_samples(Core core, const VSFrame* frame, const StreamFormat& format, std::byte* to);

// Makes frames of the engine's results.
class ResultWriter {
 public:
  ResultWriter(Core core, const VSVideoFormat& format, StreamFormat input, const graph::Clip& clip);

  std::vector<SharedFrame> make(std::span<const graph::Clip::Result> results);

 private:
  void set_properties(VSMap* properties, int64_t number, const FrameInfo& info) const;

  Core core_;
  VSVideoFormat format_;
  StreamFormat input_;
  StreamFormat output_;
  bool is_deinterlaced_;
  // One core cannot copy as fast as a GPU gives pictures.
  std::unique_ptr<Device> cores_;
  Compute compute_{*cores_};
  Kernel& copy_;
  SharedFrame latest_;
};

}  // namespace headrace::vapoursynth
