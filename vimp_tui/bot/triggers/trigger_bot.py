"""`TriggerBot`, the bot that runs the triggers of a JSON file."""

from collections import deque
from pathlib import Path
from typing import ClassVar, NamedTuple

from vimp_tui.bot.act import Act
from vimp_tui.bot.base import Bot
from vimp_tui.bot.frame import Frame, Target, point_of
from vimp_tui.bot.tracebacks import TriggerError
from vimp_tui.bot.triggers import format as f
from vimp_tui.bot.triggers.detect_events import EventDetector
from vimp_tui.bot.triggers.expressions import Fields, Scope, group
from vimp_tui.bot.triggers.validate import TYPES
from vimp_tui.errors import UsageError

MAX_DEPTH = 64
MAX_RUNS = 10_000  # in one tick: a chain that forks could go on for ages within the depth


class _Index:
    """A file's triggers, regions and variables by name, and the triggers of each event."""

    def __init__(self, program: f.Program) -> None:
        self.triggers = {each.id: each for each in program.triggers}
        self.regions = {each.name: each for each in program.regions}
        self.types = {each.name: each.type for each in program.vars}
        self.listeners: dict[f.TriggerEvent, list[f.Trigger]] = {}
        for trigger in program.triggers:
            for when in dict.fromkeys(trigger.events):
                self.listeners.setdefault(when, []).append(trigger)


class _ActiveGoto(NamedTuple):
    """A `goto` action that is under way."""

    goto: f.Goto
    target: Target | None
    deadline: float
    trigger_id: str


class TriggerBot(Bot):
    """A bot that runs a trigger file. Python may read `variables` and call `raise_event`."""

    path: ClassVar[Path]
    program: ClassVar[f.Program]
    _index: ClassVar[_Index]

    def __init_subclass__(cls) -> None:
        cls._index = _Index(cls.program)

    def init(self) -> None:
        self.variables: dict[str, f.Value] = {
            each.name: TYPES[each.type]() if each.value is None else each.value
            for each in self.program.vars
        }
        self._enabled = {each.id: each.enabled for each in self.program.triggers}
        self._detector = EventDetector()
        self._from_python: list[Fields] = []
        self._goto: _ActiveGoto | None = None

    def raise_event(self, name: str, value: f.Value = None, text: str = "") -> None:
        """Raises a custom event in the next call of `TriggerBot.tick`."""
        self._from_python.append({"name": name, "value": value, "text": text})

    def tick(self, frame: Frame, act: Act) -> None:
        _TriggerTick(self, frame, act).run()


class _TriggerTick:
    """One tick of a trigger bot.

    The world's events run first, in the order of the triggers, and then those that they raise.
    """

    def __init__(self, bot: TriggerBot, frame: Frame, act: Act) -> None:
        self.bot, self.frame, self.act = bot, frame, act
        self.index = bot._index
        self.raised: deque[tuple[f.TriggerEvent, Fields, int]] = deque()
        self.runs = 0

    def run(self) -> None:
        bot, index = self.bot, self.index
        detected = {}
        for when, listeners in index.listeners.items():
            try:
                detected[when] = bot._detector.detect(when, self.frame, index.regions)
            except UsageError as error:
                raise self._with_trigger(error, listeners[0].id) from None
        while bot._from_python:
            self._raise(bot._from_python.pop(0), 0)
        for trigger in bot.program.triggers:
            for when in dict.fromkeys(trigger.events):
                for fields in detected[when]:
                    self._fire(trigger, fields, 1)
        self._run_raised_events()
        self._continue_goto()
        self._run_raised_events()

    def _with_trigger(self, error: UsageError, trigger_id: str) -> TriggerError:
        """`error` with the trigger that caused it. Of nested triggers, the innermost is named."""
        if isinstance(error, TriggerError):
            return error
        return TriggerError(str(error), f"{self.bot.path}, trigger {trigger_id!r}")

    def _run_raised_events(self) -> None:
        while self.raised:
            when, fields, depth = self.raised.popleft()
            for trigger in self.index.listeners.get(when, ()):
                self._fire(trigger, fields, depth + 1)

    def _fire(self, trigger: f.Trigger, fields: Fields, depth: int) -> None:
        if self.bot._enabled[trigger.id]:
            self._run(trigger, fields, depth, True)

    def _run(self, trigger: f.Trigger, fields: Fields, depth: int, checked: bool) -> None:
        try:
            self._evaluate(trigger, fields, depth, checked)
        except UsageError as error:
            raise self._with_trigger(error, trigger.id) from None

    def _evaluate(self, trigger: f.Trigger, fields: Fields, depth: int, checked: bool) -> None:
        self.runs += 1
        if depth > MAX_DEPTH or self.runs > MAX_RUNS:
            limit = f"{MAX_DEPTH} deep" if depth > MAX_DEPTH else f"{MAX_RUNS} long"
            raise UsageError(f"a chain of triggers was stopped at {trigger.id!r}: over {limit}")
        bot = self.bot
        scope = Scope(self.frame, bot.variables, self.index.regions, bot.rng("triggers"), fields)
        if checked and not all(map(scope.value, trigger.conditions)):
            return
        if trigger.once:
            bot._enabled[trigger.id] = False
        for action in trigger.actions:
            self._perform(action, scope, depth, trigger.id)

    def _perform(self, action: f.Action, scope: Scope, depth: int, trigger_id: str) -> None:
        match action:
            case f.SetVar():
                self._set(action.name, scope.value(action.value), depth)
            case f.RaiseEvent():
                value, text = scope.value(action.value), scope.text(action.text)
                self._raise({"name": action.name, "value": value, "text": text}, depth)
            case f.RunTrigger():
                trigger = self.index.triggers[action.id]
                self._run(trigger, scope.event, depth + 1, action.check_conditions)
            case f.EnableTrigger():
                self.bot._enabled[action.id] = action.enabled
            case f.Goto():
                deadline = self.frame.time + action.timeout
                self.bot._goto = _ActiveGoto(action, scope.target(action), deadline, trigger_id)
            case f.Stop():
                self.bot._goto = None
            case _:
                _command(action, scope, self.act)

    def _set(self, name: str, value: f.Value, depth: int) -> None:
        before, wanted = self.bot.variables[name], self.index.types[name]
        value = float(value) if type(value) is int else value
        if value is not None and not isinstance(value, TYPES[wanted]):
            raise UsageError(f"the variable {name} is a {wanted}, and cannot be {value!r}")
        if value != before:
            self.bot.variables[name] = value
            fields = {"name": name, "value": value, "before": before}
            self.raised.append((f.OnVarChanged(name=name), fields, depth))

    def _raise(self, fields: Fields, depth: int) -> None:
        name = str(fields["name"])
        self.act.emit(name, fields["value"], str(fields["text"]))
        self.raised.append((f.OnCustom(name=name), fields, depth))

    def _continue_goto(self) -> None:
        if self.bot._goto is None:
            return
        goto, target, deadline, trigger_id = self.bot._goto
        if goto.nearest:
            target = group(self.frame, goto.nearest).nearest()
        if target is None or self.frame.time >= deadline:
            reason: str = "unreachable" if target is None else "timeout"
        else:
            try:
                reason = self.act.goto(target, within=goto.within, level=goto.level)
            except UsageError as error:
                raise self._with_trigger(error, trigger_id) from None
        if reason != "driving":
            self.bot._goto = None
            self.raised.append((f.OnGotoEnded(), {"value": reason}, 0))


def _command(action: f.Action, scope: Scope, act: Act) -> None:
    match action:
        case f.Press():
            act.press(action.action)
        case f.Release():
            act.release(action.action)
        case f.Tap():
            act.tap(action.action)
        case f.ReleaseAll():
            act.release_all()
        case f.Aim() if target := scope.target(action):
            act.aim(*point_of(target), pressed=action.pressed, double=action.double)
        case f.SteerTo() if target := scope.target(action):
            act.steer_to(target)
        case f.AimAt() if target := scope.target(action):
            if act.aim_at(target) and action.fire:
                act.tap(scope.frame.steering.fire)
        case f.Say():
            act.say(scope.text(action.text))
        case f.Vote():
            act.vote(action.name, scope.text(action.option))
        case f.OpenVote():
            act.open_vote(action.name)
        case f.Join():
            act.join(action.team)
        case f.Leave():
            act.leave(back_in=action.back_in, abrupt=action.abrupt)
        case f.Assert() if not scope.value(action.that):
            act.fail(scope.text(action.text), scope.value(action.value))
