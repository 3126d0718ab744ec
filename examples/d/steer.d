/// Steers two beams packet by packet, one at a tone and one away from it, and prints their levels.
import std.math : log10, PI, sin;
import std.stdio : writefln;

import headrace;

enum microphones = 8, spacing = 0.04, rate = 16_000, packetSamples = 256;

void main()
{
    auto job = Job("beam steer");
    job.set("array", "line:8:0.04").set("azimuth", "0,90");
    auto beams = Stream(Format.sound(microphones, rate), job);

    double[2] energy = 0;
    float[packetSamples * microphones] packet;
    float[packetSamples * 2] buffer;
    foreach (start; 0 .. 60)
    {
        // A tone from along the line reaches its far microphones first.
        foreach (i, ref sample; packet)
        {
            const time = double(start * packetSamples + i / microphones) / rate;
            sample = sin(2 * PI * 1500 * (time + i % microphones * spacing / 343));
        }
        beams.push(packet[]);
        foreach (i, sample; beams.pull(buffer[]))
            energy[i % 2] += sample * sample;
    }
    writefln("the beam at the tone is %.0f dB louder", 10 * log10(energy[0] / energy[1]));
}
