// Given to `vimp-sim --core` in place of a game's node core. It writes down the calls that the
// runner makes, one JSON line each: [core, method, arguments], and changes nothing for the host.
// core_trace.py puts `real` (the game's own module) and `settings` in front of this text.
import { appendFileSync } from 'node:fs';

// Enough for a frame's header and player block.
const HEADER_BYTES = 128;
// These only look at the world, so a replay of the host's calls can do without them.
const HOST_READS =
  /^(free|pack_frame|frame_|body_has|position_of|is_alive|last_input|alive_|players_|map_info|debug_|serialize_|abi_|__)/;
const CLIENT_CALLS = /^(push_frame|set_map|reset)$/;

let lines = [];
let hosts = 0;
let clients = 0;
const names = new WeakMap();

function flush() {
  appendFileSync(settings.trace, lines.join(''));
  lines = [];
}

function note(core, method, values) {
  const whole = settings.bodies ? Infinity : HEADER_BYTES;
  const json = values.map(value =>
    value instanceof Uint8Array
      ? { bytes: Buffer.from(value.subarray(0, whole)).toString('base64') }
      : value,
  );

  if (lines.push(`${JSON.stringify([core, method, json])}\n`) > 4096) {
    flush();
  }
}

function watch(Core, wanted, nextName) {
  class Watched extends Core {
    constructor(...values) {
      super(...values);
      names.set(this, nextName());
      note(names.get(this), 'new', values);
    }
  }

  for (const method of Object.getOwnPropertyNames(Core.prototype)) {
    if (method !== 'constructor' && wanted(method)) {
      Watched.prototype[method] = function (...values) {
        note(names.get(this), method, values);
        return Core.prototype[method].apply(this, values);
      };
    }
  }

  return Watched;
}

export const GameCore = watch(
  real.GameCore,
  method => !HOST_READS.test(method),
  () => `host${hosts++}`,
);

export const ClientCore = watch(
  real.ClientCore,
  method => CLIENT_CALLS.test(method),
  () => `client${clients++}`,
);

// Most of a run's time goes into the clients, which have no say in where the actors are.
if (!settings.bodies) {
  ClientCore.prototype.sample = () => 0;
  ClientCore.prototype.take_divergence = () => 'null';
  ClientCore.prototype.push_frame = function (...values) {
    note(names.get(this), 'push_frame', values);
    return true;
  };
}

// The runner has loaded the host's plugin by now, so this runs none of it again.
const { gameConfig } = (await import(settings.host)).default;

note('game', 'names', [
  {
    keys: [
      ...Object.keys(gameConfig.playerKeys ?? {}),
      ...Object.values(gameConfig.spectatorKeys ?? { next: 'nextPlayer', prev: 'prevPlayer' }),
    ],
    teams: gameConfig.teams && Object.keys(gameConfig.teams),
    models: gameConfig.parts?.models && Object.keys(gameConfig.parts.models),
  },
]);

process.on('exit', flush);
