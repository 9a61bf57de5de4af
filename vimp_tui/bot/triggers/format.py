"""The types of a trigger file, version 1. docs/triggers.schema.json is made from them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Value = bool | float | str | None
Group = Literal["enemies", "allies", "others", "pickups", "bodies", "hazards"]
Column = Literal[
    "x", "y", "angle", "gun", "vx", "vy", "radius", "team", "level", "value", "distance"
]
Seconds = Annotated[float, Meta(gt=0, le=1e9)]


def _tag(name: str) -> str:
    """`PanelChanged` is `panelChanged`. Where two roles share a word, `On` marks the event."""
    name = name.removeprefix("On")
    return name[0].lower() + name[1:]


class Part(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, rename="camel"):
    """The base of every object in a trigger file."""


class Node(Part, frozen=True, tag_field="k", tag=_tag):
    """The base of expressions, events and actions, whose kind is named by the key `k`."""


# Expressions. One that has no value, such as the own position while dead, is null.


class Var(Node, frozen=True):
    name: str


class Panel(Node, frozen=True):
    name: str


class Stat(Node, frozen=True):
    column: str


class Time(Node, frozen=True): ...


class Alive(Node, frozen=True): ...


class Me(Node, frozen=True):
    field: Column


class Nearest(Node, frozen=True):
    of: Group
    field: Column = "distance"


class Count(Node, frozen=True):
    of: Group
    within: float | None = None


class Sees(Node, frozen=True):
    of: Group


class InRegion(Node, frozen=True):
    region: str


class Event(Node, frozen=True):
    field: str = "value"


class Random(Node, frozen=True):
    min: float = 0
    max: float = 1


class Not(Node, frozen=True):
    a: "Expression"


class Pair(Node, frozen=True):
    a: "Expression"
    b: "Expression"


class Eq(Pair, frozen=True): ...


class Ne(Pair, frozen=True): ...


class Lt(Pair, frozen=True): ...


class Le(Pair, frozen=True): ...


class Gt(Pair, frozen=True): ...


class Ge(Pair, frozen=True): ...


class And(Pair, frozen=True): ...


class Or(Pair, frozen=True): ...


class Add(Pair, frozen=True): ...


class Sub(Pair, frozen=True): ...


class Mul(Pair, frozen=True): ...


class Div(Pair, frozen=True): ...


Expression = (
    Value
    | (Var | Panel | Stat | Time | Alive | Me | Nearest | Count | Sees | InRegion | Event | Random)
    | (Not | Eq | Ne | Lt | Le | Gt | Ge | And | Or | Add | Sub | Mul | Div)
)

# Events. A field that is left out matches anything.


class Tick(Node, frozen=True): ...


class After(Node, frozen=True):
    seconds: Annotated[float, Meta(ge=0)] = 0


class Every(Node, frozen=True):
    seconds: Seconds


class EnterRegion(Node, frozen=True):
    region: str
    who: Literal["me"] | Group = "me"


class LeaveRegion(EnterRegion, frozen=True): ...


class Spawn(Node, frozen=True): ...


class Death(Node, frozen=True): ...


class EntityAppeared(Node, frozen=True):
    key: str


class EntityGone(EntityAppeared, frozen=True): ...


class EventRow(EntityAppeared, frozen=True): ...


class PanelChanged(Node, frozen=True):
    name: str | None = None


class Chat(Node, frozen=True):
    contains: str | None = None
    code: str | None = None


class OnVote(Node, frozen=True):
    name: str | None = None


class RoundStart(Node, frozen=True): ...


class RoundEnd(Node, frozen=True): ...


class MapLoaded(Node, frozen=True): ...


class GotoEnded(Node, frozen=True): ...


class VarChanged(Node, frozen=True):
    name: str


class Custom(Node, frozen=True):
    name: str


When = (
    (Tick | After | Every | EnterRegion | LeaveRegion | Spawn | Death | PanelChanged | Chat)
    | (EntityAppeared | EntityGone | EventRow | OnVote | RoundStart | RoundEnd | MapLoaded)
    | (GotoEnded | VarChanged | Custom)
)

# Actions


class Tap(Node, frozen=True):
    action: str


class Press(Tap, frozen=True): ...


class Release(Tap, frozen=True): ...


class ReleaseAll(Node, frozen=True): ...


class Toward(Node, frozen=True):
    """An action with a place: a region's centre, the nearest of a group, or a point."""

    region: str | None = None
    nearest: Group | None = None
    x: Expression = None
    y: Expression = None


class Aim(Toward, frozen=True):
    pressed: bool = True
    double: bool = False


class SteerTo(Toward, frozen=True): ...


class AimAt(Toward, frozen=True):
    fire: bool = False


class Goto(Toward, frozen=True):
    within: float | None = None
    level: int | None = None
    timeout: Seconds = 30


class Stop(Node, frozen=True): ...


class Say(Node, frozen=True):
    text: Expression


class Vote(Node, frozen=True):
    name: str
    option: Expression


class OpenVote(Node, frozen=True):
    name: str


class Join(Node, frozen=True):
    team: str


class Leave(Node, frozen=True):
    back_in: Annotated[float, Meta(ge=0)] | None = None
    abrupt: bool = False


class SetVar(Node, frozen=True):
    name: str
    value: Expression


class RaiseEvent(Node, frozen=True):
    name: str
    value: Expression = None
    text: Expression = ""


class RunTrigger(Node, frozen=True):
    id: str
    check_conditions: bool = True


class EnableTrigger(Node, frozen=True):
    id: str
    enabled: bool = True


class Assert(Node, frozen=True):
    that: Expression
    text: Expression = "an assertion failed"
    value: Expression = None


Action = (Tap | Press | Release | ReleaseAll | Aim | SteerTo | AimAt | Goto | Stop | Say | Vote) | (
    OpenVote | Join | Leave | SetVar | RaiseEvent | RunTrigger | EnableTrigger | Assert
)

# The file


class Variable(Part, frozen=True):
    name: str
    type: Literal["bool", "number", "string"]
    value: Value = None


class Region(Part, frozen=True):
    name: str
    x: float
    y: float
    w: Annotated[float, Meta(gt=0)]
    h: Annotated[float, Meta(gt=0)]

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x < self.x + self.w and self.y <= y < self.y + self.h


class Trigger(Part, frozen=True):
    id: str
    events: list[When] = []
    conditions: list[Expression] = []
    actions: list[Action] = []
    enabled: bool = True
    once: bool = False
    comment: str = ""


class Program(Part, frozen=True):
    version: Literal[1]
    triggers: Annotated[list[Trigger], Meta(max_length=1000)]
    vars: list[Variable] = []
    regions: list[Region] = []
    comment: str = ""
    schema: str = field(default="", name="$schema")
