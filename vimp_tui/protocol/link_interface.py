"""The interface of a connection between a guest and its host, whatever carries it."""

from typing import Literal, Protocol

# `meta` is ordered and reliable, `state` is neither. A WebSocket carries both, and reports `meta`.
Channel = Literal["meta", "state"]


class Receiver(Protocol):
    """The object to which a link delivers its messages and its end."""

    def receive(self, data: str | bytes, channel: Channel) -> None:
        """Takes one message. Never raises."""

    def link_closed(self, code: int | None) -> None:
        """The link has ended, with a WebSocket's close code if there is one."""


class Link(Protocol):
    """A WebRTC or WebSocket connection to a host."""

    def start(self, receiver: Receiver) -> None:
        """Begins to deliver messages, starting with any that came before this call."""

    def send(self, text: str, channel: Channel) -> None:
        """Queues a message. Does nothing once the link has ended."""

    async def close(self) -> None:
        """Sends what is queued and ends the link. The receiver hears nothing more."""
