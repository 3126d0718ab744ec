// Strings among the children become text, never markup.
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function makeShape(tag, attributes) {
  const shape = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return shape;
}

export const find = (id) => document.getElementById(id);
export const button = (text, onclick) => make('button', {type: 'button', onclick}, text);
export const row = (...children) => make('div', {className: 'row'}, ...children);
export const hint = (text) => make('p', {className: 'hint'}, text);

export function checkbox(text, checked, onchange) {
  const box = make('input', {type: 'checkbox', checked, onchange});
  return {box, label: make('label', {}, box, text)};
}

export function addSection(title, ...children) {
  find('tools').append(make('section', {}, make('h2', {}, title), ...children));
}

export function addKeys(keys) {
  for (const [key, meaning] of Object.entries(keys))
    find('keys').append(make('dt', {}, key), make('dd', {}, meaning));
}

// Writing the same text again would have a screen reader say it again, and would end a selection.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

let alertTimer;
export function warn(text, stays = false) {
  setText(find('alert'), text);
  clearTimeout(alertTimer);
  if (!stays) alertTimer = setTimeout(() => setText(find('alert'), ''), 5000);
}

// Calls `draw` once at the next frame, however often the result is called until then.
export function oncePerFrame(draw) {
  let isAsked = false;
  return () => {
    if (isAsked) return;
    isAsked = true;
    requestAnimationFrame(() => {
      isAsked = false;
      draw();
    });
  };
}

export const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
