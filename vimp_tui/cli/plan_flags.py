"""Makes the `swarm` command's options from the flags that a plan declares, and applies them."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, get_args, get_origin

import asyncclick as click
import msgspec
from msgspec.structs import fields, replace

from vimp_tui.cli.shared_options import Command
from vimp_tui.errors import UsageError
from vimp_tui.swarm.plan.flag_declarations import Flag
from vimp_tui.swarm.plan.format import DEFAULT_STAGE, DEFAULT_TRIAL, Impairment, Plan
from vimp_tui.util.durations import Duration


class _Key(NamedTuple):
    """A key of a plan that has a flag, and its value in one table."""

    name: str
    kind: Any
    value: Any
    flag: Flag

    @property
    def parameter(self) -> str:
        return self.flag.parameter or self.name


def plan_options(command: Command) -> Command:
    """Adds an option for each flag. One that is not given is None, so the plan's value stands."""
    for key in reversed([*_keys_in_help_order()]):
        flag = key.flag
        command = click.option(
            flag.name,
            key.parameter,
            help=_help(key),
            metavar=flag.metavar,
            default=None,
            multiple=flag.repeated is not None,
            **_click_type(key.kind),
        )(command)
    return command


def apply_flags(plan: Plan, options: Mapping[str, Any]) -> Plan:
    """The plan with those of the command's `options` that override it."""
    changes = _changes(plan, options)
    if changes.get("find_capacity", plan.find_capacity) and plan.stages[0] is DEFAULT_STAGE:
        plan = replace(plan, stages=[DEFAULT_TRIAL])
    if stage := _changes(plan.stages[0], options):
        if len(plan.stages) > 1:
            raise UsageError("-n, --for, --ramp and --churn are for one stage; edit the plan's")
        changes["stages"] = [replace(plan.stages[0], **stage)]
    impairment = plan.impair or Impairment()
    if impair := _changes(impairment, options):
        if not plan.impair and impair.keys() == {"share"}:
            raise UsageError("--impaired alone impairs nothing; add --delay, --jitter or --loss")
        changes["impair"] = replace(impairment, **impair)
    if "tokens" in changes:
        changes["dev_login"] = None
    return replace(plan, **changes)


def _keys(table: msgspec.Struct) -> Iterator[_Key]:
    for field in fields(table):
        for annotation in get_args(field.type):
            if isinstance(annotation, Flag):
                yield _Key(field.name, field.type, getattr(table, field.name), annotation)


def _keys_in_help_order() -> Iterator[_Key]:
    """The keys with their defaults. Those of a stage and of the impairment stand in their place."""
    plan = Plan()
    inner = {"stages": plan.stages[0], "impair": Impairment()}
    own = {key.name: key for key in _keys(plan)}
    for name in Plan.__struct_fields__:
        if name in inner:
            yield from _keys(inner[name])
        elif name in own:
            yield own[name]


def _help(key: _Key) -> str:
    match key.flag.show_default, key.value:
        case False, _:
            return key.flag.help
        case str(text), _:
            default = text
        case _, bool(is_on):
            default = "on" if is_on else "off"
        case _, Duration() as seconds:
            default = f"{seconds:g}s"
        case _, value:
            default = str(value)
    return f"{key.flag.help} [default: {default}]"


def _click_type(kind: Any) -> dict[str, Any]:
    """The option's settings for a key's type, looking through `Annotated`, lists and `| None`."""
    if get_origin(kind) is Literal:
        return {"type": click.Choice(get_args(kind))}
    if get_args(kind):
        return _click_type(get_args(kind)[0])
    if kind is bool:
        return {"is_flag": True}
    return {"type": int if kind is int else str}


def _changes(table: msgspec.Struct, options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key.name: _new_value(key, options[key.parameter])
        for key in _keys(table)
        if options.get(key.parameter) not in (None, ())
    }


def _new_value(key: _Key, given: Any) -> Any:
    flag = key.flag
    parse = flag.parse or (lambda value: value)
    try:
        value: Any = [parse(each) for each in given] if flag.repeated else parse(given)
        if flag.repeated == "adds":
            value = key.value | dict(value) if isinstance(key.value, dict) else [*key.value, *value]
        # Not strict, so that a key of type float needs no parser for its flag's text.
        return msgspec.convert(value, key.kind, strict=False)
    except UsageError as error:
        raise UsageError(f"{flag.name}: {error}") from None
    except msgspec.ValidationError as error:
        raise UsageError(f"{flag.name} is out of range: {str(error).lower()}") from error
