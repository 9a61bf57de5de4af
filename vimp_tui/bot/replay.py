"""Runs a bot over a capture, with no network, and compares its commands with those recorded."""

import logging
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec

from vimp_tui.bot.base import Bot
from vimp_tui.bot.driver import BotDriver, BotTick, CustomEvent
from vimp_tui.bot.health import Health
from vimp_tui.bot.loader import load_bot
from vimp_tui.capture import CaptureReader, Replayer, records
from vimp_tui.capture.reader import GuestSpan
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.guest import Guest

log = logging.getLogger(__name__)


class _BotDescription(msgspec.Struct):
    """The description of a bot that a swarm stores in a capture."""

    bot: str | None = None
    options: dict[str, Any] = {}
    seed: int = 0
    index: int = 0


@dataclass
class Replay:
    """The result of running a bot over a capture.

    `recorded_hash` is None where the capture does not hold a bot's run from its start.
    """

    guest: str
    bot: Bot
    health: Health
    hash: str = ""
    recorded_hash: str | None = None
    differs_at: int | None = None  # the first tick whose commands are not the recorded ones
    raised: list[CustomEvent] = field(default_factory=list)
    warning: str | None = None  # set if the capture is cut short
    first_exception: BaseException | None = None  # with its traceback, for a debugger

    def __repr__(self) -> str:
        if self.recorded_hash is None:
            verdict = "no recorded run to compare with"
        else:
            verdict = "same as recorded" if self.same else f"differs at tick {self.differs_at}"
        details = "; ".join([verdict, *self.failures])
        return f"<Replay of {self.bot!r} as {self.guest!r}, {self.health.ticks} ticks: {details}>"

    @property
    def failures(self) -> list[str]:
        """What the bot did wrong: its errors, its calls of `act.fail`, and why it was stopped."""
        found = [error.message for error in self.health.errors]
        first_ticks: dict[str, int] = {}
        for raised in self.raised:
            if raised.failed:
                first_ticks.setdefault(raised.text, raised.tick)
        found += [f"tick {tick}: {text}" for text, tick in first_ticks.items()]
        if self.health.breaker:
            found.append(f"the bot was stopped: it {self.health.breaker}")
        return found

    @property
    def same(self) -> bool:
        return self.hash == self.recorded_hash and self.differs_at is None


def replay_bot(
    capture: str | Path,
    bot: str | Path | type[Bot],
    *,
    guest: str | None = None,
    options: Mapping[str, Any] | None = None,
    on_tick: Callable[[BotTick], object] | None = None,
) -> Replay:
    """Shows `bot` what the guest of that name saw: by default the first that ran it, or any.

    The bot is always the caller's to name. A capture is data, and never chooses code to run.
    """
    capture_reader, factory = CaptureReader(Path(capture)), load_bot(bot, options)
    spans = _spans(capture_reader, guest, factory.name)
    description = _description(spans[0])
    if options is None and _name_of(description.bot) == factory.name:
        factory = load_bot(bot, description.options)
    driver = BotDriver(factory, seed=description.seed, index=description.index, timed=False)
    replay = Replay(spans[0].name, driver.bot, driver.health)
    driver.on_tick, driver.on_raised = on_tick, replay.raised.append
    log.info("replaying the bot %s as the guest %s", factory.name, replay.guest)
    with closing(driver):
        recorded = description.bot is not None and not spans[0].joined.midway
        _play(capture_reader, {span.number for span in spans}, driver, replay, recorded)
    replay.hash, replay.warning = driver.hash, capture_reader.warning
    replay.first_exception = driver.first_exception
    return replay


def _play(
    capture_reader: CaptureReader, ours: set[int], driver: BotDriver, replay: Replay, recorded: bool
) -> None:
    def attach(joined: records.JoinRecord, guest: Guest) -> None:
        if joined.guest in ours:
            driver.attach(guest)

    sharing = {number for number, span in capture_reader.spans.items() if span.joined.shared}
    needed, ticks = ours | sharing if ours & sharing else ours, 0
    with closing(Replayer(capture_reader, only=needed, on_join=attach)) as replayer:
        for record in replayer.play():
            if record.guest in ours and not recorded:
                driver.tick(record.at)
            elif record.guest in ours and isinstance(record, records.BotTickRecord):
                driver.step(record.at)
                replay.recorded_hash = f"{record.hash:016x}"
                if replay.differs_at is None and driver.hash != replay.recorded_hash:
                    replay.differs_at = ticks
                ticks += 1
            elif isinstance(record, records.BotTickRecord) and record.guest in replayer.guests:
                replayer.guests[record.guest].look(record.at)  # a shared core keeps each sample


def _spans(capture_reader: CaptureReader, guest: str | None, bot: str) -> list[GuestSpan]:
    """All the spans of one guest, which are several if it left and came back."""
    spans = list(capture_reader.spans.values())
    if guest is None:
        chosen = [each for each in spans if _name_of(_description(each).bot) == bot] or spans
    else:
        chosen = [each for each in spans if each.name == guest]
    if not chosen:
        names = dict.fromkeys(each.name for each in spans)
        raise UsageError(f"{capture_reader.path}: {unknown_name('guest', guest or '', names)}")
    first = chosen[0]
    return [
        each for each in spans if (each.name, each.joined.about) == (first.name, first.joined.about)
    ]


def _description(span: GuestSpan) -> _BotDescription:
    try:
        return msgspec.convert(span.joined.about, _BotDescription)
    except msgspec.ValidationError:
        return _BotDescription()  # the notes of some other program


def _name_of(source: str | None) -> str:
    """A factory's name from its source, which may be a path on another system."""
    _, _, kind = (source or "").partition(".py:")
    return kind.lower() or PureWindowsPath(source or "").stem
