"""A guest behind a NAT, and a host behind a firewall. Prints how each attempt to join ends.

    guest 10.0.0.2 --- 10.0.0.1 router 198.51.100.2 --- 198.51.100.1 room, 198.51.100.3 coturn

The host takes UDP only from where it has sent some, as one behind a NAT of its own would.
"""

import asyncio
import contextlib
import ctypes
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

import vimp_tui
from tests.resilience.script_runner import configure, enter_isolation, left_behind, until
from tests.shared_helpers import practice_room
from vimp_tui.errors import VimpError
from vimp_tui.net import webrtc
from vimp_tui.protocol import events

ROUTER, ROOM, COTURN = "198.51.100.2", "198.51.100.1", "198.51.100.3"
STUN = {"urls": f"stun:{COTURN}:3478"}
TURN = {"urls": f"turn:{COTURN}:3478", "username": "ann", "credential": "secret"}
TURN_TCP = TURN | {"urls": f"turn:{COTURN}:3478?transport=tcp"}
ODD = {"urls": ["", "stuns:x", f"stun:{COTURN}:99999", f"turn:{COTURN}:3478?transport=sctp"]}

# What the router refuses to forward, the lobby's ICE servers, and how the attempt must end.
OPEN, NO_PATH, NO_UDP = "", f"ip daddr {ROOM} meta l4proto udp drop", "meta l4proto udp drop"
CASES = {
    "no servers": (OPEN, [], "ice"),
    "stun, after odd entries": (OPEN, [ODD, STUN], "played"),
    "turn": (NO_PATH, [STUN, TURN], "played"),
    "turn with a wrong password": (NO_PATH, [STUN, TURN | {"credential": "wrong"}], "ice"),
    "impatient": (NO_UDP, [STUN, TURN], "cancelled"),
    "turn over udp or tcp": (NO_UDP, [STUN, TURN, TURN_TCP], "played"),
}

_CLONE_NEWNET = 0x40000000  # os.unshare and os.setns come only with Python 3.12


def new_namespace():
    """Moves this thread, and what it starts from now on, to a new network."""
    assert ctypes.CDLL(None).unshare(_CLONE_NEWNET) == 0
    configure("ip link set lo up")
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


def move_to(namespace):
    assert ctypes.CDLL(None).setns(namespace, _CLONE_NEWNET) == 0


def build():
    outside, home, router = new_namespace(), new_namespace(), new_namespace()
    for name, far in ("wan", outside), ("lan", home):
        configure(f"ip link add {name} type veth peer name eth netns /proc/{os.getpid()}/fd/{far}")
    for namespace, device, addresses in (
        (router, "wan", [ROUTER]),
        (router, "lan", ["10.0.0.1"]),
        (outside, "eth", [ROOM, COTURN]),
        (home, "eth", ["10.0.0.2"]),
    ):
        move_to(namespace)
        configure(*(f"ip address add {each}/24 dev {device}" for each in addresses))
        configure(f"ip link set {device} up")
    configure("ip route add default via 10.0.0.1")
    move_to(outside)
    firewall(("filter", "input", f"iif eth ip daddr {ROOM} meta l4proto udp ct state new drop"))
    move_to(router)
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")
    return outside, router, home


def firewall(*chains):
    rules = "".join(
        f"chain {hook} {{ type {kind} hook {hook} priority 0; {rule}\n}}\n"
        for kind, hook, rule in chains
    )
    subprocess.run(["nft", f"flush ruleset; table ip t {{\n{rules}}}"], check=True)


@contextlib.asynccontextmanager
async def coturn():
    with tempfile.TemporaryDirectory() as folder:
        options = (
            f"-n -L {COTURN} -E {COTURN} -a -u ann:secret -r test -m 1 --no-tls --no-dtls --no-cli "
            f"--log-file stdout --pidfile {folder}/pid --db {folder}/db"
        )
        server = psutil.Popen(
            ["setpriv", "--pdeathsig", "KILL", "turnserver", *options.split()],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

        async def listens():
            return all(server.net_connections(kind) for kind in ("tcp", "udp"))

        try:
            await until(listens)
            yield
        finally:
            server.kill()
            server.wait()


async def play(room):
    try:
        async with vimp_tui.connect(room.url, name="Ann") as guest:
            guest.say("through")
            await guest.wait_for(events.ChatLine, lambda chat: chat.text == "through", timeout=60)
            await guest.wait_for(events.Frame, timeout=60)
            return "played"
    except VimpError as error:
        return error.cause


async def give_up(room):
    """Cancels the join while the ICE servers are being asked."""
    joining = asyncio.create_task(play(room))

    async def asks():
        return len(psutil.Process().net_connections("udp")) > 1

    await until(asks)
    joining.cancel()
    await asyncio.wait([joining])
    return "cancelled" if joining.cancelled() else joining.result()


async def main(names):
    outside, router, home = build()
    results = {}
    move_to(outside)
    async with coturn():
        for name in names:
            refused, servers, expected = CASES[name]
            webrtc.OPEN_S = 3 if expected == "ice" else 60
            move_to(router)
            firewall(
                ("nat", "postrouting", "oif wan masquerade"),
                ("filter", "input", "iif wan drop"),
                ("filter", "forward", refused),
            )
            move_to(outside)
            async with practice_room(host=ROOM, opponents=0, ice_servers=servers) as room:
                move_to(home)
                attempt = give_up if name == "impatient" else play
                results[name] = [await attempt(room), *await left_behind()]
    return results


if __name__ == "__main__":
    enter_isolation()
    print(json.dumps(asyncio.run(main(sys.argv[1:]))))
