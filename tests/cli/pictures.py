"""What the tests of crop, scale and format share."""

import re

import numpy as np
from media import ffmpeg, samples, video

# Fine detail in every plane, and no long runs at the limits of the range.
DETAIL = "-f lavfi -i mandelbrot=s=176x144:r=25,gblur=0.5 -frames:v 2"


def make(name, pixel_format, options="", filters="null"):
    ffmpeg(DETAIL, f"-vf format={pixel_format},{filters} -c:v ffv1", options, name)


def planes(path, filters="null", pixel_format=None, size=None):
    """Each plane of all the frames, from 0 to 1."""
    stream = video(path)
    pixel_format = pixel_format or stream["pix_fmt"]
    width, height = size or (stream["width"], stream["height"])
    ratio = re.search(r"4\d\d", pixel_format)
    share = {"420": 4, "411": 4, "422": 2, "440": 2}.get(ratio[0] if ratio else "", 1)
    sizes = [width * height] + [width * height // share] * 2 * ("gray" not in pixel_format)
    sizes += [width * height] * pixel_format.startswith(("yuva", "gbrap"))
    depth = re.search(r"(\d+)le", pixel_format)
    frames = samples(path, pixel_format, filters).reshape(-1, sum(sizes))
    return np.split(frames / (2 ** int(depth[1] if depth else 8) - 1), np.cumsum(sizes)[:-1], 1)


def psnr_against_zimg(result, source, options):
    """Of the worst plane."""
    stream = video(result)
    size = stream["width"], stream["height"]
    filters = f"zscale={size[0]}:{size[1]}:{options},format={stream['pix_fmt']}"
    wanted = planes(source, filters, stream["pix_fmt"], size)
    errors = [np.mean((a - b) ** 2) for a, b in zip(planes(result), wanted, strict=True)]
    return -10 * np.log10(max(*errors, 1e-12))
