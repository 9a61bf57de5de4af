"""Standard output and error, once their pipe or terminal has gone.

Python keeps what it could not write, fails on it again at exit, and then exits with 120.
"""

import os
from typing import TextIO


def discard(descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def flush_or_discard(stream: TextIO | None) -> None:
    if stream is None:  # as after the shell's `2>&-`
        return
    try:
        stream.flush()
    except OSError:
        discard(stream.fileno())
