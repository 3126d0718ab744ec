import {make, setText} from './dom.js';
import {clockText, percent} from './numbers.js';

const MOST_ENTRIES = 500;

// The job's findings, as stretches along the time so far.
export class Timeline {
  // By their numbers. Each has a start and an end.
  entries = new Map();
  #marks = new Map();
  #start = Infinity;
  #end = -Infinity;
  #time = null;

  // `describe` gives an entry's colour and title.
  constructor(label, describe, onDrop) {
    this.describe = describe;
    this.onDrop = onDrop;
    this.now = make('div', {className: 'now', hidden: true});
    this.track = make('div', {className: 'track', role: 'img', ariaLabel: label}, this.now);
    this.ends = [make('span'), make('span')];
    const ends = make('div', {className: 'ends'}, this.ends[0], label, this.ends[1]);
    this.element = make('div', {className: 'timeline'}, this.track, ends);
  }

  clear() {
    for (const number of [...this.entries.keys()]) this.#drop(number);
    [this.#start, this.#end, this.#time] = [Infinity, -Infinity, null];
  }

  #drop(number) {
    this.#marks.get(number).remove();
    this.#marks.delete(number);
    this.entries.delete(number);
    this.onDrop?.(number);
  }

  #cover(start, end) {
    this.#start = Math.min(this.#start, start);
    this.#end = Math.max(this.#end, end);
  }

  setTime(time) {
    this.#time = time;
    this.#cover(time, time);
  }

  // Takes new and changed entries, and draws all anew.
  update(entries) {
    for (const entry of entries) {
      if (!this.#marks.has(entry.number))
        this.#marks.set(entry.number, this.track.appendChild(make('div')));
      this.entries.set(entry.number, entry);
      this.#cover(entry.start, entry.end);
      const {colour, title} = this.describe(entry);
      this.#marks.get(entry.number).title = title;
      this.#marks.get(entry.number).style.setProperty('--colour', colour);
      if (this.entries.size > MOST_ENTRIES) this.#drop(Math.min(...this.entries.keys()));
    }
    const length = this.#end - this.#start;
    if (!(length > 0)) return;
    for (const [number, {start, end}] of this.entries) {
      Object.assign(
          this.#marks.get(number).style,
          {left: percent((start - this.#start) / length), width: percent((end - start) / length)});
    }
    this.now.hidden = this.#time === null;
    this.now.style.left = percent((this.#time - this.#start) / length);
    setText(this.ends[0], clockText(this.#start, length < 10 ? 1 : 0));
    setText(this.ends[1], clockText(this.#end, length < 10 ? 1 : 0));
  }
}
