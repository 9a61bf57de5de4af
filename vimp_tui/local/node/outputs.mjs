// Gathers what the host sends and prints during one request.

import { wellFormed } from './pipe.mjs';

const FRAME_PORT = 5;
const TECH_INFORM_PORT = 8;
const CLOSE = -1;
const MAX_LOG_LINES = 50;
const MAX_LOG_CHARACTERS = 2000;
const NO_BYTES = new Uint8Array(0);

/** The messages are `[step, guest, port, data]`, as `Output` in host.py has them. */
export class Outputs {
  /** @type {unknown[][]} */
  messages = [];
  /** @type {Uint8Array[]} */
  frames = [];
  /** @type {string[]} */
  log = [];
  step = 0;
  mustStop = false;
  /** The exchange stops after a step that sent a message on one of these. @type {number[]} */
  stopPorts = [];
  /** Each place that asked for chance or for the real time, with its step. @type {unknown[][]} */
  unseeded = [];
  /** @type {Uint8Array} */
  #lastFrame = NO_BYTES;

  clear() {
    [this.messages, this.frames, this.log, this.unseeded] = [[], [], [], []];
    [this.step, this.mustStop, this.#lastFrame] = [0, false, NO_BYTES];
  }

  /** A game that floods its log costs no more than the call. @param {() => string} text */
  print(text) {
    if (this.log.length < MAX_LOG_LINES) {
      this.log.push(wellFormed(text().slice(0, MAX_LOG_CHARACTERS)));
    }
  }

  /** The socket that the engine's PortMachine wants for a guest. @param {number} guest */
  socket(guest) {
    return {
      /** @param {number} port @param {unknown} payload */
      send: (port, payload) => this.#text(guest, port, payload),
      /** @param {ArrayBuffer | Uint8Array} data */
      sendBinary: data => this.#frame(guest, data),
      /** @param {number} code @param {unknown} reason */
      close: (code, reason) => {
        if (reason) this.#text(guest, TECH_INFORM_PORT, reason);
        this.mustStop = true;
        this.messages.push([this.step, guest, CLOSE, code]);
      },
    };
  }

  /** @param {number} guest @param {number} port @param {unknown} payload */
  #text(guest, port, payload) {
    this.mustStop ||= this.stopPorts.includes(port);
    this.messages.push([this.step, guest, port, JSON.stringify([port, payload])]);
  }

  /**
   * All guests get the same body, so a frame leaves out the end that it shares with the last.
   * @param {number} guest @param {ArrayBuffer | Uint8Array} data
   */
  #frame(guest, data) {
    const frame = data instanceof Uint8Array ? data : new Uint8Array(data);
    const last = this.#lastFrame;
    let own = frame.length;
    for (let at = last.length; own > 0 && at > 0 && frame[own - 1] === last[at - 1]; at -= 1) {
      own -= 1;
    }
    this.messages.push([this.step, guest, FRAME_PORT, [own, frame.length - own]]);
    this.frames.push(frame.subarray(0, own));
    this.#lastFrame = frame;
  }
}
