"""Reads a plan's TOML file, and checks what the types of its keys cannot."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from vimp_tui.bot import load_bot
from vimp_tui.checks import CHECK_NAMES, check_known_faults, load_checks
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.files.read import read_toml
from vimp_tui.local.built_game import is_game
from vimp_tui.swarm.metrics.thresholds import parse_threshold
from vimp_tui.swarm.plan.format import Plan
from vimp_tui.util.durations import decode_duration

MAX_DELAY_S = 10
MIN_TRIAL_S = 2


class PlanError(UsageError):
    """An error in a plan. `place` is the path of its key, such as `$.bots[0]`."""

    def __init__(self, message: str, place: str) -> None:
        super().__init__(message)
        self.place = place


class _PlanVersion(Struct):
    """The version of a plan, which can be read whatever its other keys are."""

    version: Literal[1] | None = None


def read_plan(path: Path) -> Plan:
    """The plan, checked. The files that it names are relative to its own folder."""
    # This comes first, since a later version's keys would be unknown.
    if read_toml(path, _PlanVersion).version is None:
        raise UsageError(f"{path} has no version; begin the plan with `version = 1`")
    plan = _with_paths_from(path.parent, read_toml(path, Plan, decode_duration))
    try:
        check_plan(plan)
    except PlanError as error:
        raise UsageError(f"{path}: at `{error.place}`: {error}") from None
    return plan


def check_plan(plan: Plan) -> None:
    """Raises `PlanError` for the first value that cannot be used."""
    for index, text in enumerate(plan.thresholds):
        with _errors_at(f"$.thresholds[{index}]"):
            parse_threshold(text)
    for number, stage in enumerate(plan.stages):
        for index, text in enumerate(stage.thresholds):
            with _errors_at(f"$.stages[{number}].thresholds[{index}]"):
                parse_threshold(text)
    if plan.find_capacity:
        _check_trial(plan)
    for index, entry in enumerate(plan.bots):
        with _errors_at(f"$.bots[{index}]"):
            load_bot(entry.bot, entry.options)
    with _errors_at("$.checks"):
        checks = [*CHECK_NAMES, *(check.name for check in load_checks(plan.checks))]
    for index, name in enumerate(plan.known_faults):
        with _errors_at(f"$.known_faults[{index}]"):
            check_known_faults([name], checks)
    for index, name in enumerate(plan.strict_checks):
        if name not in checks:
            raise PlanError(unknown_name("check", name, checks), f"$.strict_checks[{index}]")
    if plan.impair:
        for key, seconds in ("delay", plan.impair.delay), ("jitter", plan.impair.jitter):
            if seconds > MAX_DELAY_S:
                problem = f"a {key} of {seconds:g}s is over the limit of {MAX_DELAY_S}s"
                raise PlanError(f"{problem}; write it like 80ms", f"$.impair.{key}")
    if not plan.most_bots or not any(stage.seconds for stage in plan.stages):
        problem = "the swarm would do nothing; it needs some bots and some time to hold"
        raise PlanError(problem, "$.stages")


def _check_trial(plan: Plan) -> None:
    trial, *others = plan.stages
    if others or trial.thresholds:
        problem = "a capacity search makes its own stages; give one at most, with no thresholds"
        raise PlanError(problem, "$.stages")
    if trial.hold < MIN_TRIAL_S:
        problem = f"a trial of a capacity search must hold for {MIN_TRIAL_S}s or more"
        raise PlanError(problem, "$.stages[0].hold")


@contextmanager
def _errors_at(place: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise PlanError(str(error), place) from None


def _with_paths_from(folder: Path, plan: Plan) -> Plan:
    def resolve(name: str | None) -> str | None:
        # Unlike `Path.expanduser`, this leaves the `~` of an unknown user as it is.
        return name and str(folder / os.path.expanduser(name))  # noqa: PTH111

    # The name of a shipped bot has no suffix.
    bots = [replace(each, bot=resolve(each.bot)) if "." in each.bot else each for each in plan.bots]
    profile = plan.profile if plan.profile == "infer" else resolve(plan.profile)
    checks = [resolve(each) or each for each in plan.checks]
    games = {each: path for each in plan.targets if (path := resolve(each)) and is_game(path)}
    return replace(
        plan,
        target=[games.get(each, each) for each in plan.targets] if games else plan.target,
        bots=bots,
        checks=checks,
        tokens=resolve(plan.tokens),
        ca=resolve(plan.ca),
        profile=profile,
    )
