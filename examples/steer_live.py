"""Turns a running beam after a source that moves round a ReSpeaker, and prints its level."""

import headrace
import numpy as np

RATE = 16_000

with headrace.streams.beam_steer(4, RATE, array="respeaker", azimuth=0) as beam:
    for azimuth in (0, 120, 240):
        tone = (azimuth, 0, 0.1, 3000)  # with its elevation, RMS and pitch
        sound = headrace.beam_simulate(0.5, RATE, array="respeaker", direction=tone)
        beam.steer(azimuth)
        heard = np.concatenate([beam.process(packet) for packet in np.split(sound, 50)])
        print(f"at {azimuth} degrees: {20 * np.log10(heard.std()):.0f} dB")
