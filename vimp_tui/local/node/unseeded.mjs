// Takes over the two sources of chance that the engine's virtual clock leaves to the machine.
// `Math.random` follows the match's seed, so that a game that calls it still plays one match for
// one seed. A varied match gets other values from both, which shows whether they reach the wire.

const MAX_TRACED_CALLS = 200;
const VARIED_BY_MS = 100_000_007;

const realNow = Date.now;
let state = 0;
let isVaried = false;
let tracesLeft = 0;
/** @type {(name: string, trace: Error) => void} */
let onCall = () => {};

/** @param {number} seed @param {boolean} varied */
export function reseed(seed, varied) {
  [state, isVaried, tracesLeft] = [seed, varied, 0];
}

/** Reports the first calls from now on, each with its stack. @param {typeof onCall} listener */
export function traceCalls(listener) {
  [onCall, tracesLeft] = [listener, MAX_TRACED_CALLS];
}

/** @param {string} name */
function trace(name) {
  if (tracesLeft > 0) {
    tracesLeft -= 1;
    onCall(name, new Error());
  }
}

Math.random = () => {
  trace('Math.random');
  // A counter, scrambled by the finalizer of MurmurHash3.
  state = (state + 0x9e3779b9) | 0;
  let bits = state;
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  bits ^= bits >>> 16;
  return ((isVaried ? ~bits : bits) >>> 0) / 2 ** 32;
};

Date.now = () => {
  trace('Date.now');
  return realNow() + (isVaried ? VARIED_BY_MS : 0);
};
