// Hosts matches of a built VIMP game, one after another, with the game's own vimp-engine on its
// virtual clock. It decides nothing: it answers the requests of node_process.py.

import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { format } from 'node:util';

import { locateFunctions, startCoverage, takeCoverage } from './coverage.mjs';
import { Outputs } from './outputs.mjs';
import { readRequest, writeReply } from './pipe.mjs';
import { callsOf, describeCalls, describeError } from './stack.mjs';
import { reseed, traceCalls } from './unseeded.mjs';
import { Watchdog } from './watchdog.mjs';

const OLDEST_NODE = 20;
// Loading a game takes longer than any step may.
const START_SECONDS = 30;

/** Node or the engine lacks something that we need. */
class Unsupported extends Error {
  /** @param {'node' | 'engine'} what @param {string} message */
  constructor(what, message) {
    super(message);
    this.what = what;
  }
}

/** @typedef {{manifest: string, root: string, engine: string, host: string, core: string}} Files */

const outputs = new Outputs();
const watchdog = new Watchdog();
/** @type {{error: unknown} | null} */
let failure = null;
/** @type {Files} */
let files;
/** @type {Record<string, any>} */
let engine;
/** @type {{runtime: any, clock: any, ports: any, stepMs: number, hangSeconds: number}} */
let match;
let matchesStarted = 0;
// The time that commands have taken since the last step, which is charged for it.
let commandMs = 0;

/** The engine is the one that the game's folder has installed. */
async function importEngine() {
  const require = createRequire(files.manifest);

  /** @param {string} file @param {string[]} names Any one of them will do. */
  async function load(file, ...names) {
    let path;
    try {
      path = require.resolve(`vimp-engine/${file}`);
    } catch {
      throw new Unsupported('engine', `the game's vimp-engine has no ${file}`);
    }
    const module = await import(pathToFileURL(path).href);
    const found = names.map(name => module[name]).find(value => typeof value === 'function');
    if (found) return found;
    throw new Unsupported('engine', `the game's vimp-engine has no ${names[0]} in ${file}`);
  }

  const checks = ['checkPluginCompatibility', 'assertEngineApiCompatible'];
  return {
    checkCompatibility: await load('lib/gamePlugin.js', ...checks),
    createHostRuntime: await load('lib/createHostRuntime.js', 'createHostRuntime'),
    offlinePlayerData: await load('lib/offlinePlayerData.js', 'offlinePlayerData'),
    createGuestIdentity: await load('host/identity.js', 'createGuestIdentity'),
    PortMachine: await load('host/PortMachine.js', 'default'),
    VirtualClock: await load('devtools/VirtualClock.js', 'default'),
    resetHostSingletons: await load('devtools/resetHostSingletons.js', 'resetHostSingletons'),
  };
}

/** Older engines throw, and newer ones return a verdict. @param {object} manifest */
function refuseIfIncompatible(manifest) {
  let verdict;
  try {
    verdict = engine.checkCompatibility(manifest);
  } catch (error) {
    verdict = { ok: false, text: /** @type {Error} */ (error).message };
  }
  if (verdict?.ok === false) throw new Unsupported('engine', verdict.text);
}

/**
 * Each match gets a copy of its own, since a game may keep state in its modules. The engine's
 * loader is not used: on 0.14 it also imports the client's half, which takes a second.
 * @param {string} copy @param {boolean} varied
 */
async function importHostPlugin(copy, varied) {
  reseed(0, varied);
  return (await import(`${pathToFileURL(files.host).href}?copy=${copy}`)).default;
}

/**
 * A scenario's `config` replaces the game's values, and reaches one level into its objects.
 * @param {Record<string, any>} game @param {Record<string, any>} config
 */
function applyConfig(game, config) {
  for (const [key, value] of Object.entries(config)) {
    game[key] = value?.constructor === Object ? { ...game[key], ...value } : value;
  }
}

/** PortMachine would answer an exception in a join as if the name were wrong. @param {any} host */
function reportFailedJoins(host) {
  const createUser = host.createUser.bind(host);
  host.createUser = (/** @type {unknown[]} */ ...values) => {
    try {
      return createUser(...values);
    } catch (error) {
      failure ??= { error };
      throw error;
    }
  };
}

/** Its memory would be reused only after a garbage collection. */
function freeCore() {
  try {
    match?.runtime.core.free?.();
  } catch {
    // A match that could not start has left the one before it here, whose core is freed.
  }
}

/** The ids in a core's `players_data()`, which is a list, or is keyed by id or by model. */
function actorIds() {
  const data = JSON.parse(match.runtime.core.players_data()) ?? {};
  if (Array.isArray(data)) return data.map(item => String(item?.id ?? item));
  const nested = Object.values(data).filter(value => value?.constructor === Object);
  return [data, ...nested].flatMap(Object.keys);
}

/** @type {Record<string, (request: any, reply: Record<string, any>) => Promise<void>>} */
const handlers = {
  async load(request, reply) {
    if (parseInt(process.versions.node, 10) < OLDEST_NODE) {
      throw new Unsupported('node', `Node ${process.versions.node} is too old`);
    }
    files = request.files;
    watchdog.start(files);
    watchdog.begin(START_SECONDS);
    engine = await importEngine();
    if (request.coverage) startCoverage();
    refuseIfIncompatible(JSON.parse(readFileSync(files.manifest, 'utf8')));
    const config = (await importHostPlugin('0-false', false)).gameConfig;
    const again = (await importHostPlugin('probe', true)).gameConfig?.maps ?? {};
    const [maps, mapScale] = [config?.maps ?? {}, config?.mapScale ?? null];
    const names = Object.keys(maps);
    const randomMaps = names.filter(name => JSON.stringify(maps[name]) !== JSON.stringify(again[name]));
    reply.value = { hasMaps: names.length > 0, randomMaps, mapScale };
  },

  async start({ settings, hangSeconds }, reply) {
    watchdog.begin(START_SECONDS);
    freeCore();
    engine.resetHostSingletons();
    const plugin = await importHostPlugin(`${matchesStarted}-${settings.varied}`, settings.varied);
    reseed(settings.seed, settings.varied);
    traceCalls(noteUnseeded);
    matchesStarted += 1;
    const clock = new engine.VirtualClock({ seed: settings.seed });
    clock.install();
    const room = {
      ...settings.room,
      seed: settings.seed,
      map: settings.map ?? undefined,
      game: { id: plugin.id, version: null, wasmUrl: pathToFileURL(files.core).href },
    };
    const runtime = await engine.createHostRuntime(room, {
      loadHostPlugin: () => plugin,
      overrideGameConfig: (/** @type {object} */ game) => applyConfig(game, settings.config),
      hostOptions: { playerDataFetch: engine.offlinePlayerData() },
    });
    reportFailedJoins(runtime.host);
    const ports = new engine.PortMachine({
      host: runtime.host,
      socketManager: runtime.socketManager,
      clientCfg: runtime.clientCfg,
      authSchema: plugin.authSchema,
      identity: engine.createGuestIdentity(),
      makeSocket: (/** @type {string} */ id) => outputs.socket(Number(id)),
    });
    match = { runtime, clock, ports, stepMs: runtime.game.timers.timeStep, hangSeconds };
    commandMs = 0;
    reply.info = {
      stepMs: match.stepMs,
      map: runtime.host.currentMap,
      size: runtime.host.maxPlayers,
      teams: Object.keys(runtime.game.teams ?? {}),
      chatCommands: (plugin.chatCommands ?? []).map((/** @type {any} */ each) => `${each.name}`),
    };
  },

  async exchange({ commands, steps, stopPorts }, reply) {
    outputs.stopPorts = stopPorts;
    const { clock, ports, stepMs, hangSeconds } = match;
    /** @type {number[]} */
    const costs = [];
    reply.costs = costs;
    const lap = stopwatch();
    for (const [kind, guest, text] of commands) {
      watchdog.begin(hangSeconds);
      if (kind === 'message') ports.message(String(guest), text);
      else ports[kind](String(guest)); // on newer engines, `connect` takes options next
      await null; // `vimp-sim` also lets microtasks run after each op
    }
    commandMs += lap();
    while (outputs.step < steps && !outputs.mustStop) {
      outputs.step += 1;
      costs.push(0); // a step that throws has been taken too
      watchdog.begin(hangSeconds, outputs.step);
      await clock.advance(stepMs); // one step a call: a longer one would round differently
      costs[costs.length - 1] = Math.round((lap() + commandMs) * 1000) / 1000;
      commandMs = 0;
    }
  },

  async missingActors(_, reply) {
    const { activeList, humans } = match.runtime.host.debugSnapshot().participants;
    const actors = actorIds();
    reply.value = activeList
      .filter((/** @type {unknown} */ id) => !actors.includes(String(id)))
      .map((/** @type {unknown} */ id) => {
        const human = humans.find((/** @type {any} */ each) => each.gameId === id);
        return human ? Number(human.socketId) : null;
      });
  },

  async coverage(_, reply) {
    reply.value = takeCoverage(pathToFileURL(files.host).href);
  },

  async locate({ functions }, reply) {
    reply.value = locateFunctions(functions, files);
  },

  async heap(_, reply) {
    globalThis.gc?.();
    globalThis.gc?.({ type: 'minor' }); // buffers are counted as freed only after the next one
    const { heapUsed, external } = process.memoryUsage(); // `external` has the core's memory
    reply.value = heapUsed + external;
  },
};

/** Only the game's own calls count. @param {string} name @param {Error} trace */
function noteUnseeded(name, trace) {
  const [caller] = describeCalls(callsOf(trace).slice(0, 4), files);
  if (caller?.owner === 'game') outputs.unseeded.push([outputs.step, name, caller]);
}

/** Gives a function that tells the milliseconds of work since it was last called. */
function stopwatch() {
  let wall = performance.now();
  let usage = process.cpuUsage();
  return () => {
    const [wallBefore, before] = [wall, usage];
    [wall, usage] = [performance.now(), process.cpuUsage()];
    // Wall time includes other programs' turns, and CPU time includes the compiler's threads.
    const cpu = (usage.user + usage.system - before.user - before.system) / 1000;
    return Math.min(wall - wallBefore, cpu);
  };
}

/** Standard output carries our replies, so whatever the game prints goes into them as data. */
function captureLogs() {
  for (const level of /** @type {const} */ (['log', 'info', 'debug', 'warn', 'error', 'trace'])) {
    console[level] = (...values) => outputs.print(() => format(...values));
  }
  for (const stream of ['stdout', 'stderr']) {
    const write = (/** @type {unknown} */ text) => {
      outputs.print(() => String(text));
      return true;
    };
    Object.defineProperty(process, stream, { value: { write } });
  }
}

function currentMap() {
  return match?.runtime.host.currentMap;
}

/** @param {unknown} error */
function describeFailure(error) {
  if (error instanceof Unsupported) return { message: error.message, missing: error.what };
  return describeError(error, files, outputs.log);
}

captureLogs();
Error.stackTraceLimit = 30;
process.on('unhandledRejection', error => (failure ??= { error }));
process.on('uncaughtException', error => (failure ??= { error }));

for (;;) {
  const request = readRequest();
  /** @type {Record<string, unknown>} */
  const reply = {};
  try {
    await handlers[request.kind](request, reply);
  } catch (error) {
    failure ??= { error };
  }
  // Lets every pending promise settle, and Node report the rejections that nobody handled.
  await new Promise(resolve => setImmediate(resolve));
  watchdog.rest();
  reply.map = currentMap();
  if (failure) reply.failure = describeFailure(failure.error);
  const { messages, log, unseeded, frames } = outputs;
  writeReply({ ...reply, outputs: messages, log, unseeded }, frames);
  failure = null;
  outputs.clear();
}
