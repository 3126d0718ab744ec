#include "screen/window.h"

#include <atomic>
#include <utility>

namespace headrace::screen {
namespace {

using Kind = Command::Kind;

std::atomic<bool> is_claimed = false;

// With no display, SDL falls back on drivers that show nothing.
bool shows_nothing(const Sdl& sdl) {
  const std::string_view driver = sdl.video_driver();
  const char* asked_for = sdl.hint("SDL_VIDEODRIVER");
  return driver == "dummy" || driver == "evdev" ||
         (driver == "offscreen" && (asked_for == nullptr || asked_for != driver));
}

}  // namespace

Window::Claim::Claim() {
  if (is_claimed.exchange(true)) throw Error("another job of this program is using it");
}

Window::Claim::~Claim() { is_claimed = false; }

Window::Window(bool waits_for_refresh) {
  sdl_.set_hint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
  try {
    video_.emplace(SDL_INIT_VIDEO);
  } catch (const Error& error) {
    throw Error("there is no display ({})", error.what());
  }
  if (shows_nothing(sdl_)) throw Error("there is no display");
  // Otherwise an input method may take the keys.
  sdl_.stop_text_input();

  sdl_.set_gl_attribute(SDL_GL_CONTEXT_MAJOR_VERSION, 3);
  sdl_.set_gl_attribute(SDL_GL_CONTEXT_MINOR_VERSION, 1);
  sdl_.set_gl_attribute(SDL_GL_DEPTH_SIZE, 0);
  for (const SDL_GLattr colour : {SDL_GL_RED_SIZE, SDL_GL_GREEN_SIZE, SDL_GL_BLUE_SIZE})
    sdl_.set_gl_attribute(colour, 8);
  // A headless surface keeps the size that it was made with.
  window_.reset(sdl_.create_window(
      "headrace", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, 1920, 1080,
      SDL_WINDOW_OPENGL | SDL_WINDOW_HIDDEN | SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI));
  if (window_) context_.reset(sdl_.create_context(window_.get()));
  if (!context_) throw Error("the display has no OpenGL 3.1 ({})", sdl_.error());
  sdl_.set_swap_interval(waits_for_refresh ? 1 : 0);
}

void Window::show(double width, double height) {
  if (is_full_screen()) return;
  SDL_Rect room{0, 0, 1920, 1080};
  if (std::string_view(sdl_.video_driver()) != "offscreen") sdl_.usable_bounds(0, &room);
  const double scale = std::min({1.0, room.w / width, room.h / height});
  const auto side = [&](double length) { return std::max<int>(std::lround(scale * length), 1); };
  place({SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, side(width), side(height)});
  sdl_.show_window(window_.get());
}

void Window::set_title(const std::string& title) {
  if (std::exchange(title_, title) != title) sdl_.set_title(window_.get(), title.c_str());
}

Plane Window::size() const {
  Plane size;
  sdl_.drawable_size(window_.get(), &size.columns, &size.rows);
  return size;
}

void Window::place(const SDL_Rect& area) {
  sdl_.set_window_size(window_.get(), area.w, area.h);
  sdl_.set_window_position(window_.get(), area.x, area.y);
}

// It is moved as well, since without a window manager nothing else would do that.
void Window::set_full_screen(bool is_full) {
  if (is_full == is_full_screen()) return;
  sdl_.show_cursor(is_full ? SDL_DISABLE : SDL_ENABLE);
  if (!is_full) {
    sdl_.set_full_screen(window_.get(), 0);
    return place(std::exchange(windowed_, std::nullopt).value());
  }
  SDL_Rect& before = windowed_.emplace();
  sdl_.window_position(window_.get(), &before.x, &before.y);
  sdl_.window_size(window_.get(), &before.w, &before.h);
  if (SDL_Rect all; sdl_.display_bounds(sdl_.display_of(window_.get()), &all) == 0) place(all);
  sdl_.set_full_screen(window_.get(), SDL_WINDOW_FULLSCREEN_DESKTOP);
}

std::optional<Command> Window::command_for(const SDL_KeyboardEvent& key) {
  const bool is_fine = (key.keysym.mod & KMOD_SHIFT) != 0;
  switch (key.keysym.sym) {
    case SDLK_PERIOD: return {{Kind::step}};
    case SDLK_COMMA: return {{Kind::step_back}};
    case SDLK_LEFT: return {{Kind::seek, is_fine ? -1.0 : -5.0}};
    case SDLK_RIGHT: return {{Kind::seek, is_fine ? 1.0 : 5.0}};
    case SDLK_DOWN: return {{Kind::seek, is_fine ? -5.0 : -60.0}};
    case SDLK_UP: return {{Kind::seek, is_fine ? 5.0 : 60.0}};
    case SDLK_PAGEDOWN: return {{Kind::seek, -600}};
    case SDLK_PAGEUP: return {{Kind::seek, 600}};
    case SDLK_9: return {{Kind::volume, -0.05}};
    case SDLK_0: return {{Kind::volume, 0.05}};
    default: break;
  }
  // Holding one of these down does nothing more.
  switch (key.repeat == 0 ? key.keysym.sym : SDLK_UNKNOWN) {
    case SDLK_q: return {{Kind::quit}};
    case SDLK_SPACE:
    case SDLK_p: return {{Kind::pause}};
    case SDLK_HOME: return {{Kind::rewind}};
    case SDLK_m: return {{Kind::mute}};
    case SDLK_w: return {{Kind::wipe}};
    case SDLK_f: set_full_screen(!is_full_screen()); break;
    case SDLK_ESCAPE: set_full_screen(false); break;
    default: break;
  }
  return std::nullopt;
}

std::vector<Command> Window::take_commands() {
  std::vector<Command> commands;
  for (SDL_Event event; sdl_.poll_event(&event) != 0;) {
    if (event.type == SDL_QUIT) {
      commands.push_back({Kind::quit});
    } else if (event.type == SDL_WINDOWEVENT) {
      commands.push_back({Kind::redraw});
    } else if (event.type == SDL_KEYDOWN) {
      if (const std::optional<Command> command = command_for(event.key))
        commands.push_back(*command);
    } else if (event.type == SDL_MOUSEMOTION) {
      int width = 1;
      sdl_.window_size(window_.get(), &width, nullptr);
      commands.push_back({Kind::point, static_cast<double>(event.motion.x) / width});
    } else if (event.type == SDL_MOUSEBUTTONDOWN) {
      if (event.button.button == SDL_BUTTON_RIGHT) commands.push_back({Kind::pause});
      if (event.button.button == SDL_BUTTON_LEFT && event.button.clicks == 2)
        set_full_screen(!is_full_screen());
    }
  }
  return commands;
}

}  // namespace headrace::screen
