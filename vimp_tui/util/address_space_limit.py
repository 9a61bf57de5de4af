"""The limit on our address space, which `ulimit -v` sets, and the error for running out."""

import contextlib
import ctypes
import os
import sys

from vimp_tui.errors import UsageError

_M_ARENA_MAX = -8  # from glibc's malloc.h
_SYMPTOMS = "MemoryError", "can't start new thread", "failed to map segment", "Cannot allocate"


def address_space_limit() -> int | None:
    """In bytes, or None if there is none."""
    if sys.platform == "win32":
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return None if limit == resource.RLIM_INFINITY else limit


def save_address_space() -> None:
    """Under a limit, keeps glibc and numpy from reserving tens of MiB for each thread.

    Call it before numpy is imported. The processes that we start inherit the settings.
    """
    if address_space_limit():
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        os.environ.setdefault("MALLOC_ARENA_MAX", "1")
        with contextlib.suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


class OutOfMemory(UsageError):
    """This machine, or a limit set on it, has refused us memory."""

    cause = "memory"

    def __init__(self) -> None:
        if limit := address_space_limit():
            super().__init__(
                f"out of memory: `ulimit -v` limits this process to {limit >> 20} MiB of address "
                "space; raise the limit, or run fewer bots in each process"
            )
        else:
            super().__init__("this machine is out of memory; run fewer bots on it")


def is_out_of_memory(error: BaseException) -> bool:
    """Under a limit, a thread that cannot start and a library that cannot load mean the same."""
    if isinstance(error, MemoryError):
        return True
    return address_space_limit() is not None and any(each in str(error) for each in _SYMPTOMS)
