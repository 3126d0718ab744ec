#pragma once

#include <vector>

#include "engine/format.h"
#include "screen/libraries.h"

namespace headrace::screen {

// What the user has asked for.
struct Command {
  enum class Kind { quit, pause, step, step_back, seek, rewind, volume, mute, wipe, point, redraw };

  Kind kind;
  double amount = 0;  // seconds, a change of volume, or the pointer's share of the width
};

// A window with a current OpenGL context, hidden at first. It belongs to the thread that makes it.
class Window {
 public:
  // Throws Error if there is no display, or no OpenGL on it.
  explicit Window(bool waits_for_refresh);

  // As large as pictures of that size, or as the display allows, unless it is full screen.
  void show(double width, double height);
  void set_title(const std::string& title);
  // In pixels.
  Plane size() const;
  void swap() const { sdl_.swap(window_.get()); }
  // Since the last call. It sees to full screen itself.
  std::vector<Command> take_commands();

 private:
  // SDL has one queue of events for the whole process.
  struct Claim {
    Claim();
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();
  };

  void place(const SDL_Rect& area);
  bool is_full_screen() const { return windowed_.has_value(); }
  void set_full_screen(bool is_full);
  std::optional<Command> command_for(const SDL_KeyboardEvent& key);

  Claim claim_;
  const Sdl& sdl_ = Sdl::get();
  std::optional<Subsystem> video_;
  std::unique_ptr<SDL_Window, decltype(sdl_.destroy_window)> window_{nullptr, sdl_.destroy_window};
  std::unique_ptr<void, decltype(sdl_.delete_context)> context_{nullptr, sdl_.delete_context};
  std::string title_;
  std::optional<SDL_Rect> windowed_;  // where it was before it filled the screen
};

}  // namespace headrace::screen
