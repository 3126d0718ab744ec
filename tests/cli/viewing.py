"""A job with --view, and its page's requests without a browser."""

import contextlib
import http.client
import json
import re
import signal
from urllib.parse import urlencode, urlsplit

import numpy as np
from jobs import PATIENCE, ending_of, started, wait_until
from media import ffmpeg, video

WHOLE = {"left": 0, "top": 0, "right": 1, "bottom": 1, "width": 4096, "height": 4096}


def colours(path):
    """As FFmpeg converts them, with chroma that is repeated and not interpolated."""
    raw = ffmpeg(
        "-i", path, "-sws_flags neighbor+full_chroma_int+accurate_rnd -pix_fmt rgb24 -f rawvideo -"
    )
    size = video(path)
    return np.frombuffer(raw, np.uint8).reshape(-1, size["height"], size["width"], 3).astype(int)


class Reply(dict):
    def __init__(self, body):
        length = int.from_bytes(body[-4:], "little")
        super().__init__(json.loads(body[-4 - length : -4]))
        self.body = body

    def array(self, block, dtype):
        return np.frombuffer(self.body[block[0] : block[0] + block[1]], dtype)

    def still(self, index, dtype="u1"):
        """Colours have a last axis of red, green and blue."""
        still = self["stills"][index]
        pixels = self.array(still["pixels"], dtype).reshape(still["rows"], still["columns"], -1)
        return pixels[..., :3] if dtype == "u1" else pixels[..., 0]


class Viewed:
    def __init__(self, process):
        self.process = process
        messages = ""
        while not (found := re.search(r"watch it at (\S+)\n", messages)):
            line = process.stderr.readline().decode()
            assert line, messages
            messages += line
        self.address = found[1]
        parts = urlsplit(self.address)
        self.port, self.root = parts.port, parts.path

    def fetch(self, path, method="GET", **options):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        with contextlib.closing(connection):
            connection.request(method, path, **options)
            response = connection.getresponse()
            response.body = response.read()
        return response

    def ask(self, name, method="GET", **query):
        response = self.fetch(f"{self.root}{name}?{urlencode(query)}", method)
        assert response.status == 200, response.body
        return Reply(response.body)

    def command(self, name, **query):
        self.ask(name, "POST", **query)

    def await_reply(self, is_it, name, **query):
        replies = [None]

        def has_come():
            replies[0] = self.ask(name, **query)
            return is_it(replies[0])

        wait_until(has_come)
        return replies[0]

    def state(self, is_it=lambda state: True):
        return self.await_reply(lambda state: state["run"] and is_it(state), "state", run=-1)

    def picture(self, after=-1, **framing):
        return self.await_reply(bool, "picture", after=after, **WHOLE | framing)

    def step(self, count=1, **framing):
        """Of a paused job. Gives the picture that it then stands at."""
        serial = self.picture(**framing)["serial"] + count
        for _ in range(count):
            self.command("step")
        return self.await_reply(
            lambda reply: reply.get("serial") == serial, "picture", after=-1, **WHOLE | framing
        )

    def play_out(self):
        """Gives the job's messages."""
        # It may be gone before it has answered.
        with contextlib.suppress(ConnectionError, http.client.IncompleteRead):
            self.command("pause", on=0)
        status, messages = ending_of(self.process)
        assert status == 0, messages
        return messages

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return ending_of(self.process)


@contextlib.contextmanager
def viewed(*arguments, **options):
    with started(*arguments, "--view 0", **options) as process:
        yield Viewed(process)
