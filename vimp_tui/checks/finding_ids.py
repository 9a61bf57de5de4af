"""The ids of findings, such as `finiteValues-0a1b2c3d`, which are the same for the same cause."""

import hashlib
import re
from collections.abc import Collection

from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.text import file_name

_ID = re.compile(r"[\w-]+-[0-9a-f]{8}")


def finding_id(prefix: str, *cause: object) -> str:
    digest = hashlib.sha256(repr(cause).encode(errors="replace")).hexdigest()
    return f"{file_name(prefix)}-{digest[:8]}"


def check_known_faults(names: Collection[str], checks: Collection[str]) -> None:
    """Raises `UsageError` for what is neither a check's name nor has the form of an id."""
    for name in names:
        if name not in checks and not _ID.fullmatch(name):
            problem = unknown_name("check", name, checks)
            raise UsageError(f"{problem}, or give a finding's id, such as crash-0a1b2c3d")
