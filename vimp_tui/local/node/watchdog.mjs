// A thread that ends this process when its parent has gone, and reports a game in an endless loop.
// The main thread could do neither, since that loop would never let it run.

import { Session } from 'node:inspector';
import { Worker, isMainThread, workerData } from 'node:worker_threads';

import { writeReply } from './pipe.mjs';
import { describeCalls } from './stack.mjs';

const POLL_MS = 200;
// Code that does not stop for the debugger, such as a regular expression, gets no stack.
const PAUSE_WAIT_MS = 3000;
// The slots of the memory that both threads see.
const [CALLS, LIMIT_MS, STEP] = [0, 1, 2];

/** The main thread's side, which says when a call into the game begins. */
export class Watchdog {
  #shared = new Int32Array(new SharedArrayBuffer(12));

  /** @param {import('./stack.mjs').Folders} folders */
  start(folders) {
    const workerData = { shared: this.#shared, folders, parent: process.ppid };
    const options = { workerData, execArgv: [], stdout: true, stderr: true };
    new Worker(new URL(import.meta.url), options).unref();
  }

  /** @param {number} seconds The CPU time that the call may take. @param {number} step */
  begin(seconds, step = 0) {
    this.#shared[CALLS] += 1;
    this.#shared[LIMIT_MS] = seconds * 1000;
    this.#shared[STEP] = step;
  }

  rest() {
    this.begin(0);
  }
}

function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function endProcess() {
  process.kill(process.pid, 'SIGKILL');
}

/** Stops the main thread as a debugger would. @returns {Promise<import('./stack.mjs').Call[]>} */
function mainThreadCalls() {
  const session = new Session();
  /** @type {Map<string, string>} */
  const urls = new Map();
  session.connectToMainThread();
  session.on('Debugger.scriptParsed', ({ params }) => urls.set(params.scriptId, params.url));
  return new Promise(resolve => {
    setTimeout(() => resolve([]), PAUSE_WAIT_MS);
    session.on('Debugger.paused', ({ params }) => {
      const calls = params.callFrames.slice(0, 30).map(({ functionName, location }) => ({
        name: functionName,
        url: urls.get(location.scriptId) ?? '',
        line: location.lineNumber + 1,
        column: (location.columnNumber ?? 0) + 1,
      }));
      resolve(calls.filter(call => call.url));
    });
    session.post('Debugger.enable', () => session.post('Debugger.pause'));
  });
}

/** @param {{shared: Int32Array, folders: import('./stack.mjs').Folders, parent: number}} data */
function watch({ shared, folders, parent }) {
  let [call, since, reported] = [-1, 0, false];
  setInterval(async () => {
    if (process.ppid !== parent) endProcess();
    if (Atomics.load(shared, CALLS) !== call) [call, since] = [shared[CALLS], cpuMs()];
    const [limit, steps] = [shared[LIMIT_MS], shared[STEP]];
    if (reported || !limit || cpuMs() - since < limit) return;
    reported = true;
    const message = `one ${steps ? 'step' : 'command'} took over ${limit / 1000} s of CPU`;
    const stack = describeCalls(await mainThreadCalls(), folders);
    writeReply({ costs: Array(steps).fill(0), failure: { message, stack, hang: true } });
    endProcess();
  }, POLL_MS);
}

if (!isMainThread) watch(workerData);
