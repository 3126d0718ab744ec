#include "screen/renderer.h"

#include <utility>

namespace headrace::screen {

std::pair<double, double> shown_size(const TimedPicture& picture) {
  const StreamFormat& format = *picture.result.format;
  const Rational stated = format.video ? format.video->pixel_aspect : Rational();
  const double pixel = stated.numerator > 0 ? stated.value() : 1;
  const double width = format.planes[0].columns * std::max(pixel, 1.0);
  const double height = format.planes[0].rows / std::min(pixel, 1.0);
  return picture.orientation.swaps_sides() ? std::pair(height, width) : std::pair(width, height);
}

Renderer::Renderer() {
  GLuint vertices = 0;
  gl_.make_vertex_arrays(1, &vertices);
  gl_.bind_vertex_array(vertices);
  gl_.pixel_store(GL_UNPACK_ALIGNMENT, 1);
  gl_.pixel_store(GL_PACK_ALIGNMENT, 1);
  gl_.enable(GL_SCISSOR_TEST);
}

void Renderer::share_with(std::unique_ptr<SideQueue> queue) {
  queue_ = std::move(queue);
  try {
    result_.try_sharing(*queue_);
  } catch (const Error& error) {
    throw Error("the display's OpenGL is on {}, and {}",
                reinterpret_cast<const char*>(gl_.get_string(GL_RENDERER)), error.what());
  }
}

void Renderer::load(std::span<const TimedPicture> pictures, const std::function<void()>& use) {
  while (!pictures.empty()) {
    const Picture& first = pictures[0].result;
    std::vector<const Picture*> alike;
    for (const TimedPicture& one : pictures.first(first.samples->on_device ? pictures.size() : 1)) {
      if (one.result.format != first.format) break;
      alike.push_back(&one.result);
    }
    result_.load(alike, queue_.get());
    for (size_t i = 0; i < alike.size(); ++i) {
      current_ = pictures[i];
      index_ = static_cast<int>(i);
      has_original_ = false;
      use();
    }
    pictures = pictures.subspan(alike.size());
  }
}

void Renderer::draw(Plane window, std::optional<double> wipe) {
  const auto fill = [&](int left, int columns, float grey) {
    gl_.scissor(left, 0, columns, window.rows);
    gl_.clear_colour(grey, grey, grey, 1);
    gl_.clear(GL_COLOR_BUFFER_BIT);
  };
  if (!current_) return fill(0, window.columns, 0);
  const TimedPicture& picture = *current_;
  const auto [width, height] = shown_size(picture);
  const double scale = std::min(window.columns / width, window.rows / height);
  // The window's own rounding is no reason for a bar.
  const auto fitted = [&](double side, int room) {
    return room - scale * side < 2 ? room : static_cast<int>(std::lround(scale * side));
  };
  const Plane size{fitted(width, window.columns), fitted(height, window.rows)};
  gl_.viewport((window.columns - size.columns) / 2, (window.rows - size.rows) / 2, size.columns,
               size.rows);
  // Clearing all takes as long as drawing, but with no clear Mesa is slow to notice a new size.
  fill(0, size == window ? 1 : window.columns, 0);
  gl_.scissor(0, 0, window.columns, window.rows);
  result_.draw(picture.result, index_, size, picture.orientation);
  if (!wipe || !picture.original.samples) return;

  if (!std::exchange(has_original_, true))
    original_.load(std::array{&picture.original}, queue_.get());
  const int edge = std::clamp(static_cast<int>(*wipe * window.columns), 0, window.columns);
  gl_.scissor(0, 0, edge, window.rows);
  original_.draw(picture.original, 0, size, picture.orientation);
  fill(edge, 1, 1);
}

std::vector<std::byte> Renderer::read_back(Plane window) const {
  std::vector<std::byte> pixels(3 * window.samples());
  gl_.read_pixels(0, 0, window.columns, window.rows, GL_RGB, GL_UNSIGNED_BYTE, pixels.data());
  std::vector<std::byte> planes;
  for (const size_t colour : {1, 2, 0}) {
    for (size_t row = window.rows; row-- > 0;) {
      for (int column = 0; column < window.columns; ++column)
        planes.push_back(pixels[3 * (row * window.columns + column) + colour]);
    }
  }
  return planes;
}

}  // namespace headrace::screen
