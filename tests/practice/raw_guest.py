"""A bare guest that shows every message as it came, so that the room is judged on the wire."""

import asyncio
import json
import uuid
from contextlib import AsyncExitStack

import aiohttp
from aiortc import RTCSessionDescription
from aiortc.sdp import candidate_from_sdp

from vimp_tui.net import ice
from vimp_tui.practice.game.served_files import SCHEMA
from vimp_tui.protocol import frames

DEADLINE = 60
CLOSED = "closed"


class Inbox:
    """Pairs of a kind (a port, or a signal's type) and a payload."""

    def __init__(self):
        self.all = []
        self._next = 0
        self._changed = asyncio.Event()

    def put(self, kind, payload):
        self.all.append((kind, payload))
        self._changed.set()

    async def until(self, kind, test=lambda payload: True):
        """Skips to the next such message, and gives its payload."""
        async with asyncio.timeout(DEADLINE):
            while True:
                while self._next < len(self.all):
                    self._next += 1
                    found, payload = self.all[self._next - 1]
                    if found == kind and test(payload):
                        return payload
                self._changed.clear()
                await self._changed.wait()

    def skip(self):
        self._next = len(self.all)

    def kinds(self, ignoring=(5, 10)):
        return [kind for kind, _ in self.all if kind not in ignoring]


class BareGuest:
    def __init__(self, room, name="Ann", token=None):
        self.room, self.name, self.token = room, name, token
        self.member_id = str(uuid.uuid4())
        self.inbox, self.signals = Inbox(), Inbox()
        self.answers_pings = True
        self.inputs = 0
        self._stack = AsyncExitStack()
        self._signaling = None

    async def __aenter__(self):
        self.http = await self._stack.enter_async_context(aiohttp.ClientSession())
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    async def until(self, port, test=lambda payload: True):
        return await self.inbox.until(port, test)

    async def frame(self, test=lambda frame: True):
        return await self.until(5, lambda frame: test(frame))

    async def rows(self, key, test=lambda rows: True):
        frame = await self.frame(lambda frame: key in body(frame) and test(body(frame)[key]))
        return body(frame)[key]

    async def send(self, port, payload=None):
        await self._send(json.dumps([port, payload]))

    async def key(self, command):
        self.inputs += 1
        await self.send(5, f"{self.inputs}:{command}")

    async def signal(self, kind, **fields):
        await self._signaling.send_json({"type": kind, "roomId": self.room.room_ids[0], **fields})

    async def open_socket(self, **options):
        self.inbox = inbox = Inbox()
        socket = await self._websocket(self.room.ws_url, **options)
        self._send = socket.send_str

        async def read():
            async for message in socket:
                await self._receive(inbox, message.data)
            inbox.put(CLOSED, socket.close_code)

        self._start(read())

    async def open_signaling(self):
        self._signaling = socket = await self._websocket(self.room.url)

        async def read():
            async for message in socket:
                self.signals.put(message.json()["type"], message.json())
            self.signals.put(CLOSED, socket.close_code)

        self._start(read())
        return await self.signals.until("welcome")

    async def open_peer(self, resume=False):
        if not self._signaling:
            await self.open_signaling()
        self.inbox = inbox = Inbox()
        self.peer = peer = ice.new_peer()
        self._stack.push_async_callback(ice.close_peer, peer)
        meta = peer.createDataChannel("meta")
        state = peer.createDataChannel("state", ordered=False, maxRetransmits=0)
        for channel in (meta, state):
            channel.on("message", lambda data: self._receive(inbox, data))
        opened = asyncio.Event()
        state.on("open", opened.set)
        meta.on("close", lambda: inbox.put(CLOSED, None))

        async def send(text):
            if meta.readyState == "open":
                meta.send(text)

        self._send = send
        with ice.gathering(["127.0.0.1"]):
            await peer.setLocalDescription(await peer.createOffer())
        offer = {"type": "offer", "sdp": peer.localDescription.sdp}
        await self.signal("webrtc_offer", sdp=offer, memberId=self.member_id, resume=resume)
        answer = await self.signals.until("webrtc_answer")
        await peer.setRemoteDescription(RTCSessionDescription(**answer["sdp"]))
        trickled = (await self.signals.until("ice_candidate"))["candidate"]
        candidate = candidate_from_sdp(trickled["candidate"].removeprefix("candidate:"))
        candidate.sdpMid = trickled["sdpMid"]
        await peer.addIceCandidate(candidate)
        await asyncio.wait_for(opened.wait(), DEADLINE)

    async def fill_form(self, **answers):
        """Gives the host's objections, if any."""
        self.config = await self.until(0)
        await self.send(0)
        self.form = await self.until(1)
        await self.send(1, {"name": self.name, "model": "m1", "token": self.token, **answers})
        return await self.until(2)

    async def load_map(self):
        self.map = await self.until(3)
        await self.send(3)
        self.first_shot = await self.until(4)
        await self.send(4)
        await self.until(8, lambda code: code is None)

    async def enter(self, team=None, webrtc=False, **answers):
        await (self.open_peer() if webrtc else self.open_socket())
        assert await self.fill_form(**answers) is None
        await self.send(2)
        await self.load_map()
        if webrtc:
            self.session = await self.until(19)
            await self.signal("join_room", memberId=self.member_id, token=self.token)
            await self.signals.until("room_joined")
        if team:
            await self.send(7, ["teamChange", team])
            await self.until(17, lambda keyset: keyset == 1)
        return self

    async def resume(self, **changes):
        await self.open_peer(resume=True)
        await self.send(9, {"v": 1, **self.session, "token": self.token, **changes})
        return await self.until(20)

    async def _websocket(self, url, **options):
        connecting = self.http.ws_connect(url, **{"origin": self.room.url, **options})
        return await self._stack.enter_async_context(connecting)

    def _start(self, work):
        self._stack.callback(asyncio.create_task(work).cancel)

    def _receive(self, inbox, data):
        port, payload = json.loads(data) if isinstance(data, str) else (5, _header(data))
        inbox.put(port, payload)
        return self._pong(port, payload)

    async def _pong(self, port, ping_id):
        if port == 10 and self.answers_pings:
            await self.send(8, ping_id)


def _header(data):
    try:
        return frames.read_header(data)
    except frames.FrameError:
        return data


def body(frame):
    blocks, unread = frames.read_body(frame, SCHEMA)
    assert unread == 0
    return blocks


async def state_when(room, test):
    async with asyncio.timeout(DEADLINE):
        while not test(state := await room.misbehave("state")):
            await asyncio.sleep(0.03)
    return state
