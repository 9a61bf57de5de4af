"""The format of a plan: a swarm's bots, stages and thresholds.

Each key is declared here once, with its type, its range, its default and the `Flag` that
overrides it. `vimp-tui swarm --help` lists the flags in the order of the keys.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from vimp_tui.local.built_game import is_game
from vimp_tui.local.settings import parse_assignment
from vimp_tui.swarm.impairment import BadNetwork
from vimp_tui.swarm.plan.flag_declarations import (
    MAX_WEIGHT,
    Flag,
    parse_bot,
    parse_churn,
    parse_delay,
    parse_loss,
    parse_share,
)
from vimp_tui.util.durations import Duration
from vimp_tui.util.redaction import redact

MAX_BOTS = 100_000
MAX_CHURN = 60_000
NO_TIME = Duration(0)

Share = Annotated[float, Meta(ge=0, le=1, description="a share is from 0 to 1, so 5% is 0.05")]


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of a plan, in which an unknown key is an error."""


class BotEntry(_Table, frozen=True):
    """One kind of bot in a plan, and its weight among the others."""

    bot: str = "wander"
    weight: Annotated[float, Meta(gt=0, le=MAX_WEIGHT)] = 1
    team: str | None = None
    options: dict[str, Any] = {}


class Stage(_Table, frozen=True):
    """One step of a plan: it goes to `bots` over `ramp`, and keeps that many for `hold`."""

    bots: Annotated[
        int,
        Meta(ge=0, le=MAX_BOTS),
        Flag("-n", "How many bots.", metavar="N", show_default=True, parameter="count"),
    ]
    ramp: Annotated[
        Duration,
        Flag("--ramp", "Spread the joins over this time.", metavar="TIME", parse=Duration),
    ] = NO_TIME
    hold: Annotated[
        Duration,
        Flag(
            "--for",
            "How long, once all have entered.",
            metavar="TIME",
            show_default=True,
            parse=Duration,
        ),
    ] = NO_TIME
    churn: Annotated[
        float,
        Meta(ge=0, le=MAX_CHURN, description="churn is in bots a minute"),
        Flag("--churn", "Replace this many bots a minute.", metavar="N", parse=parse_churn),
    ] = 0
    abrupt: Annotated[bool, Flag("--abrupt", "Churn at any instant. This can kill a server.")] = (
        False
    )
    thresholds: Annotated[list[str], Meta(max_length=200)] = []

    @property
    def seconds(self) -> float:
        return self.ramp + self.hold


DEFAULT_STAGE = Stage(4, hold=Duration(30))
# In a capacity search, a plan's one stage gives the most bots to try, and the length of a trial.
DEFAULT_TRIAL = Stage(256, hold=Duration(10))


class Impairment(_Table, frozen=True):
    """The bad network that a plan gives to a `share` of its bots."""

    delay: Annotated[
        Duration,
        Flag(
            "--delay",
            "Impair links: add this each way, such as 80ms.",
            metavar="TIME",
            parse=parse_delay,
        ),
    ] = NO_TIME
    jitter: Annotated[
        Duration,
        Flag(
            "--jitter",
            "Impair links: vary the delay by this much.",
            metavar="TIME",
            parse=parse_delay,
        ),
    ] = NO_TIME
    loss: Annotated[
        Share,
        Flag(
            "--loss",
            "Impair links: lose this share of messages, such as 5%.",
            metavar="SHARE",
            parse=parse_loss,
        ),
    ] = 0
    share: Annotated[
        Share,
        Flag(
            "--impaired",
            "Of the bots, such as 25%.",
            metavar="SHARE",
            show_default="all",
            parse=parse_share,
        ),
    ] = 1

    @property
    def warnings(self) -> list[str]:
        """A sentence for each value that is valid, but was probably meant in another unit."""
        warnings = [
            f'{key} = {value:g} is read as seconds; for milliseconds write "{value:g}ms"'
            for key, value in (("delay", self.delay), ("jitter", self.jitter))
            if value.written_without_unit and value >= 1
        ]
        if self.loss == 1:
            warnings.append("a loss of 1 is every message; 1% is 0.01")
        return warnings


class Plan(_Table, frozen=True):
    """All that a swarm is to do, from a TOML file, from flags, or from both."""

    version: Literal[1] = 1
    target: str | list[str] = []
    stages: Annotated[list[Stage], Meta(min_length=1, max_length=1000)] = field(
        default_factory=lambda: [DEFAULT_STAGE]
    )
    find_capacity: Annotated[
        bool,
        Flag(
            "--find-capacity",
            "Raise the load until something gives way, up to -n (256), in trials of --for (10s).",
        ),
    ] = False
    bots: Annotated[
        list[BotEntry],
        Meta(min_length=1, max_length=100),
        Flag(
            "--bot",
            "The bot to run; repeat for a mix, with weights like hunter=3.",
            metavar="NAME_OR_FILE",
            show_default=BotEntry().bot,
            parse=parse_bot,
            repeated="replaces",
        ),
    ] = field(default_factory=lambda: [BotEntry()])
    seed: Annotated[
        int,
        Meta(ge=-(2**63), le=2**63 - 1),
        Flag("--seed", "Seeds the bots, and a local match.", show_default=True),
    ] = 0
    fast: Annotated[bool, Flag("--fast", "Run a local match as fast as the CPU allows.")] = False
    map: Annotated[str | None, Flag("--map", "The first map of a local match.", metavar="NAME")] = (
        None
    )
    settings: Annotated[
        dict[str, Any],
        Flag(
            "--set",
            "A setting of its room, like roundTime=30s; repeatable.",
            metavar="NAME=VALUE",
            parse=parse_assignment,
            repeated="adds",
        ),
    ] = {}
    name: Annotated[
        str, Flag("--name", "The bots' name, before their number.", show_default=True)
    ] = "Bot"
    team: Annotated[str | None, Flag("--team", "The team to join.")] = None
    rooms: Annotated[
        list[str] | str,
        Flag(
            "--room",
            "A room to join, or `all`; repeatable.",
            metavar="ID",
            show_default="the emptiest",
            repeated="replaces",
        ),
    ] = []
    thresholds: Annotated[
        list[str],
        Meta(max_length=200),
        Flag(
            "--threshold",
            "Such as 'input_ack_ms.p95<100'; repeatable.",
            metavar="EXPR",
            repeated="adds",
        ),
    ] = []
    default_thresholds: Annotated[
        bool,
        Flag("--default-thresholds/--no-default-thresholds", "Also hold these.", show_default=True),
    ] = True
    checks: Annotated[
        list[str],
        Meta(max_length=100),
        Flag(
            "--check",
            "A Python file of your own checks; repeatable.",
            metavar="FILE",
            repeated="adds",
        ),
    ] = []
    known_faults: Annotated[
        list[str],
        Flag(
            "--known-fault",
            "A check or a finding's id to report, not fail; repeatable.",
            metavar="NAME",
            repeated="adds",
        ),
    ] = []
    strict_checks: Annotated[
        list[str],
        Flag(
            "--strict-check",
            "Fail on this check's harmless findings too; repeatable.",
            metavar="CHECK",
            repeated="adds",
        ),
    ] = []
    room_size: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Flag("--room-size", "Fail if a room admits more.", metavar="N"),
    ] = None
    sources: Annotated[
        list[str],
        Flag("--source", "Connect from here; repeatable.", metavar="IP", repeated="replaces"),
    ] = []
    connections_per_minute: Annotated[
        int,
        Meta(ge=0, le=1_000_000),
        Flag(
            "--connections-per-minute",
            "To a dedicated server, from each source; 0 for no pacing.",
            metavar="N",
            show_default=True,
        ),
    ] = 30
    reconnect: Annotated[
        bool, Flag("--reconnect/--no-reconnect", "Bring back bots that drop or fail to join.")
    ] = False
    impair: Impairment | None = None
    cores: Annotated[
        Literal["shared", "each"],
        Flag("--cores", "One game core a room, or one a bot.", show_default=True),
    ] = "shared"
    tokens: Annotated[
        str | None, Flag("--tokens", "A token for each bot, one a line.", metavar="FILE")
    ] = None
    # Other commands have the flags for these keys too, so cli/shared_options.py declares them.
    dev_login: str | None = None
    ca: str | None = None
    insecure: bool = False
    profile: str | None = None

    def __repr__(self) -> str:
        return redact(super().__repr__())  # an address may hold a password or a token

    @property
    def bad_network(self) -> BadNetwork | None:
        """None if no bot is impaired."""
        if not (impair := self.impair) or not impair.share:
            return None
        return BadNetwork(impair.delay * 1000, impair.jitter * 1000, impair.loss, impair.share)

    @property
    def most_bots(self) -> int:
        return max(stage.bots for stage in self.stages)

    @property
    def targets(self) -> list[str]:
        return [self.target] if isinstance(self.target, str) else self.target

    @property
    def is_local(self) -> bool:
        """Whether its rooms are local matches: of a game's folder, or of the practice game."""
        if self.targets:
            return any(map(is_game, self.targets))
        return bool(self.fast or self.map or self.settings)

    @property
    def room_ids(self) -> list[str]:
        ids = [self.rooms] if isinstance(self.rooms, str) else self.rooms
        return [id.strip().lower() for id in ids]
