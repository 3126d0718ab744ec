#include "screen/renderer.h"

#include <bit>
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
  gl_.make_buffers(1, &buffer_);
  gl_.pixel_store(GL_UNPACK_ALIGNMENT, 1);
  gl_.pixel_store(GL_PACK_ALIGNMENT, 1);
  gl_.enable(GL_SCISSOR_TEST);
}

void Renderer::share_with(std::unique_ptr<SideQueue> queue) {
  queue_ = std::move(queue);
  try {
    reserve(1);
  } catch (const Error& error) {
    throw Error("the display's OpenGL is on {}, and {}",
                reinterpret_cast<const char*>(gl_.get_string(GL_RENDERER)), error.what());
  }
}

void Renderer::reserve(size_t bytes) {
  if (bytes <= buffer_bytes_) return;
  shared_.reset();
  gl_.bind_buffer(GL_PIXEL_UNPACK_BUFFER, buffer_);
  gl_.buffer_data(GL_PIXEL_UNPACK_BUFFER, static_cast<GLsizeiptr>(bytes), nullptr, GL_STREAM_COPY);
  gl_.bind_buffer(GL_PIXEL_UNPACK_BUFFER, 0);
  shared_ = queue_->share_gl_buffer(buffer_);
  buffer_bytes_ = bytes;
}

// They have one format, and so are all in one kind of memory.
void Renderer::load_into(Texture& texture, std::span<const Picture* const> pictures,
                         const std::function<void(size_t)>& use) {
  const StreamFormat& format = *pictures.front()->format;
  const bool is_on_device = pictures.front()->samples->on_device != nullptr;
  if (is_on_device) {
    std::vector<Address> places;
    for (const Picture* picture : pictures) places.push_back(picture->samples->address());
    reserve(format.batch_bytes(static_cast<int64_t>(std::bit_ceil(places.size()))));
    shared_->fill(places, format.frame_bytes(), format.frame_stride());
  }
  for (size_t i = 0; i < pictures.size(); ++i) {
    gl_.bind_buffer(GL_PIXEL_UNPACK_BUFFER, is_on_device ? buffer_ : 0);
    texture.load(*pictures[i],
                 is_on_device ? i * format.frame_stride()
                              : reinterpret_cast<uintptr_t>(pictures[i]->samples->on_host.data()));
    use(i);
  }
}

void Renderer::load(std::span<const TimedPicture> pictures, const std::function<void()>& use) {
  constexpr size_t kMaxAtOnce = 32;
  while (!pictures.empty()) {
    std::vector<const Picture*> alike;
    for (const TimedPicture& one : pictures) {
      if (one.result.format != pictures[0].result.format || alike.size() == kMaxAtOnce) break;
      alike.push_back(&one.result);
    }
    load_into(result_, alike, [&](size_t index) {
      current_ = pictures[index];
      has_original_ = false;
      use();
    });
    pictures = pictures.subspan(alike.size());
  }
}

void Renderer::draw(Plane window, std::optional<double> wipe) {
  const auto fill = [&](int left, int columns, float grey) {
    gl_.scissor(left, 0, columns, window.rows);
    gl_.clear_colour(grey, grey, grey, 1);
    gl_.clear(GL_COLOR_BUFFER_BIT);
  };
  fill(0, window.columns, 0);
  if (!current_) return;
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
  result_.draw(size, picture.orientation);
  if (!wipe || !picture.original.samples) return;

  if (!std::exchange(has_original_, true))
    load_into(original_, std::array{&picture.original}, [](size_t) {});
  const int edge = std::clamp(static_cast<int>(*wipe * window.columns), 0, window.columns);
  gl_.scissor(0, 0, edge, window.rows);
  original_.draw(size, picture.orientation);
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
