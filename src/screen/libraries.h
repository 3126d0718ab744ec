// SDL2 and OpenGL, found at run time so that a server needs neither.
#pragma once

#define SDL_MAIN_HANDLED
#define GL_GLEXT_PROTOTYPES
#include <SDL.h>
#include <SDL_opengl.h>

#include "backend/shared_library.h"

namespace headrace::screen {

struct Sdl {
  // Loads it on first use. Throws Error when there is none.
  static const Sdl& get() {
    static const Sdl sdl;
    return sdl;
  }

  SharedLibrary library{"libSDL2-2.0.so.0", "install SDL2, as with `apt install libsdl2-2.0-0`"};
  HEADRACE_IMPORT(error, SDL_GetError);
  HEADRACE_IMPORT(set_hint, SDL_SetHint);
  HEADRACE_IMPORT(hint, SDL_GetHint);
  HEADRACE_IMPORT(start, SDL_InitSubSystem);
  HEADRACE_IMPORT(quit, SDL_QuitSubSystem);
  HEADRACE_IMPORT(video_driver, SDL_GetCurrentVideoDriver);
  HEADRACE_IMPORT(usable_bounds, SDL_GetDisplayUsableBounds);
  HEADRACE_IMPORT(display_bounds, SDL_GetDisplayBounds);
  HEADRACE_IMPORT(display_of, SDL_GetWindowDisplayIndex);
  HEADRACE_IMPORT(create_window, SDL_CreateWindow);
  HEADRACE_IMPORT(destroy_window, SDL_DestroyWindow);
  HEADRACE_IMPORT(show_window, SDL_ShowWindow);
  HEADRACE_IMPORT(window_position, SDL_GetWindowPosition);
  HEADRACE_IMPORT(window_size, SDL_GetWindowSize);
  HEADRACE_IMPORT(set_window_size, SDL_SetWindowSize);
  HEADRACE_IMPORT(set_window_position, SDL_SetWindowPosition);
  HEADRACE_IMPORT(set_title, SDL_SetWindowTitle);
  HEADRACE_IMPORT(set_full_screen, SDL_SetWindowFullscreen);
  HEADRACE_IMPORT(show_cursor, SDL_ShowCursor);
  HEADRACE_IMPORT(stop_text_input, SDL_StopTextInput);
  HEADRACE_IMPORT(poll_event, SDL_PollEvent);
  HEADRACE_IMPORT(set_gl_attribute, SDL_GL_SetAttribute);
  HEADRACE_IMPORT(create_context, SDL_GL_CreateContext);
  HEADRACE_IMPORT(delete_context, SDL_GL_DeleteContext);
  HEADRACE_IMPORT(gl_address, SDL_GL_GetProcAddress);
  HEADRACE_IMPORT(drawable_size, SDL_GL_GetDrawableSize);
  HEADRACE_IMPORT(set_swap_interval, SDL_GL_SetSwapInterval);
  HEADRACE_IMPORT(swap, SDL_GL_SwapWindow);
  HEADRACE_IMPORT(open_audio, SDL_OpenAudioDevice);
  HEADRACE_IMPORT(pause_audio, SDL_PauseAudioDevice);
  HEADRACE_IMPORT(close_audio, SDL_CloseAudioDevice);
};

// Keeps one of SDL's subsystems started. Throws Error if it cannot be.
class Subsystem {
 public:
  explicit Subsystem(Uint32 which) : which_(which) {
    // Signals are the job's.
    Sdl::get().set_hint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    if (Sdl::get().start(which) < 0) throw Error("{}", Sdl::get().error());
  }
  Subsystem(const Subsystem&) = delete;
  Subsystem& operator=(const Subsystem&) = delete;
  ~Subsystem() { Sdl::get().quit(which_); }

 private:
  Uint32 which_;
};

struct CurrentContext {
  template <class Function>
  Function* find(const char* name) const {
    void* address = Sdl::get().gl_address(name);
    if (address == nullptr) throw Error("OpenGL lacks {}; update the driver", name);
    return reinterpret_cast<Function*>(address);
  }
};

// Of the context that is current when it is made.
struct Gl {
  CurrentContext library;
  HEADRACE_IMPORT(error, glGetError);
  HEADRACE_IMPORT(get_integer, glGetIntegerv);
  HEADRACE_IMPORT(get_string, glGetString);
  HEADRACE_IMPORT(enable, glEnable);
  HEADRACE_IMPORT(viewport, glViewport);
  HEADRACE_IMPORT(scissor, glScissor);
  HEADRACE_IMPORT(clear_colour, glClearColor);
  HEADRACE_IMPORT(clear, glClear);
  HEADRACE_IMPORT(draw_arrays, glDrawArrays);
  HEADRACE_IMPORT(pixel_store, glPixelStorei);
  HEADRACE_IMPORT(read_pixels, glReadPixels);
  HEADRACE_IMPORT(finish, glFinish);
  HEADRACE_IMPORT(make_vertex_arrays, glGenVertexArrays);
  HEADRACE_IMPORT(bind_vertex_array, glBindVertexArray);
  HEADRACE_IMPORT(make_textures, glGenTextures);
  HEADRACE_IMPORT(active_texture, glActiveTexture);
  HEADRACE_IMPORT(bind_texture, glBindTexture);
  HEADRACE_IMPORT(texture_parameter, glTexParameteri);
  HEADRACE_IMPORT(texture_image, glTexImage3D);
  HEADRACE_IMPORT(texture_part, glTexSubImage3D);
  HEADRACE_IMPORT(create_shader, glCreateShader);
  HEADRACE_IMPORT(shader_source, glShaderSource);
  HEADRACE_IMPORT(compile_shader, glCompileShader);
  HEADRACE_IMPORT(create_program, glCreateProgram);
  HEADRACE_IMPORT(attach_shader, glAttachShader);
  HEADRACE_IMPORT(link_program, glLinkProgram);
  HEADRACE_IMPORT(program_value, glGetProgramiv);
  HEADRACE_IMPORT(program_log, glGetProgramInfoLog);
  HEADRACE_IMPORT(use_program, glUseProgram);
  HEADRACE_IMPORT(uniform_location, glGetUniformLocation);
  HEADRACE_IMPORT(set_integer, glUniform1i);
  HEADRACE_IMPORT(set_vectors, glUniform4fv);
};

}  // namespace headrace::screen
