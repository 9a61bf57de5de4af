// Tells which functions of the game's host have been called, from V8's own coverage.

import { Session } from 'node:inspector';

import { describeCalls, placeAt } from './stack.mjs';

const session = new Session();

/** Call it before the game's code is loaded. */
export function startCoverage() {
  session.connect();
  session.post('Profiler.enable');
  session.post('Profiler.startPreciseCoverage', { callCount: false, detailed: false });
}

/**
 * The functions that V8 knows in the bundle, each as its offset, its name, and whether it has been
 * called since the last time. It knows none inside a function that was never called.
 * @param {string} url
 */
export function takeCoverage(url) {
  /** @type {[number, string, boolean][]} */
  let functions = [];
  session.post('Profiler.takePreciseCoverage', (error, coverage) => {
    if (error) throw error;
    functions = coverage.result
      .filter(script => script.url.split('?')[0] === url && !script.url.endsWith('probe'))
      .flatMap(script => script.functions)
      .map(({ functionName, ranges: [whole] }) => [whole.startOffset, functionName, whole.count > 0]);
  });
  return functions;
}

/**
 * @param {[number, string][]} functions Each as its offset and its name.
 * @param {import('./stack.mjs').Folders & {host: string}} files
 */
export function locateFunctions(functions, files) {
  const calls = functions.map(([offset, name]) => ({ name, ...placeAt(files.host, offset) }));
  return describeCalls(calls, files);
}
