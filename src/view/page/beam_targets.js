import {make} from './dom.js';
import {commandLine, hasEnded} from './link.js';

// A list of beams or of sources: two fields for each, and the job is told of every move.
export class Targets {
  all = [];
  #rows = [];
  #movedAt = -Infinity;

  // `request` moves one, and `onChange` follows each change from either side.
  constructor(noun, request, surface, onChange) {
    this.noun = noun;
    this.surface = surface;
    this.onChange = onChange;
    this.line = commandLine(request);
    const heads = surface.fields.map(({name}) => make('span', {className: 'hint'}, name));
    this.element =
        make('div', {className: 'targets', id: `${noun.toLowerCase()}s`}, make('span'), ...heads);
  }

  nameOf(index) {
    return this.all.length > 1 ? `${this.noun} ${index + 1}` : this.noun;
  }

  // From the job, whose word counts once it has had the user's latest move.
  take(targets) {
    if (this.line.isBusy()) this.#movedAt = performance.now();
    if (performance.now() - this.#movedAt < 300) return;
    if (JSON.stringify(targets) === JSON.stringify(this.all)) return;
    this.all = targets;
    this.#show();
  }

  move(index, target) {
    if (hasEnded()) return this.#show();
    const [x, y, z] = target.place;
    this.all[index] = target;
    this.#movedAt = performance.now();
    this.line.send({index, x, y, z, far: Number(target.is_far)});
    this.#show();
  }

  nudge(index, steps) {
    const {surface} = this;
    const numbers =
        surface.numbersOf(this.all[index]).map((now, i) => now + steps[i] * surface.fields[i].step);
    this.move(index, surface.targetOf(numbers, this.all[index]));
  }

  #addRow(index) {
    const onchange = () => {
      const numbers = inputs.map((input) => input.valueAsNumber);
      if (!numbers.every(Number.isFinite)) return this.#show();
      this.move(index, this.surface.targetOf(numbers, this.all[index]));
    };
    const inputs = this.surface.fields.map(
        ({name, step}) => make(
            'input',
            {type: 'number', step, onchange, ariaLabel: `${this.nameOf(index)}: ${name}`}));
    this.element.append(make('span', {}, this.nameOf(index)), ...inputs);
    this.#rows.push(inputs);
  }

  #show() {
    while (this.#rows.length < this.all.length) this.#addRow(this.#rows.length);
    this.all.forEach((target, index) => {
      this.surface.numbersOf(target).forEach((number, i) => this.#rows[index][i].value = number);
    });
    this.onChange();
  }
}
