// A stand-in for vimp-engine, with only what our script calls. It proves nothing about the engine.

let installed;

export class VirtualClock {
  onStep = () => {};

  install() {
    installed = this;
  }

  async advance() {
    this.onStep();
  }
}

export function checkPluginCompatibility({ requires = [] }) {
  return { ok: requires.length === 0, text: `the game needs ${requires}` };
}

export const offlinePlayerData = () => null;
export const createGuestIdentity = () => null;
export const resetHostSingletons = () => {};

export async function createHostRuntime(room, { loadHostPlugin, overrideGameConfig }) {
  const plugin = loadHostPlugin();
  const game = { teams: { red: 1 }, timers: { timeStep: 10 }, ...plugin.gameConfig };
  overrideGameConfig(game);
  const players = new Map();
  const host = {
    plugin,
    players,
    currentMap: room.map ?? 'yard',
    maxPlayers: room.maxPlayers,
    createUser: ({ name }, id, socket) => {
      plugin.onJoin(name);
      players.set(id, socket);
    },
    debugSnapshot: () => ({
      participants: {
        activeList: [...players.keys()],
        humans: [...players.keys()].map(id => ({ gameId: id, socketId: id })),
      },
    }),
  };
  let step = 0;
  installed.onStep = () => {
    step += 1;
    plugin.onStep();
    for (const [id, socket] of players) socket.sendBinary(Uint8Array.of(5, Number(id), step, 7, 7));
  };
  const core = { players_data: () => JSON.stringify(plugin.actors()) };
  return { game, host, core, clientCfg: { game, room } };
}

export class PortMachine {
  #sockets = new Map();

  constructor(parts) {
    Object.assign(this, parts);
  }

  connect(id, ...options) {
    if (typeof options[0] === 'string') throw new TypeError('options must be an object');
    this.#sockets.set(id, this.makeSocket(id));
    this.#sockets.get(id).send(0, this.clientCfg);
  }

  message(id, text) {
    const [socket, [port, payload]] = [this.#sockets.get(id), JSON.parse(text)];
    if (port === 1) {
      Promise.resolve()
        .then(() => this.host.createUser(payload, id, socket))
        .then(
          () => socket.send(2),
          () => socket.send(2, [{ name: 'name', error: 'invalid' }]),
        );
    } else if (port === 6) {
      const command = this.host.plugin.chatCommands.find(each => each.name === payload);
      socket.send(15, command.handler(socket));
    }
  }

  disconnect(id) {
    this.host.players.delete(id);
  }
}
