// three.js as a module. Its own file is a plain script.

import {make} from './dom.js';

await new Promise((onload, onerror) => {
  document.head.append(make('script', {src: 'three.min.js', onload, onerror}));
});

export const {THREE} = window;
