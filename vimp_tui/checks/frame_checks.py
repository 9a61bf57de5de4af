"""Checks on what a room sends to all its guests: configuration, first shots and frame bodies."""

import math
from collections.abc import Iterator
from typing import Any

from vimp_tui.checks import game_config_rules as config_rules
from vimp_tui.checks.definitions import Check
from vimp_tui.checks.fast_frame_scan import BodyScanner
from vimp_tui.checks.findings_store import RoomFindings
from vimp_tui.checks.message_log import MessageLog
from vimp_tui.checks.placement_checks import PlacementChecks
from vimp_tui.checks.room_terrains import RoomTerrains
from vimp_tui.protocol import events
from vimp_tui.protocol.config import Config
from vimp_tui.protocol.frames import FrameError, read_body

# How far apart two guests may be, in frames, and still be compared.
WINDOW = 90
# How JavaScript writes such numbers in text.
_LATENCY_COLUMNS = ("latency", "ping")  # a game gives the column its own title
_NOT_FINITE = ("NaN", "Infinity", "-Infinity")


class FrameChecks:
    """The checks on one room's configuration, panels, stat table, first shots and frames."""

    def __init__(self, findings: RoomFindings, terrains: RoomTerrains) -> None:
        self.seq = 0  # of the frame that was read last
        self._findings = findings
        self._placement = PlacementChecks(findings, terrains)
        self._config = Config({})
        self._scanner = BodyScanner({})
        self._live_keys: set[str] = set()
        self._panel_keys: set[str] = set()  # those that have a cell
        self._stat_numbers: set[tuple[object, ...]] = set()  # the cells that last held a number
        self._first: dict[int, tuple[float, bytes, MessageLog]] = {}
        self._read = self._compared = self._panels = 0  # since `count_checked`

    def configured(self, config: Config, message_log: MessageLog) -> None:
        if config.raw == self._config.raw:
            return
        self._config = config
        self._scanner = BodyScanner(config.snapshot)
        self._panel_keys.clear()
        self._findings.checked[Check.keyBindings] += 1
        for problem in config_rules.key_bindings(config):
            self._findings.add(Check.keyBindings, problem, message_log)

    def panel(self, items: list[str], message_log: MessageLog) -> None:
        self._panels += 1
        for item in items:
            key, _, value = item.partition(":")
            if value in _NOT_FINITE:
                name = self._config.modules.panel.keys.get(key, key)
                message = f"{name} in the panel of {message_log.guest.name} is {value}"
                self._findings.add(
                    Check.finiteValues,
                    message,
                    message_log,
                    value=value,
                    cause=f"{name} in the panel",
                )
            if key in self._panel_keys:
                continue
            if problems := config_rules.panel_contract(self._config, [key]):
                self._findings.add(Check.panelContract, problems[0], message_log, value=item)
            else:
                self._panel_keys.add(key)

    def stat(self, message_log: MessageLog) -> None:
        """JSON writes NaN as null, so a number that turns into null is wrong too.

        A player may be called NaN, and the engine leaves a latency null until it has measured one.
        """
        stat = message_log.guest.stat
        numbers: set[tuple[object, ...]] = set()
        for row in stat.rows.values():
            for column, cell in zip(stat.config.columns, row.cells or (), strict=False):
                if column.lower() in _LATENCY_COLUMNS or cell == row.name:
                    continue
                place = row.id, row.name, row.team, column
                if isinstance(cell, int | float):
                    numbers.add(place)
                elif cell in _NOT_FINITE or (cell is None and place in self._stat_numbers):
                    value = cell or "null"
                    message = f"{column} of {row.name} in the stat table became {value}"
                    self._findings.add(
                        Check.finiteValues,
                        message,
                        message_log,
                        value=value,
                        cause=f"{column} in the stat table",
                    )
        self._stat_numbers = numbers

    def first_shot(self, shot: dict[str, Any], message_log: MessageLog) -> None:
        self._findings.checked[Check.fieldWidths] += 1
        self._stat_numbers.clear()  # this may be a new player with an old one's name, id and team
        for key, id, row in _rows(shot):
            if (block := self._config.snapshot.get(key)) is None:
                continue
            self._saw_rows({key}, message_log)
            width = len(block.fields)
            if len(row) not in (width, block.optional_from):
                message = f"a first shot's {key!r} row has {len(row)} of {width} fields"
                # A guest fills a short row with zeros, and the first frame replaces it.
                self._findings.add(
                    Check.fieldWidths, message, message_log, value=row, harmless=len(row) < width
                )
            for field, value in zip(block.fields, row, strict=False):
                if value is None and field.ty == "f32":  # how JSON spells NaN and infinity
                    message = f"{field.name} of {key!r} {id} is null in a first shot"
                    self._findings.add(
                        Check.finiteValues,
                        message,
                        message_log,
                        value="null",
                        cause=f"{field.name} of {key!r}",
                    )

    def frame(self, frame: events.Frame, message_log: MessageLog) -> None:
        """The first guest to get a `seq` has its body read; the others are compared with it."""
        first = self._first.get(frame.seq)
        if first is None:
            self._read_first(frame, message_log)
            return
        self._compared += 1
        server_time, body, _ = first
        data, at = frame.data, frame.body_at
        if (
            frame.server_time != server_time
            or len(data) - at != len(body)
            or not data.endswith(body)
        ):
            self._report_difference(frame, message_log)

    def forget_frames(self) -> None:
        """A new host, or a server that has started again, may use a `seq` a second time."""
        self._first.clear()
        self._placement.forget_frames()

    def count_checked(self, message_log: MessageLog | None) -> None:
        """Adds what was checked since the last call to the totals, once a second."""
        checked = self._findings.checked
        for check in (Check.finiteValues, Check.frameFormat, Check.hotLayout):
            checked[check] += self._read
        checked[Check.sameFrame] += self._compared
        checked[Check.panelContract] += self._panels
        self._read = self._compared = self._panels = 0
        self._placement.count_checked()
        self._saw_rows(self._scanner.keys_with_rows(), message_log)

    def finish(self) -> None:
        self.count_checked(None)
        if not self.seq:
            return
        self._findings.checked[Check.snapshotKeysUsed] += len(self._config.snapshot)
        if unused := [key for key in self._config.snapshot if key not in self._live_keys]:
            message = f"no row was seen for {', '.join(unused)}"
            self._findings.add(
                Check.snapshotKeysUsed,
                message,
                None,
                seq=self.seq,
                harmless=True,
                cause="a key with no row",
            )

    def _saw_rows(self, keys: set[str], message_log: MessageLog | None) -> None:
        for key in sorted(keys - self._live_keys):
            self._live_keys.add(key)
            self._findings.checked[Check.renderCoverage] += 1
            for problem in config_rules.render_coverage(self._config, [key]):
                self._findings.add(Check.renderCoverage, problem, message_log, value=key)

    def _read_first(self, frame: events.Frame, message_log: MessageLog) -> None:
        body = frame.data[frame.body_at :]
        self.seq = frame.seq
        self._read += 1
        self._first[frame.seq] = frame.server_time, body, message_log
        if len(self._first) > WINDOW:
            del self._first[next(iter(self._first))]
        blocks = self._scanner.sound_blocks(body)
        if blocks is None or not math.isfinite(frame.server_time):
            self._report_unsound(frame, message_log)
        self._placement.frame(frame, blocks, message_log)

    def _report_unsound(self, frame: events.Frame, message_log: MessageLog) -> None:
        def add(check: Check, message: str, value: object, cause: str = "") -> None:
            self._findings.add(check, message, message_log, frame=frame, value=value, cause=cause)

        if not math.isfinite(frame.server_time):
            add(
                Check.finiteValues,
                f"serverTime is {frame.server_time}",
                frame.server_time,
                "serverTime",
            )
        schema = self._config.snapshot
        try:
            body, unread = read_body(frame, schema)
        except FrameError:
            add(
                Check.frameFormat,
                "a frame ends in the middle of a block",
                f"{len(frame.data)} bytes",
            )
            return
        if unread:
            message = f"a frame has a block with the unknown key id {frame.data[-unread]}"
            add(Check.frameFormat, message, f"{unread} bytes unread", "an unknown key id")
        for key, id, row in _rows(body):
            for field, value in zip(schema[key].fields, row, strict=True):
                if not math.isfinite(value):
                    cause = f"{field.name} of {key!r}"
                    add(Check.finiteValues, f"{cause} {id} is {value}", value, cause)
                    return

    def _report_difference(self, frame: events.Frame, message_log: MessageLog) -> None:
        server_time, body, other = self._first[frame.seq]
        mine = frame.data[frame.body_at :]
        if mine != body:
            pairs = enumerate(zip(mine, body, strict=False))
            at = next((at for at, (a, b) in pairs if a != b), min(len(mine), len(body)))
            value = f"from byte {at} of the body: {mine[at : at + 8].hex() or 'nothing'}"
            value += f" against {body[at : at + 8].hex() or 'nothing'}"
            cause = "different bodies"
            self._report_unsound(frame, message_log)
        elif math.isnan(server_time):  # equal to nothing, and reported already
            return
        else:
            value = f"serverTime {frame.server_time:.0f} against {server_time:.0f}"
            cause = "different times"
        message = (
            f"{message_log.guest.name} and {other.guest.name} got different frames for one seq"
        )
        self._findings.add(
            Check.sameFrame, message, message_log, frame=frame, value=value, cause=cause
        )


def _rows(body: dict[str, Any]) -> Iterator[tuple[str, object, list[Any] | tuple[Any, ...]]]:
    """Each row of a body or a first shot, with its key and its id or position."""
    for key, rows in body.items():
        if isinstance(rows, dict | list):
            for id, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                if isinstance(row, list | tuple):
                    yield key, id, row
