"""Exports a capture as scenario files, within a budget of time."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from vimp_tui.capture.reader import CaptureReader
from vimp_tui.files.write import is_stream
from vimp_tui.scenario.export.builder import ScenarioBuilder
from vimp_tui.scenario.export.split_capture import CaptureSplitter
from vimp_tui.scenario.format import SUFFIX, refuse_if_edited, write_scenario

log = logging.getLogger(__name__)

# A short budget costs accuracy. Only a capture that takes longer than this to read loses its end.
READING_S = 10
LEAST_FIT_SHARE = 0.25  # of the budget, however long reading took
PROGRESS_EVERY_S = 3


@dataclass(frozen=True)
class ExportedScenario:
    """A scenario file that has been written."""

    path: Path
    summary: str
    meta: dict[str, Any]


class ExportProgress:
    """A reporter of the export's progress, which gives `notify` a line every few seconds.

    `check` is called far more often, and may raise to stop the export.
    """

    def __init__(
        self, notify: Callable[[str], object] = log.info, check: Callable[[], None] = lambda: None
    ) -> None:
        self._notify, self._check = notify, check
        self._due = time.monotonic() + PROGRESS_EVERY_S

    def report(self, step: str, share: float) -> None:
        self._check()
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + PROGRESS_EVERY_S
            self._notify(f"{step}, {share:.0%}")


class CaptureExport:
    """The export of one capture. Reading and fitting share `budget` seconds of CPU time."""

    def __init__(
        self,
        reader: CaptureReader,
        seed: int | None = None,
        budget: float = math.inf,
        progress: ExportProgress | None = None,
    ) -> None:
        self._capture, self._seed = reader.path, seed
        self._progress = progress or ExportProgress()
        began = time.thread_time()
        splitter = CaptureSplitter(reader, began + max(budget, READING_S), self._step("reading"))
        self._segments, self._cut_at = splitter.segments, splitter.cut_at
        self._deadline = max(began + budget, time.thread_time() + budget * LEAST_FIT_SHARE)
        self._count = len(self._segments)

    def paths(self, first: Path) -> list[Path]:
        """One for each segment. The second is NAME.2.scenario.json, and so on."""
        suffix = SUFFIX if first.name.endswith(SUFFIX) else first.suffix
        stem = first.name.removesuffix(suffix)
        return [
            first if part == 1 or is_stream(first) else first.with_name(f"{stem}.{part}{suffix}")
            for part in range(1, self._count + 1)
        ]

    def builders(self) -> Iterator[ScenarioBuilder]:
        """Each segment, fitted. Each is given once, so that its memory can be freed."""
        while left := len(self._segments):
            part = self._count - left + 1
            builder = ScenarioBuilder(self._segments.pop(0), self._seed, part)
            if self._cut_at is not None and left == 1:
                builder.notes.append(f"only the capture's first {self._cut_at:.0f} s were read")
            now, step = time.thread_time(), f"fitting part {part} of {self._count}"
            builder.fit(now + (self._deadline - now) / left, self._step(step))
            yield builder

    def save(self, builder: ScenarioBuilder, path: Path) -> ExportedScenario:
        meta = {"capture": self._capture.name, "part": builder.part} | builder.meta()
        scenario = builder.scenario()
        write_scenario(path, scenario | {"meta": meta})
        return ExportedScenario(path, builder.summary(scenario), meta)

    def _step(self, name: str) -> Callable[[float], None]:
        return partial(self._progress.report, f"exporting {self._capture.name}: {name}")


def export_beside(
    capture: Path,
    seed: int | None = None,
    budget: float = 5,
    progress: ExportProgress | None = None,
) -> Iterator[ExportedScenario]:
    """Writes a capture's scenarios beside it, in about `budget` seconds. Blocks."""
    export = CaptureExport(CaptureReader(capture), seed, budget, progress)
    paths = export.paths(capture.with_suffix(SUFFIX))
    for path, builder in zip(paths, export.builders(), strict=True):
        refuse_if_edited(path)
        yield export.save(builder, path)
