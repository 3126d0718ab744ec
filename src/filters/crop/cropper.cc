#include "filters/crop/cropper.h"

#include "base/error.h"
#include "engine/colour.h"

namespace headrace::pictures {
namespace {

// Only the first sample must stay on the chroma grid: a last chroma sample may be partly outside.
void check_corner(Edges edges, const PictureLayout& layout, bool is_interlaced) {
  const bool has_field_chroma = is_interlaced && layout.chroma_shift_y > 0;
  const int across = 1 << layout.chroma_shift_x;
  const int down = (has_field_chroma ? 2 : 1) << layout.chroma_shift_y;
  if (edges.left % across == 0 && edges.top % down == 0) return;
  const Edges less{edges.left / across * across, edges.top / down * down, edges.right,
                   edges.bottom};
  const Edges more{round_up(edges.left, across), round_up(edges.top, down), edges.right,
                   edges.bottom};
  const std::string cause =
      edges.left % across != 0
          ? fmt::format("{} columns share their chroma, so the left edge", across)
          : fmt::format("{} rows{} share their chroma, so the top edge", 1 << layout.chroma_shift_y,
                        has_field_chroma ? " of each field" : "");
  throw Error("the edges {}: {} must be a multiple of {}; the nearest that work are {} and {}",
              edges.text(), cause, edges.left % across != 0 ? across : down, less.text(),
              more.text());
}

// After an odd number of rows, the top field is the one that was the bottom.
Scan scan_below(int top, Scan scan) {
  if (top % 2 == 0 || scan == Scan::progressive) return scan;
  return scan == Scan::top_first ? Scan::bottom_first : Scan::top_first;
}

}  // namespace

StreamFormat cropped(const StreamFormat& input, Edges edges, FrameShape shape) {
  const PictureLayout& layout = input.video->layout;
  const Plane size{layout.width - edges.left - edges.right,
                   layout.height - edges.top - edges.bottom};
  if (size.columns < 1 || size.rows < 1) {
    throw Error("cropping by {} leaves nothing of a {}x{} picture", edges.text(), layout.width,
                layout.height);
  }
  check_corner(edges, layout, input.video->is_interlaced());
  VideoFormat video = with_size(*input.video, size, input.rate);
  video.pixel_aspect = pixel_aspect_for(*input.video, shape);
  if (video.scan) video.scan = scan_below(edges.top, *video.scan);
  return make_video_format(video, input.rate);
}

StreamFormat Cropper::set_up(const StreamFormat& input, Compute& compute) {
  layout_ = input.video->layout;
  edges_ = choose_(layout_);
  StreamFormat output = cropped(input, edges_, shape_);
  copier_.emplace(input, output, Resampling{.corner = {{edges_.left, edges_.top}}}, compute);
  return output;
}

void Cropper::run(const Batch& batch, Compute& compute) {
  check_corner(edges_, layout_, batch.is_interlaced);
  copier_->run(batch, compute);
}

Scan Cropper::scan_of_result(Scan scan) const { return scan_below(edges_.top, scan); }

}  // namespace headrace::pictures
