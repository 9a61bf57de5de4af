"""Checks a trigger file for errors that its types allow, such as a name that is not declared."""

from collections.abc import Collection, Iterator

from vimp_tui.bot.triggers import format as f
from vimp_tui.errors import UsageError, unknown_name

MAX_NESTING = 32
# A longer time is valid, but is more likely to be meant in milliseconds.
DOUBTFUL_S = 1000

TYPES: dict[str, type] = {"bool": bool, "number": float, "string": str}


def check_program(program: f.Program) -> None:
    """Raises `UsageError` for the first error, with its place in the file."""
    variables = _names("vars", [each.name for each in program.vars])
    regions = _names("regions", [each.name for each in program.regions])
    triggers = _names("triggers", [each.id for each in program.triggers])
    types = {each.name: each.type for each in program.vars}
    for place, part in _walk(program, "$", 0):
        if isinstance(part, f.Var | f.SetVar | f.OnVarChanged):
            _check_declared(f"{place}.name", "variable", part.name, variables)
        if isinstance(part, f.RunTrigger | f.EnableTrigger):
            _check_declared(f"{place}.id", "trigger", part.id, triggers)
        if isinstance(part, f.InRegion | f.OnEnterRegion | f.Toward) and part.region is not None:
            _check_declared(f"{place}.region", "region", part.region, regions)
        if isinstance(part, f.Variable | f.SetVar) and not isinstance(part.value, f.Node | None):
            wanted = types[part.name]
            if not isinstance(part.value, TYPES[wanted]):
                raise UsageError(f"at `{place}.value`: {part.name} is a {wanted}; give it one")
        if isinstance(part, f.Toward):
            ways = [part.region, part.nearest, part.x]
            if sum(way is not None for way in ways) != 1 or (part.x is None) != (part.y is None):
                raise UsageError(f"at `{place}`: give one of region, nearest, or x and y")


def doubtful_numbers(program: f.Program) -> Iterator[str]:
    """A warning for each number that is valid, but was probably meant in another way."""
    for place, part in _walk(program, "$", 0):
        match part:
            case f.OnAfter() | f.OnEvery():
                yield from _doubtful_time(f"{place}.seconds", part.seconds)
            case f.Goto():
                yield from _doubtful_time(f"{place}.timeout", part.timeout)
            case f.Leave(back_in=float(seconds)):
                yield from _doubtful_time(f"{place}.backIn", seconds)
            case f.Lt() | f.Le() | f.Gt() | f.Ge():
                yield from _doubtful_chance(f"{place}.b", part.a, part.b)
                yield from _doubtful_chance(f"{place}.a", part.b, part.a)
        if isinstance(part, f.Count | f.Goto) and part.within is not None and part.within < 0:
            yield f"at `{place}.within`: nothing is within a distance of {part.within:g}"


def _doubtful_time(place: str, seconds: float) -> Iterator[str]:
    if seconds >= DOUBTFUL_S:
        yield (
            f"at `{place}`: {seconds:g} is read as seconds; "
            f"for {seconds:g} milliseconds write {seconds / 1000:g}"
        )


def _doubtful_chance(place: str, drawn: f.Expression, limit: f.Expression) -> Iterator[str]:
    """A comparison of `random` with a percentage always has the same result."""
    if not isinstance(drawn, f.Random) or not isinstance(limit, float):
        return
    if limit > (most := max(drawn.min, drawn.max)):
        share = drawn.min + (drawn.max - drawn.min) * limit / 100
        hint = f"; for a chance of {limit:g}% write {share:g}" if limit <= 100 else ""
        yield f"at `{place}`: `random` is at most {most:g}, never {limit:g}{hint}"


def _names(section: str, names: list[str]) -> Collection[str]:
    seen: dict[str, None] = {}
    for index, name in enumerate(names):
        if name in seen:
            raise UsageError(f"at `$.{section}[{index}]`: {name!r} is declared twice; rename one")
        seen[name] = None
    return seen


def _check_declared(place: str, what: str, name: str, names: Collection[str]) -> None:
    if name not in names:
        raise UsageError(f"at `{place}`: {unknown_name(what, name, names)}")


def _walk(part: object, place: str, depth: int) -> Iterator[tuple[str, f.Part]]:
    if isinstance(part, list):
        for index, each in enumerate(part):
            yield from _walk(each, f"{place}[{index}]", depth)
    elif isinstance(part, f.Part):
        if depth > MAX_NESTING:
            raise UsageError(f"at `{place}`: nested more than {MAX_NESTING} deep")
        yield place, part
        for name, key in zip(part.__struct_fields__, part.__struct_encode_fields__, strict=True):
            yield from _walk(getattr(part, name), f"{place}.{key}", depth + 1)
