// Plays a beam as the job makes it.

import {warn} from './dom.js';
import {keepAsking} from './link.js';

const LEAD_SECONDS = 0.15;
const MOST_LEAD_SECONDS = 0.7;

export class Listener {
  #context = null;
  #after = -1;
  #next = 0;
  #peak = 1e-4;

  // `beamOf` gives the index of the beam to hear, and `onLevel` gets each piece's level in dB.
  constructor(rate, beamOf, onLevel) {
    this.rate = rate;
    this.onLevel = onLevel;
    const queryOf = () => ({after: this.#after, beam: beamOf()});
    keepAsking('sound', queryOf, (reply) => this.#play(reply), () => this.isOn);
  }

  get isOn() {
    return this.#context !== null;
  }

  toggle() {
    if (this.isOn) {
      this.#context.close();
      this.#context = null;
    } else if (this.rate < 3000 || this.rate > 768000) {
      warn(`A browser cannot play sound at ${this.rate} Hz.`);
    } else {
      // At the sound's own rate, the pieces join without a seam.
      this.#context = new AudioContext({sampleRate: this.rate});
      [this.#after, this.#next] = [-1, 0];
    }
  }

  #play(reply) {
    const context = this.#context;
    const samples = reply.array(Float32Array, reply.samples);
    this.#after = reply.end;
    if (!context || samples.length === 0) return;
    const seconds = samples.length / this.rate;
    const power = samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length;
    this.onLevel(10 * Math.log10(power));
    if (this.#next < context.currentTime)
      this.#next = Math.round((context.currentTime + LEAD_SECONDS) * this.rate) / this.rate;
    if (this.#next > context.currentTime + MOST_LEAD_SECONDS) return;

    // Recordings come in any unit. The gain recovers slowly, so a beam that is turned away from a
    // source is heard to be quieter.
    const peak = samples.reduce((most, sample) => Math.max(most, Math.abs(sample) || 0), 1e-4);
    this.#peak = Math.max(peak, this.#peak * 0.5 ** (seconds / 30));
    const buffer = context.createBuffer(1, samples.length, this.rate);
    buffer.copyToChannel(samples.map((sample) => 0.4 * sample / this.#peak), 0);
    const source = new AudioBufferSourceNode(context, {buffer});
    source.connect(context.destination);
    source.start(this.#next);
    this.#next += seconds;
  }
}
