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
    """The `k` of a class in a file: `SetVar` is `setVar`, and the event `OnDeath` is `death`."""
    name = name.removeprefix("On")
    return name[0].lower() + name[1:]


class Part(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, rename="camel"):
    """The base of every object in a trigger file."""


class Node(Part, frozen=True, tag_field="k", tag=_tag):
    """The base of expressions, events and actions, whose kind is named by the key `k`."""


# Expressions. One that has no value, such as the own position while dead, is null.


class Var(Node, frozen=True):
    """The value of a declared variable."""

    name: str


class PanelCell(Node, frozen=True, tag="panel"):
    """The value of a cell of the panel."""

    name: str


class StatCell(Node, frozen=True, tag="stat"):
    """A number in the bot's own row of the stat table."""

    column: str


class ElapsedTime(Node, frozen=True, tag="time"):
    """The seconds since the first tick."""


class Alive(Node, frozen=True):
    """A test of whether the bot's own actor lives."""


class Me(Node, frozen=True):
    """A field of the bot's own actor."""

    field: Column


class Nearest(Node, frozen=True):
    """A field of the nearest entity of a group."""

    of: Group
    field: Column = "distance"


class Count(Node, frozen=True):
    """The number of entities in a group, or of those that are at most `within` away."""

    of: Group
    within: float | None = None


class Sees(Node, frozen=True):
    """A test of whether the nearest entity of a group is in sight."""

    of: Group


class InRegion(Node, frozen=True):
    """A test of whether the bot's own actor is in a region."""

    region: str


class EventField(Node, frozen=True, tag="event"):
    """A field of the event that ran the trigger."""

    field: str = "value"


class Random(Node, frozen=True):
    """A random number between `min` and `max`, from the bot's seeded generator."""

    min: float = 0
    max: float = 1


class Not(Node, frozen=True):
    """A test of whether `a` is false."""

    a: "Expression"


class BinaryOperation(Node, frozen=True):
    """The base of the expressions that have two operands."""

    a: "Expression"
    b: "Expression"


class Eq(BinaryOperation, frozen=True):
    """A test of whether `a` equals `b`."""


class Ne(BinaryOperation, frozen=True):
    """A test of whether `a` differs from `b`."""


class Lt(BinaryOperation, frozen=True):
    """A test of whether `a` is less than `b`."""


class Le(BinaryOperation, frozen=True):
    """A test of whether `a` is at most `b`."""


class Gt(BinaryOperation, frozen=True):
    """A test of whether `a` is greater than `b`."""


class Ge(BinaryOperation, frozen=True):
    """A test of whether `a` is at least `b`."""


class And(BinaryOperation, frozen=True):
    """A test of whether both `a` and `b` are true."""


class Or(BinaryOperation, frozen=True):
    """A test of whether `a` or `b` is true."""


class Add(BinaryOperation, frozen=True):
    """The sum of two numbers, or two texts joined."""


class Sub(BinaryOperation, frozen=True):
    """The difference of `a` minus `b`."""


class Mul(BinaryOperation, frozen=True):
    """The product of `a` and `b`."""


class Div(BinaryOperation, frozen=True):
    """The quotient of `a` by `b`, or null if `b` is 0."""


Expression = (
    Value
    | (Var | PanelCell | StatCell | ElapsedTime | Alive | Me | Nearest | Count | Sees | InRegion)
    | (EventField | Random | Not | Eq | Ne | Lt | Le | Gt | Ge | And | Or | Add | Sub | Mul | Div)
)

# Events. A field that is left out matches anything.


class OnTick(Node, frozen=True):
    """The event of each tick."""


class OnAfter(Node, frozen=True):
    """An event that comes once, so many seconds after the first tick."""

    seconds: Annotated[float, Meta(ge=0)] = 0


class OnEvery(Node, frozen=True):
    """An event that comes again every so many seconds."""

    seconds: Seconds


class OnEnterRegion(Node, frozen=True):
    """The event of an entity entering a region."""

    region: str
    who: Literal["me"] | Group = "me"


class OnLeaveRegion(OnEnterRegion, frozen=True):
    """The event of an entity leaving a region."""


class OnSpawn(Node, frozen=True):
    """The event of the bot getting a living actor."""


class OnDeath(Node, frozen=True):
    """The event of the bot's actor dying."""


class OnEntityAppeared(Node, frozen=True):
    """The event of a new entity under a snapshot key."""

    key: str


class OnEntityGone(OnEntityAppeared, frozen=True):
    """The event of an entity vanishing from a snapshot key."""


class OnEventRow(OnEntityAppeared, frozen=True):
    """The event of a row under a snapshot key that holds events, such as shots."""


class OnPanelChanged(Node, frozen=True):
    """The event of a panel cell changing."""

    name: str | None = None


class OnChat(Node, frozen=True):
    """The event of a line in the chat."""

    contains: str | None = None
    code: str | None = None


class OnVote(Node, frozen=True):
    """The event of a vote being offered."""

    name: str | None = None


class OnRoundStart(Node, frozen=True):
    """The event of a round beginning."""


class OnRoundEnd(Node, frozen=True):
    """The event of a round ending."""


class OnMapLoaded(Node, frozen=True):
    """The event of a map being loaded."""


class OnGotoEnded(Node, frozen=True):
    """The event of a `goto` ending. Its `value` says why."""


class OnVarChanged(Node, frozen=True):
    """The event of `setVar` changing a variable."""

    name: str


class OnCustom(Node, frozen=True):
    """An event that `raiseEvent` has raised."""

    name: str


TriggerEvent = (
    (OnTick | OnAfter | OnEvery | OnEnterRegion | OnLeaveRegion | OnSpawn | OnDeath)
    | (OnPanelChanged | OnChat | OnEntityAppeared | OnEntityGone | OnEventRow | OnVote)
    | (OnRoundStart | OnRoundEnd | OnMapLoaded | OnGotoEnded | OnVarChanged | OnCustom)
)

# Actions


class Tap(Node, frozen=True):
    """An action that acts once, or holds a key until the next tick."""

    action: str


class Press(Tap, frozen=True):
    """An action that holds a key until `release`."""


class Release(Tap, frozen=True):
    """An action that releases a key."""


class ReleaseAll(Node, frozen=True):
    """An action that releases all keys."""


class Toward(Node, frozen=True):
    """An action with a place: a region's centre, the nearest of a group, or a point."""

    region: str | None = None
    nearest: Group | None = None
    x: Expression = None
    y: Expression = None


class Aim(Toward, frozen=True):
    """An action that moves the pointer to a place."""

    pressed: bool = True
    double: bool = False


class SteerTo(Toward, frozen=True):
    """An action that heads straight for a place during this tick."""


class AimAt(Toward, frozen=True):
    """An action that turns the gun toward a place, and with `fire` shoots if it would hit."""

    fire: bool = False


class Goto(Toward, frozen=True):
    """An action that finds a way to a place and follows it, for at most `timeout` seconds."""

    within: float | None = None
    level: int | None = None
    timeout: Seconds = 30


class Stop(Node, frozen=True):
    """An action that ends the `goto` that is under way."""


class Say(Node, frozen=True):
    """An action that says a line in the chat."""

    text: Expression


class Vote(Node, frozen=True):
    """An action that answers a vote."""

    name: str
    option: Expression


class OpenVote(Node, frozen=True):
    """An action that starts a vote from the game's menu."""

    name: str


class Join(Node, frozen=True):
    """An action that moves the bot to a team."""

    team: str


class Leave(Node, frozen=True):
    """An action that leaves the room, for good or for `backIn` seconds."""

    back_in: Annotated[float, Meta(ge=0)] | None = None
    abrupt: bool = False


class SetVar(Node, frozen=True):
    """An action that sets a declared variable."""

    name: str
    value: Expression


class RaiseEvent(Node, frozen=True):
    """An action that raises a custom event, which also goes on the run's event stream."""

    name: str
    value: Expression = None
    text: Expression = ""


class RunTrigger(Node, frozen=True):
    """An action that runs another trigger at once, enabled or not."""

    id: str
    check_conditions: bool = True


class EnableTrigger(Node, frozen=True):
    """An action that switches a trigger on or off."""

    id: str
    enabled: bool = True


class Assert(Node, frozen=True):
    """An action that fails the run unless `that` is true."""

    that: Expression
    text: Expression = "an assertion failed"
    value: Expression = None


Action = (Tap | Press | Release | ReleaseAll | Aim | SteerTo | AimAt | Goto | Stop | Say | Vote) | (
    OpenVote | Join | Leave | SetVar | RaiseEvent | RunTrigger | EnableTrigger | Assert
)

# The file


class Variable(Part, frozen=True):
    """The declaration of a variable."""

    name: str
    type: Literal["bool", "number", "string"]
    value: Value = None


class Region(Part, frozen=True):
    """A named rectangle of the world, whose top left corner is at `x` and `y`."""

    name: str
    x: float
    y: float
    w: Annotated[float, Meta(gt=0)]
    h: Annotated[float, Meta(gt=0)]

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x < self.x + self.w and self.y <= y < self.y + self.h


class Trigger(Part, frozen=True):
    """A rule: at each of its events, if all its conditions hold, its actions run."""

    id: str
    events: list[TriggerEvent] = []
    conditions: list[Expression] = []
    actions: list[Action] = []
    enabled: bool = True
    once: bool = False
    comment: str = ""


class Program(Part, frozen=True):
    """A whole trigger file."""

    version: Literal[1]
    triggers: Annotated[list[Trigger], Meta(max_length=1000)]
    vars: list[Variable] = []
    regions: list[Region] = []
    comment: str = ""
    schema: str = field(default="", name="$schema")
