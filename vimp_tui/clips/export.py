"""Makes a clip of a capture, as bytes or as a file."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from vimp_tui.capture import CaptureReader
from vimp_tui.clips import formats
from vimp_tui.clips.pictures import Clip, ClipOptions
from vimp_tui.errors import UsageError
from vimp_tui.files.write import write_bytes
from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.options import Renderer

MAX_BYTES = 100_000_000


class Format(NamedTuple):
    """A kind of file, with the finest renderer that is sure to show in it."""

    encode: Callable[[Iterable[Cells], int], Iterator[bytes]]
    renderer: Renderer


FORMATS = {
    ".gif": Format(formats.gif, "sextants"),
    ".png": Format(formats.png, "sextants"),
    ".cast": Format(formats.asciicast, "quadrants"),  # it is shown in the viewer's font
}


def make_gif(capture: Path, options: ClipOptions | None = None) -> bytes:
    """A part of a capture as a GIF. Raises `UsageError` if the capture has no such part."""
    clip = Clip(CaptureReader(capture), options or ClipOptions())
    return b"".join(encode(clip, ".gif"))


def export_clip(reader: CaptureReader, options: ClipOptions, path: Path) -> Clip:
    """Writes a clip whole, in the format that the suffix of `path` names."""
    if path.suffix.lower() not in FORMATS:
        raise UsageError(f"cannot export to {path}; end its name with one of {', '.join(FORMATS)}")
    clip = Clip(reader, options)
    write_bytes(path, b"".join(encode(clip, path.suffix.lower())))
    return clip


def encode(clip: Clip, suffix: str, max_bytes: int = MAX_BYTES) -> Iterator[bytes]:
    """The pieces of a clip's file."""
    format, size = FORMATS[suffix], 0
    for piece in format.encode(clip.pictures(format.renderer), clip.options.fps):
        size += len(piece)
        if size > max_bytes:
            raise UsageError(
                f"the clip is over the limit of {max_bytes / 1e6:g} MB; make it shorter or smaller"
            )
        yield piece
