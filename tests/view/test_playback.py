"""MP4 and WebM results play in a browser, with their colours and their sound."""

import base64
from pathlib import Path

import pytest
from media import MPEG2, TOP_FIRST, broadcast, deinterlace_fast, ffmpeg, tone

COLOUR = (200, 60, 40)
# Plays the file to its end, and then looks at its last picture and listens to all of it.
PLAY = """
const [encoded, type, done] = arguments;
const bytes = Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0));
const video = Object.assign(document.createElement('video'), {muted: true});
video.src = URL.createObjectURL(new Blob([bytes], {type}));
video.onerror = () => done({error: video.error.message});
video.onended = async () => {
  const canvas = new OffscreenCanvas(8, 8).getContext('2d');
  canvas.drawImage(video, 0, 0, 8, 8);
  const sound = await new OfflineAudioContext(1, 1, 8000).decodeAudioData(bytes.buffer);
  done({
    aspect: video.videoWidth / video.videoHeight,
    seconds: video.currentTime,
    colour: [...canvas.getImageData(4, 4, 1, 1).data].slice(0, 3),
    channels: sound.numberOfChannels,
    loud_seconds: new Set(
        [...sound.getChannelData(0).entries()].filter(([, value]) => value > 0.02)
            .map(([index]) => Math.floor(index / 400))).size / 20,
  });
};
video.play();
"""
SOURCES = {
    "tape.dv": ("720x480", "60000/1001", "-pix_fmt yuv411p -ac 2"),
    "capture.mov": ("720x576", "50", "-c:v v210 -c:a pcm_s24le"),
    "broadcast.ts": ("720x576", "50", f"{MPEG2} -c:a mp2"),
    "camera.avi": ("321x241", "50", "-c:v mjpeg -pix_fmt yuvj444p -c:a adpcm_ms"),
}
QUICK = {"mp4": "-x preset=superfast", "webm": "-x deadline=realtime -x cpu-used=8"}


def played(browser, path):
    encoded = base64.b64encode(Path(path).read_bytes()).decode()
    found = browser.execute_async_script(PLAY, encoded, f"video/{Path(path).suffix[1:]}")
    assert "error" not in found
    return found


@pytest.mark.parametrize("kind", QUICK)
@pytest.mark.parametrize("name", SOURCES)
def test_a_result_plays(browser, name, kind):
    size, rate, options = SOURCES[name]
    flat = f"color=0x{bytes(COLOUR).hex()}:s={size}:r={rate}:d=0.6,format=yuv444p"
    ffmpeg("-f lavfi -i", flat, tone(0.6), "-vf", TOP_FIRST, "-aspect 4:3", options, name)
    deinterlace_fast(name, f"out.{kind} --content video", QUICK[kind])
    found = played(browser, f"out.{kind}")
    assert found["aspect"] == pytest.approx(4 / 3, abs=0.01)
    assert found["seconds"] == pytest.approx(0.6, abs=0.1)
    assert found["loud_seconds"] == pytest.approx(0.6, abs=0.11)
    # The other matrix would be 15 levels off.
    assert found["colour"] == pytest.approx(COLOUR, abs=8)


@pytest.mark.parametrize("kind", QUICK)
def test_sound_that_changes_plays_to_its_end(browser, kind):
    broadcast("in.ts", "-c:a mp2 -ac 2", "-c:a ac3 -ac 6 -af pan=5.1(side)|FL=c0")
    deinterlace_fast(f"in.ts out.{kind}", QUICK[kind], status=(0, 3))
    found = played(browser, f"out.{kind}")
    assert found["channels"] == 6
    assert found["loud_seconds"] == pytest.approx(2, abs=0.15)
