// Requests to the job. A reply is as src/view/messages.h describes it.

import {warn} from './dom.js';

let isOver = false;
export const hasEnded = () => isOver;
export function end() {
  isOver = true;
}

class Refusal extends Error {}

export async function ask(name, query, method = 'GET') {
  const response = await fetch(`${name}?${new URLSearchParams(query)}`, {method});
  if (!response.ok) throw new Refusal(await response.text());
  const bytes = await response.arrayBuffer();
  const last = bytes.byteLength - 4;
  const length = new DataView(bytes).getUint32(last, true);
  const reply = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, last - length, length)));
  reply.array = (Type, [offset, size]) => new Type(bytes, offset, size / Type.BYTES_PER_ELEMENT);
  return reply;
}

export async function command(name, query = {}) {
  if (isOver) return;
  try {
    await ask(name, query, 'POST');
  } catch (error) {
    if (error instanceof Refusal) warn(error.message);
  }
}

// For what follows the pointer: one request at a time, and only the latest waits its turn.
export function commandLine(name) {
  let next = null;
  let isBusy = false;
  const send = async (query) => {
    next = query;
    if (isBusy) return;
    isBusy = true;
    while (next) {
      const sent = next;
      next = null;
      await command(name, sent);
    }
    isBusy = false;
  };
  return {send, isBusy: () => isBusy};
}

export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

// Asks again as soon as it is answered; the job does the waiting.
export async function keepAsking(name, queryOf, take, isWanted = () => !document.hidden) {
  while (!isOver) {
    const reply = isWanted() ? await ask(name, queryOf()).catch(() => null) : null;
    if (reply) {
      take(reply);
    } else {
      await sleep(100);
    }
  }
}
