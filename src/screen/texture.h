#pragma once

#include <map>

#include "screen/libraries.h"
#include "screen/picture.h"

namespace headrace::screen {

// The planes of some pictures in OpenGL, and the shader that makes colours of them. Its objects go
// with the context.
class Texture {
 public:
  explicit Texture(const Gl& gl);

  // One on the host, or several of a format on a device, whose queue must outlive this object.
  void load(std::span<const Picture* const> pictures, SideQueue* queue);
  // That one of them, over the viewport, which has that size.
  void draw(const Picture& picture, int index, Plane size, const Orientation& orientation);
  // Throws Error if OpenGL cannot reach the device's memory.
  void try_sharing(SideQueue& queue);

 private:
  void bind(size_t plane) const;
  void allocate(std::shared_ptr<const StreamFormat> format, int layers, SideQueue* queue);
  GLuint program(bool shrinks);

  const Gl& gl_;
  std::array<GLuint, 2> planes_{};
  std::shared_ptr<const StreamFormat> format_;
  int layers_ = 0;
  std::unique_ptr<SharedTextures> shared_;
  std::map<std::string, GLuint> programs_;  // by their definitions
};

}  // namespace headrace::screen
