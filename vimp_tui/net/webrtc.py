"""The link to a lobby's room: two data channels to its host."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Sequence
from functools import partial

from aiortc import RTCDataChannel, RTCIceServer, RTCPeerConnection, RTCSessionDescription
from aiortc.rtcicetransport import parse_stun_turn_uri
from aiortc.sdp import candidate_from_sdp

from vimp_tui.errors import JoinError
from vimp_tui.net import ice, sctp_fastpath_probe
from vimp_tui.net.signaling import Candidate, IceServer, Signal, Signaling
from vimp_tui.protocol.link_interface import Channel, Receiver

log = logging.getLogger(__name__)

OPEN_S = 10
MIGRATING_S = 90
FLUSH_S = 0.5
MAX_EARLY = 256
MAX_CANDIDATES = 64
MAX_RELAYS = 3


class PeerLink:
    """A link over WebRTC, with a reliable channel `meta` and a lossy one, `state`."""

    def __init__(self, ice_servers: Sequence[IceServer]) -> None:
        self.peer: RTCPeerConnection = ice.new_peer(
            RTCIceServer(each.urls, each.username, each.credential) for each in ice_servers
        )
        self.channels: dict[Channel, RTCDataChannel] = {
            "meta": self.peer.createDataChannel("meta"),
            "state": self.peer.createDataChannel("state", ordered=False, maxRetransmits=0),
        }
        self.fast_path = sctp_fastpath_probe.install(self.peer)
        self.settled = asyncio.Event()  # both channels have opened, or the link has ended
        self.was_open = False
        self._receiver: Receiver | None = None
        self._early: list[tuple[str | bytes, Channel]] = []
        self._ended = False
        for name, channel in self.channels.items():
            channel.on("open", self._check_open)
            channel.on("message", partial(self._receive, channel=name))
            channel.on("close", self._end)
        self.peer.on("connectionstatechange", self._check_state)

    def start(self, receiver: Receiver) -> None:
        self._receiver = receiver
        early, self._early = self._early, []
        for data, channel in early:
            self._receive(data, channel)
        if self._ended:
            receiver.link_closed(None)
        elif self.fast_path:
            self.fast_path.receivers = {
                channel.id: (receiver, name)
                for name, channel in self.channels.items()
                if channel.id is not None
            }

    def send(self, text: str, channel: Channel) -> None:
        if (chosen := self.channels[channel]).readyState != "open":
            return
        if self.fast_path:
            self.fast_path.send(chosen, text)
        else:
            chosen.send(text)

    async def close(self) -> None:
        self._receiver = None
        if self.fast_path:
            self.fast_path.receivers.clear()
        try:
            # Closing drops what is queued, and a LEAVE that is lost holds the slot.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(FLUSH_S):
                    while not self._ended and any(c.bufferedAmount for c in self.channels.values()):
                        await asyncio.sleep(0.005)
        finally:
            await ice.close_peer(self.peer)

    def _receive(self, data: str | bytes, channel: Channel) -> None:
        if self._receiver:
            self._receiver.receive(data, channel)
        elif len(self._early) < MAX_EARLY:
            self._early.append((data, channel))
            self.was_open = True  # a full room speaks, and hangs up, before `state` has opened

    def _check_open(self) -> None:
        if all(channel.readyState == "open" for channel in self.channels.values()):
            self.was_open = True
            self.settled.set()

    def _check_state(self) -> None:
        if self.peer.connectionState in ("failed", "closed"):
            self._end()

    def _end(self) -> None:
        was_ended, self._ended = self._ended, True
        self.settled.set()
        if self._receiver and not was_ended:
            self._receiver.link_closed(None)


class Dial:
    """One attempt to reach a room's host. `reached` is called with `answer`, then `ice`."""

    def __init__(self, signaling: Signaling, room_id: str, member_id: str, epoch: int = 0) -> None:
        self.answered = False
        self.epoch = epoch
        self.reached: Callable[[str], object] = lambda phase: None
        self._offered_at = 0.0
        self._signaling = signaling
        self._room_id = room_id
        self._member_id = member_id
        self._signals: asyncio.Queue[Signal] = asyncio.Queue()

    async def open(
        self, ice_servers: Sequence[IceServer], addresses: Sequence[str], resume: bool = False
    ) -> PeerLink:
        """`addresses` are the local ones to offer; with none, every interface is."""
        link = await _gather(ice_servers, addresses)
        link.peer.on("iceconnectionstatechange", partial(self._check_ice, link.peer))
        self._signaling.listeners.append(self._signals.put_nowait)
        try:
            await self._until_open(link, resume)
        except BaseException:
            await link.close()
            raise
        finally:
            self._signaling.listeners.remove(self._signals.put_nowait)
        return link

    def _check_ice(self, peer: RTCPeerConnection) -> None:
        if peer.iceConnectionState == "completed":
            self.reached("ice")

    async def _until_open(self, link: PeerLink, resume: bool) -> None:
        # An unreachable host never makes aiortc's state `failed`, so we keep the time ourselves.
        negotiation = asyncio.create_task(self._negotiate(link.peer, resume))
        settled = asyncio.create_task(link.settled.wait())
        clock = asyncio.get_running_loop().time
        self._offered_at, end = clock(), clock() + MIGRATING_S
        done: set[asyncio.Task[object]] = set()
        try:
            # While the room changes its host the offer is repeated, and each gets the full time.
            while not done and (left := min(self._offered_at + OPEN_S, end) - clock()) > 0:
                done, _ = await asyncio.wait(
                    (negotiation, settled), timeout=left, return_when=asyncio.FIRST_COMPLETED
                )
        finally:
            negotiation.cancel()
            settled.cancel()
        if negotiation in done:
            negotiation.result()
        if link.was_open:
            return
        if not self.answered:
            raise JoinError("the room's host does not answer; pick another room", "no_answer")
        raise JoinError(
            "no network path leads to the room's host; check that UDP is allowed, "
            "or that the lobby has a TURN server",
            "ice",
        )

    async def _negotiate(self, peer: RTCPeerConnection, resume: bool) -> None:
        self._offer(peer, resume)
        candidates: list[Signal] = []
        added = 0
        while True:
            signal = await self._signals.get()
            if signal.type == "error" and signal.re in (None, "webrtc_offer"):
                if signal.code != "migrating":
                    raise JoinError("the room has closed; see `vimp-tui rooms`", "no_room")
                await asyncio.sleep(1)
                self._offer(peer, resume)
            elif signal.type == "webrtc_answer" and signal.sdp and not self.answered:
                if signal.epoch is None or signal.epoch >= self.epoch:
                    await _accept(peer, signal.sdp.sdp)
                    self.answered, self.epoch = True, signal.epoch or self.epoch
                    self.reached("answer")
            elif signal.type == "ice_candidate" and len(candidates) < MAX_CANDIDATES:
                candidates.append(signal)
            while self.answered and added < len(candidates):
                each, added = candidates[added], added + 1
                if each.candidate and each.epoch in (None, self.epoch):
                    await _add(peer, each.candidate)

    def _offer(self, peer: RTCPeerConnection, resume: bool) -> None:
        """The offer holds all our candidates. Engine 0.14 reads `hostId`, and 0.36 `roomId`."""
        self._offered_at = asyncio.get_running_loop().time()
        resuming = {"resume": True} if resume else {}
        self._signaling.send(
            "webrtc_offer",
            roomId=self._room_id,
            hostId=self._room_id,
            memberId=self._member_id,
            sdp={"type": "offer", "sdp": peer.localDescription.sdp},
            **resuming,
        )


async def _gather(ice_servers: Sequence[IceServer], addresses: Sequence[str]) -> PeerLink:
    """A link with its offer made. aiortc asks one TURN address only, so we try each in turn."""
    stuns, relays = _usable(ice_servers, "stun"), _usable(ice_servers, "turn", "turns")[:MAX_RELAYS]
    while True:
        link = PeerLink(stuns + relays)
        try:
            with ice.gathering(addresses):
                await link.peer.setLocalDescription(await link.peer.createOffer())
        except BaseException:
            await link.close()
            raise
        relays = relays[1:]
        if not relays or " typ relay" in link.peer.localDescription.sdp:
            return link
        log.info("a TURN server gave no relay; trying the next")
        await link.close()


def _usable(ice_servers: Sequence[IceServer], *schemes: str) -> list[IceServer]:
    """One entry for each address. One that aiortc cannot read would fail the whole link."""
    usable = []
    for server in ice_servers:
        for url in [server.urls] if isinstance(server.urls, str) else server.urls:
            try:
                parsed = parse_stun_turn_uri(url)
            except ValueError as error:
                log.debug("skipped one of the lobby's ICE servers: %r", error)
                continue
            if parsed["scheme"] in schemes and 0 < parsed["port"] < 1 << 16:
                usable.append(IceServer(url, server.username, server.credential))
    return usable


def _is_mdns(candidate: str) -> bool:
    """Resolving such a name blocks for a second, and the host reaches us without it."""
    return ".local " in candidate


async def _accept(peer: RTCPeerConnection, sdp: str) -> None:
    lines = [line for line in sdp.splitlines() if not _is_mdns(line) and "end-of-cand" not in line]
    try:
        await peer.setRemoteDescription(RTCSessionDescription("\r\n".join([*lines, ""]), "answer"))
    except Exception as error:  # aiortc's parser raises whatever a bad line leads to
        raise JoinError("the host's WebRTC answer cannot be read", "protocol") from error


async def _add(peer: RTCPeerConnection, candidate: Candidate) -> None:
    if not _is_mdns(candidate.candidate):
        try:
            parsed = candidate_from_sdp(candidate.candidate.partition("candidate:")[2])
            parsed.sdpMid = candidate.sdp_mid or "0"
            await peer.addIceCandidate(parsed)
        except (AssertionError, ValueError, IndexError) as error:
            log.debug("skipped one of the host's candidates: %r", error)
