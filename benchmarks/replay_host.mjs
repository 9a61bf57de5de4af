// A lobby whose rooms only replay one guest's messages, for more WebRTC guests than a real host can
// hold on one machine. capacity.py writes SCRIPT from a capture, and starts this.
//   node replay_host.mjs MODULES_DIR SCRIPT ROOMS SIZE
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';

const [modules, file, count, size] = process.argv.slice(2);
const require = createRequire(resolve(modules, 'package.json'));
const { PeerConnection } = require('node-datachannel');
const { WebSocketServer } = require('ws');

const script = JSON.parse(readFileSync(file));
const frames = script.frames.map(({ data, bodyAt, reliable }) => ({ data: Buffer.from(data, 'base64'), bodyAt, reliable }));
const rooms = Array.from({ length: count }, (_, index) => ({ id: `room${index}`, guests: new Set(), seq: 0 }));
const INPUT_SEQ_FROM_END = 37; // of the player block

const routes = {
  '/config': () => ({ mode: 'lobby' }),
  '/servers': () => ({
    total: rooms.length,
    servers: rooms.map(room => ({ hostId: room.id, gameId: script.manifest.id, currentPlayers: room.guests.size, maxPlayers: Number(size) })),
  }),
  [`/games/${script.manifest.id}/manifest.json`]: () => script.manifest,
};
const server = createServer((request, response) => {
  const path = request.url.split('?')[0];
  if (path === script.manifest.entries.wasm) return response.end(Buffer.from(script.core, 'base64'));
  response.statusCode = routes[path] ? 200 : 404;
  response.end(JSON.stringify(routes[path]?.() ?? null));
});

function admit(room, channels) {
  const guest = { ...channels, input: 0 };
  const send = text => guest.meta.isOpen() && guest.meta.sendMessage(text);
  const answers = {
    0: () => send(script.texts[1]),
    1: () => send('[2,null]'),
    2: () => send(script.texts[3]),
    3: () => [4, 14, 13].forEach(port => send(script.texts[port])),
    4: () => { send('[17,1]'); room.guests.add(guest); },
    5: input => { guest.input = parseInt(input); },
    7: vote => vote === 'teams' && send(JSON.stringify([16, script.teams])),
  };
  guest.meta.onMessage(text => { const [port, payload] = JSON.parse(text); answers[port]?.(payload); });
  guest.meta.onClosed(() => room.guests.delete(guest));
  guest.state.onMessage(() => {});
  send(script.texts[0]);
}

new WebSocketServer({ server }).on('connection', socket => {
  const signal = message => socket.send(JSON.stringify(message));
  signal({ type: 'welcome', iceServers: [] });
  socket.on('message', text => {
    const { type, hostId, sdp } = JSON.parse(text);
    if (type !== 'webrtc_offer') return;
    const peer = new PeerConnection(hostId, { iceServers: [], bindAddress: '127.0.0.1' });
    const channels = {};
    peer.onLocalDescription(answer => signal({ type: 'webrtc_answer', hostId, sdp: { type: 'answer', sdp: answer } }));
    peer.onLocalCandidate((candidate, sdpMid) => signal({ type: 'ice_candidate', candidate: { candidate, sdpMid } }));
    peer.onDataChannel(channel => {
      channels[channel.getLabel()] = channel;
      if (channels.meta && channels.state) admit(rooms.find(room => room.id === hostId), channels);
    });
    peer.setRemoteDescription(sdp.sdp, 'offer');
    socket.on('close', () => peer.close());
  });
});

function play(room) {
  const { data, bodyAt, reliable } = frames[room.seq++ % frames.length];
  data.writeUInt32BE(room.seq, 2);
  data.writeDoubleBE(Date.now(), 6);
  for (const guest of room.guests) {
    data.writeUInt32BE(guest.input, bodyAt - INPUT_SEQ_FROM_END);
    try {
      (reliable ? guest.meta : guest.state).sendMessageBinary(data);
      if (room.seq % 90 === 0) guest.state.sendMessage(`[10,${room.seq}]`);
    } catch {
      room.guests.delete(guest);
    }
  }
}

// Real rooms have clocks of their own, so ours are spread over the frame's time.
rooms.forEach((room, index) => {
  const start = performance.now() + (index * 1000) / 30 / rooms.length;
  const tick = () => {
    play(room);
    setTimeout(tick, start + (room.seq * 1000) / 30 - performance.now());
  };
  tick();
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
process.stdin.on('end', () => process.exit()).resume();
