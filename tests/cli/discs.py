"""Makes DVDs with dvdauthor, and changes them in the ways that it cannot."""

import os
import re
import struct
import subprocess
from pathlib import Path

from media import MPEG2, TOP_FIRST, ffmpeg, pattern, tone

SECTOR = 2048
# The smallest pictures that a DVD may have.
SYSTEMS = {"PAL": ("352x288", "50"), "NTSC": ("352x240", "60000/1001")}


def run(system, *command, **options):
    environment = os.environ | {"VIDEO_FORMAT": system}
    return subprocess.run(command, check=True, capture_output=True, env=environment, **options)


def record(path, seconds, hue, system="PAL", sounds=("ac3",), aspect="4:3", overhang=0):
    """Each track is silent but for 1 kHz from 0.2 to 0.4 s, or that much later for each track."""
    size, rate = SYSTEMS[system]
    tracks = [
        f"-map 1 -c:a:{n} {codec} -filter:a:{n} asetnsamples=48,"
        f"volume=0:enable='not(between(t,{0.2 + n / 5},{0.4 + n / 5}))'"
        for n, codec in enumerate(sounds)
    ]
    ffmpeg(
        pattern(size, rate, seconds),
        tone(seconds + overhang, 1000),
        f"-map 0 -vf hue=h={hue},{TOP_FIRST} {MPEG2} -q:v 8 -g 10 -bf 2 -aspect {aspect}",
        *tracks,
        "-ac 2 -f dvd",
        path,
    )


def add_subtitle(path, stream, start, colour, system="PAL"):
    """A box at 100,200 with a white edge."""
    box = f"color=white:s=64x32,format=rgba,drawbox=8:8:48:16:{colour}:fill,format=rgba"
    picture, script = path.with_suffix(".png"), path.with_suffix(".xml")
    ffmpeg("-f lavfi -i", box, "-frames:v 1", picture)
    script.write_text(
        f'<subpictures><stream><spu start="{start}" end="{start + 0.3}" image="{picture}"'
        ' xoffset="100" yoffset="200"/></stream></subpictures>'
    )
    path.write_bytes(run(system, "spumux", f"-s{stream}", script, input=path.read_bytes()).stdout)


def author(folder, *title_sets, system="PAL"):
    script = folder.with_suffix(".xml")
    sets = "".join(f"<titleset><titles>{titles}</titles></titleset>" for titles in title_sets)
    script.write_text(f'<dvdauthor dest="{folder}"><vmgm/>{sets}</dvdauthor>')
    run(system, "dvdauthor", "-x", script)
    return folder


def title(*recordings):
    return "<pgc>" + "".join(f'<vob file="{path}" chapters="0"/>' for path in recordings) + "</pgc>"


def image_of(folder, path):
    run("PAL", "genisoimage", "-dvd-video", "-o", path, folder)
    return path


def change_cells(folder, change):
    """Of the first title. Each is a list: flags, time, first, interleaved end, last VOBU, last."""
    for path in Path(folder, "VIDEO_TS").glob("VTS_01_0.*"):
        data = bytearray(path.read_bytes())
        table = struct.unpack_from(">I", data, 0xCC)[0] * SECTOR
        chain = table + struct.unpack_from(">I", data, table + 12)[0]
        start = chain + struct.unpack_from(">H", data, chain + 0xE8)[0]
        cells = [
            list(struct.unpack_from(">6I", data, start + 24 * n)) for n in range(data[chain + 3])
        ]
        for n, cell in enumerate(change(cells)):
            struct.pack_into(">6I", data, start + 24 * n, *cell)
        path.write_bytes(data)


def interleave_as_angles(folder):
    """The first two cells become the two angles of one scene, with their VOBUs in turns."""
    path = Path(folder, "VIDEO_TS", "VTS_01_1.VOB")
    data = path.read_bytes()
    starts = [found.start() // SECTOR for found in re.finditer(b"\0\0\1\xbf\3\xd4", data)]
    units = list(zip(starts, [*starts[1:], len(data) // SECTOR], strict=True))

    def change(cells):
        angles = [[unit for unit in units if cell[2] <= unit[0] <= cell[5]] for cell in cells[:2]]
        order = sorted(angles[0] + angles[1], key=lambda u: angles[u in angles[1]].index(u))
        place, woven = {}, bytearray()
        for first, end in order:
            place[first] = len(woven) // SECTOR
            woven += data[first * SECTOR : end * SECTOR]
        for cell, angle, mode in zip(cells, angles, (0x54, 0xD4), strict=False):
            places = [place[first] for first, _ in angle]
            for here, after in zip(places, [*places[1:], None], strict=True):
                step = 0x3FFFFFFF if after is None else 0x80000000 | after - here
                for offset, value in ((45, here), (1035, here), (1345, step)):
                    struct.pack_into(">I", woven, here * SECTOR + offset, value)
            last = places[-1] + angle[-1][1] - angle[-1][0] - 1
            cell[:] = [mode << 24, cell[1], places[0], 0, places[-1], last]
        path.write_bytes(woven + data[len(woven) :])
        return cells

    change_cells(folder, change)


def scramble(path, sectors):
    """Sets the bits by which a packet says that it is encrypted."""
    data = bytearray(path.read_bytes())
    for start in range(0, len(data), SECTOR)[sectors]:
        if data[start + 14 : start + 18] == b"\0\0\1\xe0":
            data[start + 20] |= 0x10
    path.write_bytes(data)
