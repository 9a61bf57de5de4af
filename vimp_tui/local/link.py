"""A guest's link to a local match."""

import logging
from collections.abc import Callable
from typing import Any, Literal

from vimp_tui.errors import ProtocolError
from vimp_tui.local.host import CLOSE, Output
from vimp_tui.local.ops import Op
from vimp_tui.protocol.link_interface import Channel, Receiver
from vimp_tui.protocol.messages import decode, parse

log = logging.getLogger(__name__)

# What a link asks of its match. A tuple is a message's port and payload.
Request = Literal["connect", "disconnect"] | tuple[int, Any] | Op


class LocalLink:
    """A `Link` to a local match, with what the match knows of its guest."""

    def __init__(self, id: int, submit: Callable[["LocalLink", Request], None]) -> None:
        self.id = id
        self.who: str | None = None  # its id in the scenario, once it has been admitted
        self.answers: dict[str, Any] = {}
        self.input_seq = 0
        self.is_loading = self.has_entered = False
        self._submit = submit
        self._receiver: Receiver | None = None

    def start(self, receiver: Receiver) -> None:
        self._receiver = receiver
        self._submit(self, "connect")

    def send(self, text: str, channel: Channel) -> None:
        try:
            port, payload = decode(text)
            message = port, parse(payload, Any, "message")
        except ProtocolError as error:
            log.debug("dropped a guest's message: %s", error)
        else:
            self._submit(self, message)

    def play(self, op: Op) -> None:
        """Gives the host a scenario's `key`, `aim`, `chat` or `vote`, whatever it holds."""
        self._submit(self, op)

    async def close(self) -> None:
        self.disconnect()

    def disconnect(self) -> None:
        self._receiver = None
        self._submit(self, "disconnect")

    def hand_over(self, output: Output) -> None:
        if receiver := self._receiver:
            if output.port == CLOSE:
                self._receiver = None
                receiver.link_closed(output.data)
            else:
                receiver.receive(output.data, "meta")
