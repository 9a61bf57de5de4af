"""The outcome of a check, a threshold or an invariant, as every report spells it."""

from typing import Literal

Status = Literal["pass", "fail", "skip"]
