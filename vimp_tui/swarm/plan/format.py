"""A plan: a swarm's bots, stages and thresholds, from a TOML file or from flags."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from vimp_tui.bot import load_bot
from vimp_tui.checks import CHECK_NAMES
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.files.read import read_text, read_toml
from vimp_tui.files.syntax_errors import name_character
from vimp_tui.swarm.metrics.thresholds import parse_threshold
from vimp_tui.util.durations import has_no_unit, parse_duration
from vimp_tui.util.redaction import redact

MAX_BOTS = 100_000
MAX_CHURN = 60_000
MAX_TOKENS_BYTES = 128 << 20
DEFAULT_BOTS = 4
DEFAULT_SECONDS = 30

Duration = str | float
Share = Annotated[float, Meta(ge=0, le=1, description="a share is from 0 to 1, so 5% is 0.05")]
Churn = Annotated[float, Meta(ge=0, le=MAX_CHURN, description="churn is in bots a minute")]


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class BotEntry(_Table, frozen=True):
    bot: str = "wander"
    weight: Annotated[float, Meta(gt=0, le=1e6)] = 1
    team: str | None = None
    options: dict[str, Any] = {}


class Stage(_Table, frozen=True):
    """Goes to `bots` over `ramp`, then holds, replacing `churn` of them a minute."""

    bots: Annotated[int, Meta(ge=0, le=MAX_BOTS)]
    ramp: Duration = 0
    hold: Duration = 0
    churn: Churn = 0
    abrupt: bool = False

    @property
    def seconds(self) -> float:
        return parse_duration(self.ramp) + parse_duration(self.hold)


class Impairment(_Table, frozen=True):
    share: Share = 1
    delay: Duration = 0
    jitter: Duration = 0
    loss: Share = 0

    @property
    def doubts(self) -> list[str]:
        """The values that are valid in a plan, but were probably meant in another unit."""
        doubts = [
            f'{key} = {number:g} is read as seconds; for milliseconds write "{number:g}ms"'
            for key, value in (("delay", self.delay), ("jitter", self.jitter))
            if has_no_unit(value) and (number := parse_duration(value)) >= 1
        ]
        if self.loss == 1:
            doubts.append("a loss of 1 is every message; 1% is 0.01")
        return doubts


class Plan(_Table, frozen=True):
    version: Literal[1] = 1
    target: str | list[str] = []
    rooms: list[str] | str = []
    name: str = "Bot"
    team: str | None = None
    seed: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] = 0
    bots: Annotated[list[BotEntry], Meta(min_length=1, max_length=100)] = field(
        default_factory=lambda: [BotEntry()]
    )
    stages: Annotated[list[Stage], Meta(min_length=1, max_length=1000)] = field(
        default_factory=lambda: [Stage(DEFAULT_BOTS, hold=DEFAULT_SECONDS)]
    )
    thresholds: Annotated[list[str], Meta(max_length=200)] = []
    default_thresholds: bool = True
    known_faults: list[str] = []
    strict_checks: list[str] = []
    room_size: Annotated[int, Meta(ge=1)] | None = None
    tokens: str | None = None
    dev_login: str | None = None
    ca: str | None = None
    insecure: bool = False
    sources: list[str] = []
    connections_per_minute: Annotated[int, Meta(ge=0, le=1_000_000)] = 30
    reconnect: bool = False
    impair: Impairment | None = None
    cores: Literal["shared", "each"] = "shared"
    profile: str | None = None

    @property
    def most_bots(self) -> int:
        return max(stage.bots for stage in self.stages)

    def __repr__(self) -> str:
        return redact(super().__repr__())  # an address may hold a password or a token

    @property
    def targets(self) -> list[str]:
        return [self.target] if isinstance(self.target, str) else self.target

    @property
    def room_ids(self) -> list[str]:
        ids = [self.rooms] if isinstance(self.rooms, str) else self.rooms
        return [id.strip().lower() for id in ids]


class _Versioned(Struct):
    version: Literal[1] | None = None


def read_plan(path: Path) -> Plan:
    """The plan, checked, with the files that it names found beside it."""
    # First, since a later version's keys would be unknown; and an empty file must not pass.
    if read_toml(path, _Versioned).version is None:
        raise UsageError(f"{path} has no version; begin the plan with `version = 1`")
    plan = read_toml(path, Plan)

    def beside(name: str | None) -> str | None:
        # Unlike `Path.expanduser`, this leaves the `~` of an unknown user as it is.
        return name and str(path.parent / os.path.expanduser(name))  # noqa: PTH111

    bots = [
        replace(mix, bot=beside(mix.bot)) if "." in mix.bot else mix  # a shipped one has no suffix
        for mix in plan.bots
    ]
    profile = plan.profile if plan.profile == "infer" else beside(plan.profile)
    plan = replace(plan, bots=bots, tokens=beside(plan.tokens), ca=beside(plan.ca), profile=profile)
    try:
        check_plan(plan)
    except UsageError as error:
        raise UsageError(f"{path}: at `{error.cause}`: {error}") from None
    return plan


def check_plan(plan: Plan) -> None:
    """Raises a `UsageError` whose `cause` is the place of the mistake."""
    place = "$"
    try:
        for index, text in enumerate(plan.thresholds):
            place = f"$.thresholds[{index}]"
            parse_threshold(text)
        for index, mix in enumerate(plan.bots):
            place = f"$.bots[{index}]"
            load_bot(mix.bot, mix.options)
        for key in "known_faults", "strict_checks":
            for index, name in enumerate(getattr(plan, key)):
                place = f"$.{key}[{index}]"
                if name not in CHECK_NAMES:
                    raise UsageError(unknown_name("check", name, CHECK_NAMES))
        for index, stage in enumerate(plan.stages):
            for key in "ramp", "hold":
                place = f"$.stages[{index}].{key}"
                parse_duration(getattr(stage, key))
        for key in ("delay", "jitter") if plan.impair else ():
            place = f"$.impair.{key}"
            if parse_duration(value := getattr(plan.impair, key)) > 10:
                raise UsageError(f"a {key} of {value} is over the limit of 10s; write it like 80ms")
        place = "$.stages"
        if not plan.most_bots or not any(stage.seconds for stage in plan.stages):
            raise UsageError("the swarm would do nothing; it needs some bots and some time to hold")
    except UsageError as error:
        raise UsageError(str(error), place) from None


def read_tokens(path: Path, needed: int) -> list[str]:
    """One token a line. Blank lines and those that begin with `#` are passed over."""
    tokens = []
    for number, line in enumerate(read_text(path, MAX_TOKENS_BYTES).split("\n"), 1):
        token = line.strip().strip("\"'")
        if not token or token.startswith("#"):
            continue
        if not re.fullmatch(r"[\w-]+\.[\w-]+\.[\w-]*", token, re.ASCII):
            raise UsageError(f"{path}: line {number} is not a token (a JWT); {_token_fix(token)}")
        tokens.append(token)
    if len(tokens) < needed:
        raise UsageError(f"{path} has {len(tokens)} tokens for {needed} bots; add one for each")
    return tokens


def _token_fix(line: str) -> str:
    """Never quotes the line, which may hold a token."""
    if line.startswith("```"):
        return "remove this Markdown code fence"
    odd = next((each for each in line if not (each.isascii() or each.isalnum())), None)
    return name_character(odd) if odd else "write one token a line, with nothing beside it"
