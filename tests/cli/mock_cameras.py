"""Cameras at the loopback address, and a job that watches them."""

import base64
import contextlib
import json
import signal
import socket
import subprocess
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from jobs import wait_until
from media import ffmpeg, headrace_command, tone, words
from scenes import Thing, film

# In each period, something crosses between these times.
PERIOD, START, END, RATE = 4, 1.5, 2.5, 10
PASSWORD = "s3cret"


@dataclass
class Footage:
    h264: Path
    jpegs: list


def film_loop(folder):
    thing = Thing([(START, 10, 30), (END, 110, 30)], (20, 36))
    film(folder / "loop.y4m", thing, seconds=PERIOD, rate=RATE, size=(160, 96))
    coding = "-preset veryfast -g 10 -bf 0 -ar 8000 -c:a pcm_alaw"
    ffmpeg("-i", folder / "loop.y4m", tone(PERIOD), coding, folder / "loop.mkv")
    ffmpeg("-i", folder / "loop.y4m", "-q:v 3", folder / "%02d.jpg")
    return Footage(folder / "loop.mkv", [p.read_bytes() for p in sorted(folder.glob("*.jpg"))])


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class RtspServer(contextlib.ExitStack):
    """MediaMTX, which wants a password, with FFmpeg as each camera behind it."""

    def __init__(self, folder, footage):
        super().__init__()
        self.folder, self.footage, self.port = folder, footage, free_port()
        self.log = folder / "log"
        rtp_port = free_port(socket.SOCK_DGRAM) & ~1
        rights = [{"action": "read"}, {"action": "publish"}]
        settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp", "udp"],
            "rtpAddress": f"127.0.0.1:{rtp_port}",
            "rtcpAddress": f"127.0.0.1:{rtp_port + 1}",
            "authInternalUsers": [{"user": "admin", "pass": PASSWORD, "permissions": rights}],
            "paths": {"all_others": {}},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(settings))
        self.start("mediamtx", stdout=self.enter_context(self.log.open("w")))
        wait_until(lambda: "listener opened" in self.log.read_text())

    def start(self, *command, **options):
        process = self.enter_context(subprocess.Popen(words(*command), cwd=self.folder, **options))
        self.callback(process.kill)
        return process

    def url(self, name, password=PASSWORD):
        return f"rtsp://admin:{password}@127.0.0.1:{self.port}/{name}"

    def switch_on(self, name):
        """Gives the camera's process."""
        sign = f"is publishing to path '{name}'"
        before = self.log.read_text().count(sign)
        source = ("ffmpeg -nostdin -v error -re -stream_loop -1 -i", self.footage.h264)
        camera = self.start(*source, "-c copy -rtsp_transport tcp -f rtsp", self.url(name))
        wait_until(lambda: self.log.read_text().count(sign) > before)
        return camera


class MjpegCamera(ThreadingHTTPServer):
    """Sends the footage by its own clock, with no timestamps."""

    def __init__(self, footage, password=None):
        super().__init__(("127.0.0.1", 0), MjpegConnection)
        self.jpegs, self.password = footage.jpegs, password
        self.began, self.visits = time.time(), []
        # Or "off", "hung", or "still" for one picture in place of the stream.
        self.state = "on"
        login = f"admin:{password}@" if password else ""
        self.url = f"http://{login}127.0.0.1:{self.server_port}/video"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *failure):
        self.state = "off"
        self.shutdown()
        super().__exit__(*failure)


class MjpegConnection(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        camera = self.server
        camera.visits.append(time.time())
        login = "Basic " + base64.b64encode(f"admin:{camera.password}".encode()).decode()
        if camera.password and self.headers["Authorization"] != login:
            self.answer(401, {"WWW-Authenticate": 'Basic realm="camera"'})
        elif camera.state == "off":
            self.answer(503, {})
        elif camera.state == "still":
            self.answer(200, {"Content-Length": len(camera.jpegs[0])})
            self.wfile.write(camera.jpegs[0])
        else:
            self.answer(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
            self.send_pictures(camera)

    def answer(self, status, headers):
        self.send_response(status)
        for key, value in headers.items():
            self.send_header(key, value)
        self.end_headers()

    def send_pictures(self, camera):
        with contextlib.suppress(OSError):
            while camera.state in ("on", "hung"):
                number = int((time.time() - camera.began) * RATE) + 1
                time.sleep(max(camera.began + number / RATE - time.time(), 0))
                jpeg = camera.jpegs[number % len(camera.jpegs)]
                head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                if camera.state == "on":
                    self.wfile.write(head % len(jpeg) + jpeg + b"\r\n")


class Watch:
    """`headrace motion --json`, for as long as a `with` lasts."""

    def __init__(self, *arguments):
        self.out, self.errors = Path("watch.out"), Path("watch.err")
        with self.out.open("w") as out, self.errors.open("w") as errors:
            command = headrace_command("motion --json", *arguments)
            self.process = subprocess.Popen(command, stdout=out, stderr=errors)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        was_running = self.process.poll() is None
        self.process.send_signal(signal.SIGINT)
        try:
            assert self.process.wait(30) == -signal.SIGINT or not was_running, self.messages()
        finally:
            self.process.kill()
        assert "Sanitizer" not in self.messages(), self.messages()

    def messages(self):
        return self.errors.read_text()

    def found(self, kind, **fields):
        lines = map(json.loads, self.out.read_text().split("\n")[:-1])
        return [line for line in lines if line.items() >= {"kind": kind, **fields}.items()]

    def await_more(self, kind, count=1, **fields):
        """Gives the next so many findings."""
        before = len(self.found(kind, **fields))

        def have_come():
            assert self.process.poll() is None, self.messages()
            return len(self.found(kind, **fields)) >= before + count

        wait_until(have_come)
        return self.found(kind, **fields)[before : before + count]
