"""A plan with all its files read, so that each mistake in them shows before anything connects."""

from dataclasses import dataclass, field
from pathlib import Path

from vimp_tui.bot import load_bot
from vimp_tui.swarm.metrics.process_stats import ProcessStats
from vimp_tui.swarm.plan.format import Plan, check_plan, read_tokens
from vimp_tui.swarm.workers.shard import BotKind, RecordingSpec
from vimp_tui.world.profile import INFERRED, Profile, read_profile


@dataclass
class Setup:
    """What a run needs before it starts. `tokens` has the one that was given for each bot."""

    plan: Plan = field(repr=False)  # its targets may hold passwords
    kinds: list[BotKind]
    tokens: list[str | None] = field(repr=False)
    profile: Profile | None
    recording: RecordingSpec | None
    server: ProcessStats | None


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
    kinds = [
        BotKind(load_bot(mix.bot, mix.options).source, mix.options, mix.team or plan.team)
        for mix in plan.bots
    ]
    tokens = [token if plan.targets else None] * plan.most_bots  # the practice room needs none
    if plan.tokens:
        tokens = [*read_tokens(Path(plan.tokens), plan.most_bots)]
    if profile is None and plan.profile:
        profile = INFERRED if plan.profile == "infer" else read_profile(Path(plan.profile))
    server = None if server_pid is None else ProcessStats(server_pid)
    return Setup(plan, kinds, tokens, profile, recording, server)
