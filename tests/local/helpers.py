"""What the tests of local matches share."""

import json

from vimp_tui.local.exact_scenario import scenario_of
from vimp_tui.protocol.messages import GuestPort, HostPort, encode


class RawGuest:
    """A guest that only keeps what it gets: `texts` as (port, payload), and `frames`."""

    def __init__(self, match, name="Ann", **answers):
        self.match, self.link = match, match.connect()
        self.texts, self.frames, self.close_codes = [], [], []
        self.link.start(self)
        self.send(GuestPort.CONFIG_READY)
        if name:
            self.send(GuestPort.FORM, {"name": name, "model": "m1", **answers})

    def send(self, port, payload=None):
        self.link.send(encode(port, payload), "meta")
        self.match.run()

    def say(self, text):
        self.send(GuestPort.CHAT, text)

    def got(self, port: HostPort):
        return [payload for each, payload in self.texts if each == port]

    def receive(self, data, channel):
        if isinstance(data, bytes):
            self.frames.append(data)
        else:
            self.texts.append((*json.loads(data), None)[:2])

    def link_closed(self, code):
        self.close_codes.append(code)


def scenario(match):
    """The match's scenario, with its timeline as a list."""
    found = scenario_of(match)
    return found | {"timeline": list(found["timeline"])}
