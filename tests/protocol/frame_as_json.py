"""Our frame reader's result in the form of a game core's `decode_frame`, to compare the two."""

import math

from vimp_tui.protocol.frames import FrameError, read_body, read_header
from vimp_tui.protocol.messages import HostPort


def decode_frame(data, schema):
    """The same answer as a core's `decode_frame`: rounded, and None for a bad frame."""
    try:
        frame = read_header(data)
        body, _ = read_body(frame, schema)
    except FrameError:
        return None
    return {
        "port": HostPort.FRAME.value,
        "seq": frame.seq,
        "serverTime": _finite(frame.server_time),
        "camera": _camera(frame),
        "player": frame.player and _player(frame.player),
        "snapshot": {
            key: [_rounded(row) for row in rows]
            if isinstance(rows, list)
            else {name: row and _rounded(row) for name, row in rows.items()}
            for key, rows in body.items()
        },
    }


def _camera(frame):
    if frame.camera is None:
        return 0
    camera = _rounded(frame.camera)
    if frame.shake is not None:
        return [*camera, frame.reset or None, frame.shake]
    return [*camera, True] if frame.reset else camera


def _player(player):
    return {
        "gameId": player.id,
        "inputSeq": player.input_seq,
        "state": [_finite(value) for value in player.state],
        "centering": player.centering,
    }


def _finite(value):
    return value if math.isfinite(value) else None


def _rounded(row):
    """To two decimals, halves away from zero, which `round` would send to the even side."""
    return [
        math.copysign(math.floor(abs(value) * 100 + 0.5), value) / 100
        if math.isfinite(value)
        else None
        for value in row
    ]
