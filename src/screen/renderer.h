#pragma once

#include <functional>

#include "screen/texture.h"

namespace headrace::screen {

// With square pixels, and no side shorter than it is stored.
std::pair<double, double> shown_size(const TimedPicture& picture);

// Draws pictures in the OpenGL context that is current, which must stay so.
class Renderer {
 public:
  Renderer();

  // From now on, pictures may be on that device. Throws Error if OpenGL cannot reach its memory.
  void share_with(std::unique_ptr<SideQueue> queue);
  // Makes each the current one in turn, and calls `use`. A hand-over from a device costs the same
  // for several as for one.
  void load(std::span<const TimedPicture> pictures, const std::function<void()>& use);
  const std::optional<TimedPicture>& current() const { return current_; }

  // The current picture, as large as fits. Left of the `wipe`, a share of the width, is its input.
  void draw(Plane window, std::optional<double> wipe);
  // Waits until all is drawn.
  void finish() const { gl_.finish(); }
  // What was drawn and not yet swapped, as planes of green, blue and red.
  std::vector<std::byte> read_back(Plane window) const;

 private:
  Gl gl_;
  std::unique_ptr<SideQueue> queue_;
  Texture result_{gl_};
  Texture original_{gl_};
  std::optional<TimedPicture> current_;
  int index_ = 0;  // of that in its texture
  bool has_original_ = false;
};

}  // namespace headrace::screen
