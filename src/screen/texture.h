#pragma once

#include <map>

#include "screen/libraries.h"
#include "screen/picture.h"

namespace headrace::screen {

// One picture's planes in OpenGL, and the shader that makes colours of them. Its objects go with
// the context.
class Texture {
 public:
  explicit Texture(const Gl& gl);

  // `samples` is in host memory, or is an offset into the pixel buffer that is bound.
  void load(const Picture& picture, uintptr_t samples);
  // Over the viewport, which has that size.
  void draw(Plane size, const Orientation& orientation);

 private:
  void bind(size_t plane) const;
  GLuint program();

  const Gl& gl_;
  std::array<GLuint, 3> planes_{};
  std::map<int, GLuint> programs_;  // by the transfer function, or 0 for any that is not HDR
  Picture picture_;                 // without its samples
};

}  // namespace headrace::screen
