"""An X server in memory, whose pixels can be read back, and a job in a window on it."""

import contextlib
import os
import re
import subprocess

import numpy as np
from jobs import PATIENCE, wait_until
from media import headrace_command

WIDTH, HEIGHT = 640, 480


class Desktop(contextlib.AbstractContextManager):
    def __init__(self, folder):
        self.file = folder / "Xvfb_screen0"
        command = (
            f"Xvfb -displayfd 1 -nolisten tcp -noreset -nocursor -screen 0 {WIDTH}x{HEIGHT}x24"
        )
        self.server = subprocess.Popen([*command.split(), "-fbdir", folder], stdout=subprocess.PIPE)
        self.environment = {
            "DISPLAY": f":{int(self.server.stdout.readline())}",
            "SDL_VIDEODRIVER": "x11",
            "SDL_AUDIODRIVER": "disk",
            "SDL_DISKAUDIOFILE": "heard.raw",
        }

    def __exit__(self, *_):
        self.server.terminate()
        self.server.communicate()

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        environment = os.environ | self.environment
        return subprocess.run(command, env=environment, capture_output=True, check=False).stdout

    def pixels(self):
        return np.fromfile(self.file, np.uint8)[-4 * WIDTH * HEIGHT :].reshape(HEIGHT, WIDTH, 4)

    @contextlib.contextmanager
    def play(self, *arguments, environment=(), **options):
        with subprocess.Popen(
            headrace_command(*arguments),
            env=os.environ | self.environment | dict(environment),
            stderr=subprocess.PIPE,
            **options,
        ) as process:
            try:
                yield Window(self, process)
            finally:
                process.kill()


class Window:
    def __init__(self, desktop, process):
        self.desktop, self.process = desktop, process
        self.id = int(wait_until(self.find))
        # With no window manager, the keys go to the window under the pointer.
        self.desktop.xdotool("mousemove", WIDTH // 2, HEIGHT // 2)

    def find(self):
        assert self.process.poll() is None, self.process.stderr.read().decode()
        return self.desktop.xdotool("search", "--onlyvisible", "--name", " - headrace$")

    def title(self):
        return self.desktop.xdotool("getwindowname", self.id).decode()

    def press(self, *keys):
        self.desktop.xdotool("key", *keys)

    def picture(self):
        """Red, green and blue."""
        place = self.desktop.xdotool("getwindowgeometry", "--shell", self.id).decode()
        left, top, width, height = map(int, re.findall(r"-?\d+", place)[1:5])
        return self.desktop.pixels()[top : top + height, left : left + width, 2::-1].astype(int)

    def messages_at_end(self, status=0):
        messages = self.process.communicate(timeout=PATIENCE)[1].decode()
        assert self.process.returncode == status, messages
        return messages

    def quit(self):
        self.press("q")
        return self.messages_at_end()
