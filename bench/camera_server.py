"""Cameras for bench/cameras.py: a loop of footage, sent in real time through MediaMTX."""

import json
import socket
import subprocess
import threading
import time
from pathlib import Path
from typing import Any

from measuring import output_of

# In each period a figure comes in at ENTRY, and walks for two seconds.
RATE, PERIOD, ENTRY = 25, 10, 5.2
FFMPEG = ("ffmpeg", "-nostdin", "-v", "fatal")


def make_footage(clip: Path, path: Path) -> None:
    """As cameras send it: 4 Mb/s, no B pictures, and a key frame every two seconds."""
    graph = (
        f"[0]trim=end_frame=1,scale=1920:1080,setsar=1,loop=-1:1,setpts=N/{RATE}/TB,split[a][b];"
        "[b]crop=70:220:900:300,negate[figure];"
        f"[a][figure]overlay=600+170*(t-{ENTRY}):700:"
        f"enable='between(t,{ENTRY - 0.01},{ENTRY + 2})',noise=alls=4:allf=t,format=yuv420p"
    )
    coding = f"-r {RATE} -t {PERIOD} -preset veryfast -b:v 4M -bf 0 -g {2 * RATE} -sc_threshold 0"
    output_of(*FFMPEG, "-i", clip, "-filter_complex", graph, *coding.split(), path)


class Server:
    """`entries` has the times at which each source's figure was seen to come in."""

    def __init__(self, folder: Path, footage: Path, sources: int) -> None:
        self.folder, self.footage, self.sources = folder, footage, sources
        self.processes: list[subprocess.Popen[bytes]] = []
        self.entries: list[list[float]] = [[] for _ in range(sources)]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        settings: dict[str, Any] = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)
        settings |= {"rtspAddress": f"127.0.0.1:{self.port}", "rtspTransports": ["tcp"]}
        (folder / "mediamtx.yml").write_text(json.dumps(settings | {"paths": {"all_others": {}}}))
        self.start("mediamtx", stdout=subprocess.DEVNULL, cwd=folder)
        time.sleep(1)
        self.senders = []
        for source in range(sources):
            self.senders.append(self.send(source))
            time.sleep(0.3)
        time.sleep(1)
        for source in range(sources):
            threading.Thread(target=self.note_entries, args=(source,), daemon=True).start()

    def start(self, *command: object, **options: Any) -> subprocess.Popen[bytes]:
        self.processes.append(subprocess.Popen(list(map(str, command)), **options))
        return self.processes[-1]

    def url(self, source: int) -> str:
        return f"rtsp://127.0.0.1:{self.port}/{source}"

    def send(self, source: int) -> subprocess.Popen[bytes]:
        flags = ("-c", "copy", "-rtsp_transport", "tcp", "-f", "rtsp", self.url(source))
        return self.start(*FFMPEG, "-re", "-stream_loop", -1, "-i", self.footage, *flags)

    def restart(self, source: int) -> None:
        self.senders[source].kill()
        self.senders[source].wait()
        self.senders[source] = self.send(source)

    def note_entries(self, source: int) -> None:
        """Another client, which decodes nothing, knows the picture by the size of its packet."""
        listing = ("-c", "copy", "-flush_packets", "1", "-f", "framecrc", "-")

        def size_in(line: str) -> int:
            return 0 if line.startswith("#") else int(line.split(",")[4])

        sizes = map(size_in, output_of(*FFMPEG, "-i", self.footage, *listing).splitlines())
        entry = round(ENTRY * RATE)
        wanted = list(filter(None, sizes))[entry - 1 : entry + 1]
        reading = ("-rtsp_transport", "tcp", "-i", self.url(source))
        before = 0
        for line in self.start(*FFMPEG, *reading, *listing, stdout=subprocess.PIPE).stdout or ():
            if [before, before := size_in(line.decode())] == wanted:
                self.entries[source].append(time.monotonic())

    def close(self) -> None:
        for process in self.processes:
            process.kill()
            process.wait()
