// The host of a stand-in game, whose chat commands go wrong in every way.

// A WebAssembly module that exports `f`, which traps.
const TRAP = 'AGFzbQEAAAABBAFgAAADAgEABwUBAWYAAAoFAQMAAAs=';

let count = 0;
let nextStep = () => {};

function explode() {
  throw new RangeError('no such \u001b[31mtank\ud800');
}

function spin() {
  for (;;) count += 1;
}

const commands = {
  '/count': () => (count += 1),
  '/random': () => Math.random(),
  '/token': () => process.env.VIMP_TOKEN ?? 'none',
  '/kick': socket => socket.close(4005, [3]),
  '/throw': explode,
  '/later': () => {
    nextStep = explode;
  },
  '/reject': () => void Promise.resolve().then(explode),
  '/string': () => {
    throw 'a plain string';
  },
  '/trap': () => {
    console.error('panicked at src/lib.rs:7:\nout of range\n\nStack:');
    new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(TRAP, 'base64'))).exports.f();
  },
  '/spin': spin,
  '/sleep': () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  '/exit': () => process.exit(3),
  '/flood': () => {
    process.stdout.write('x'.repeat(100_000));
    for (let line = 0; line < 10_000; line += 1) console.log('line', line);
    return 'done';
  },
};

export default {
  id: 'yard',
  gameConfig: { maps: { yard: { walls: 1 }, wilds: { walls: Math.random() } }, mapScale: 2 },
  chatCommands: Object.entries(commands).map(([name, handler]) => ({ name, handler })),
  onJoin: name => name === 'Mallory' && explode(),
  onStep: () => nextStep(),
  actors: () => [{ id: '1' }],
};
