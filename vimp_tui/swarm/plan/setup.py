"""Reads all the files that a plan names, so that an error in one shows before any bot connects."""

from dataclasses import dataclass, field
from pathlib import Path

from vimp_tui.bot import load_bot
from vimp_tui.errors import UsageError
from vimp_tui.swarm.metrics.process_stats import ProcessStats
from vimp_tui.swarm.plan.format import Plan
from vimp_tui.swarm.plan.read import check_plan
from vimp_tui.swarm.plan.room_and_bot_specs import BotKind, RecordingSpec
from vimp_tui.swarm.plan.tokens_file import read_tokens
from vimp_tui.world.profile import INFERRED, Profile, read_profile


@dataclass(frozen=True)
class Setup:
    """A plan together with what its files hold. `tokens` has the one given for each bot."""

    plan: Plan = field(repr=False)  # its targets may hold passwords
    kinds: list[BotKind]
    tokens: list[str | None] = field(repr=False)
    profile: Profile | None
    recording: RecordingSpec | None
    server: ProcessStats | None
    warnings: list[str]  # about values that are valid, but were probably meant in another unit


def set_up(
    plan: Plan,
    *,
    token: str | None = None,
    profile: Profile | None = None,
    recording: RecordingSpec | None = None,
    server_pid: int | None = None,
) -> Setup:
    """`token` is for all bots, unless the plan has one for each. `profile` overrides the plan's."""
    check_plan(plan)
    warnings = plan.impair.warnings if plan.impair else []
    kinds = []
    for entry in plan.bots:
        factory = load_bot(entry.bot, entry.options)
        kinds.append(BotKind(factory.source, entry.options, entry.team or plan.team))
        warnings += factory.doubts
    tokens = [token if plan.targets else None] * plan.most_bots  # the practice room needs none
    if plan.tokens:
        tokens = [*read_tokens(Path(plan.tokens), plan.most_bots)]
    if profile is None and plan.profile:
        profile = INFERRED if plan.profile == "infer" else read_profile(Path(plan.profile))
    if server_pid is not None and plan.is_local:
        raise UsageError("--server-pid is for a server; a local match's host is measured anyway")
    server = None if server_pid is None else ProcessStats(server_pid)
    return Setup(plan, kinds, tokens, profile, recording, server, warnings)
