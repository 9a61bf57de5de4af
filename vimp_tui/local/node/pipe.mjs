// Reads requests from standard input and writes replies to standard output, blocking.
// A request is a length and JSON. A reply is two lengths, JSON, and the bytes of its frames.

import { readSync, writeSync } from 'node:fs';

/** Ends the process if the other side has closed. @returns {any} */
export function readRequest() {
  return JSON.parse(readExactly(readExactly(4).readUInt32BE()).toString());
}

/** @param {object} reply @param {Uint8Array[]} frames */
export function writeReply(reply, frames = []) {
  const json = Buffer.from(JSON.stringify(reply));
  const data = Buffer.concat([Buffer.alloc(8), json, ...frames]);
  data.writeUInt32BE(json.length, 0);
  data.writeUInt32BE(data.length - 8 - json.length, 4);
  for (let at = 0; at < data.length; ) at += writeSync(1, data, at);
}

/** Half of a surrogate pair is not valid in JSON for Python. @param {string} text */
export function wellFormed(text) {
  return Buffer.from(text).toString();
}

/** @param {number} length */
function readExactly(length) {
  const buffer = Buffer.allocUnsafe(length);
  for (let at = 0; at < length; ) {
    const count = readSync(0, buffer, at, length - at, null);
    if (count === 0) process.kill(process.pid, 'SIGKILL');
    at += count;
  }
  return buffer;
}
