"""Bots written as JSON triggers: running them, and refusing a wrong file."""

import json
import re

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.shared_helpers import ROOT
from vimp_tui import UsageError
from vimp_tui.bot import load_bot
from vimp_tui.bot.triggers import load_triggers
from vimp_tui.bot.triggers.format import Program
from vimp_tui.protocol.messages import HostPort

MANUAL = json.loads(
    re.search(r"```json\n(.*?)```", (ROOT / "docs/reference/triggers.md").read_text(), re.S)[1]
)
N = [{"name": "n", "type": "number"}]


def k(kind, **fields):
    return {"k": kind, **fields}


def trigger(when, *actions, id=None, **rest):
    return {
        "id": id or json.dumps(when),
        "events": [when] if when else [],
        "actions": actions,
        **rest,
    }


def report(when, field="value"):
    return trigger(when, k("raiseEvent", name=when["k"], value=k("event", field=field)))


COUNT = k("setVar", name="n", value=k("add", a=k("var", name="n"), b=1))


@pytest.fixture
def write(tmp_path):
    def written(*triggers, **rest):
        path = tmp_path / "bot.json"
        path.write_text(json.dumps({"version": 1, "vars": N, "triggers": triggers} | rest))
        return path

    return written


def custom_events(run):
    assert not run.health.errors
    return [(each.name, each.value) for each in run.raised]


def test_the_manuals_example_flees_in_the_tick_that_it_is_hurt(bench, write):
    run = bench(write(**MANUAL))
    run.tick(3)
    assert (run.sent, run.bot.variables) == ([], {"hurt": False})
    run.hear(13, ["h:30"])
    assert run.tick()
    run.hear(13, ["h:20"])
    run.tick()
    assert custom_events(run) == [("retreat", None)]
    assert (run.raised[0].tick, run.bot.variables) == (3, {"hurt": True})


def test_time_and_once_and_enabling(bench, write):
    run = bench(
        write(
            trigger(k("every", seconds=0.45), COUNT, id="count"),
            trigger(k("tick"), k("say", text=k("add", a="n is ", b=k("var", name="n"))), once=True),
            trigger(k("after", seconds=1.15), k("enableTrigger", id="count", enabled=False)),
            report(k("varChanged", name="n")),
        )
    )
    assert run.tick(30) == ["n is 0"]
    assert custom_events(run) == [("varChanged", 1), ("varChanged", 2)]


def test_what_the_host_says(bench, write):
    run = bench(
        write(
            report(k("chat", contains="HELLO"), "name"),
            report(k("roundEnd")),
            report(k("death")),
            trigger(
                k("vote", name="mapChangeByUser"),
                k("vote", name="mapChangeByUser", option=k("event")),
            ),
        )
    )
    run.tick(3)
    for message in (15, ["hello", "Bob", 1]), (15, ["no", "Cy", 1]), (7, [0, ["team2"]]), (17, 0):
        run.hear(*message)
    run.hear(16, {"name": "mapChangeByUser", "params": ["Bob", "maze"]})
    assert run.tick() == [["mapChangeByUser", "Yes"]]
    assert custom_events(run) == [("chat", "Bob"), ("roundEnd", "team2"), ("death", None)]


@pytest.mark.parametrize(("checked", "count"), [(True, 0), (False, 1)])
def test_running_a_trigger_with_or_without_its_conditions(bench, write, checked, count):
    run = k("runTrigger", id="inner", checkConditions=checked)
    run = bench(
        write(trigger(k("after"), run), trigger(None, COUNT, id="inner", conditions=[False]))
    )
    run.tick(2)
    assert run.bot.variables == {"n": count}


@pytest.mark.parametrize("again", [k("raiseEvent", name="go"), k("runTrigger", id="loop")])
def test_a_chain_stops_at_depth_64_with_a_message(bench, write, again):
    run = bench(write(trigger(k("custom", name="go"), COUNT, again, id="loop")))
    run.bot.raise_event("go")
    run.tick(3)
    (error,) = run.health.errors
    assert "stopped at 'loop': over 64 deep" in error.message
    assert (run.bot.variables["n"], error.count) == (64, 1)


def test_python_raises_an_event_and_an_assertion_fails_the_run(bench, write):
    check = k("assert", that=k("lt", a=k("event"), b=5), text="too big", value=k("event"))
    run = bench(write(trigger(k("custom", name="size"), check)))
    for size in (1, 9):
        run.bot.raise_event("size", size)
        run.tick()
    assert [(each.text, each.value) for each in run.raised if each.failed] == [("too big", 9)]


def test_a_snapshot_holds_the_variables_and_the_generator(bench, write):
    path = write(trigger(k("tick"), COUNT, k("raiseEvent", name="drawn", value=k("random"))))
    first, second = bench(path, seed=4), bench(path, seed=5)
    first.tick(2)
    second.bot.restore(first.bot.snapshot())
    first.tick(), second.tick()
    assert (custom_events(second), second.bot.variables) == (custom_events(first)[-1:], {"n": 3})


@pytest.mark.parametrize(
    ("node", "problem"),
    [
        ([k("panelChanged", name="helth")], "'health'"),
        ([k("panelChanged", name="")], "unknown panel cell ''"),
        ([k("eventRow", key="m1")], "choose from w1"),
        ([k("vote", name="mapchange")], "did you mean 'mapChange'"),
        ([k("tick"), k("tap", action="fier")], "did you mean 'fire'"),
        ([k("tick"), k("say", text=k("stat", column="scroe"))], "did you mean 'score'"),
        ([k("panelChanged"), k("say", text=k("event", field="befor"))], "did you mean 'before'"),
        ([k("tick"), k("goto", x=1e30, y=1)], "not a point of the world"),
    ],
)
def test_a_name_that_the_game_lacks_is_an_error_of_its_trigger(bench, write, node, problem):
    path = write(trigger(*node, id="mine"))
    run = bench(path)
    run.tick()
    assert run.health.errors[0].message.startswith(f"{path}, trigger 'mine': ")
    assert problem in run.health.errors[0].message


def test_within_0_counts_only_what_is_right_there(bench, write):
    counts = k("count", of="pickups"), k("count", of="pickups", within=0)
    run = bench(write(trigger(k("tick"), *(k("raiseEvent", name="n", value=n) for n in counts))))
    run.tick()
    (_, everything), (_, here) = custom_events(run)
    assert (everything > 0, here) == (True, 0)


def test_regions_entities_event_rows_and_goto_in_a_match(match, write):
    raised = []
    path = write(
        report(k("enterRegion", region="ahead"), "id"),
        report(k("leaveRegion", region="ahead"), "id"),
        report(k("entityAppeared", key="m1"), "health"),
        report(k("entityGone", key="p1"), "id"),
        report(k("eventRow", key="w1"), "id"),
        report(k("gotoEnded")),
        trigger(k("custom", name="go"), k("tap", action="fire"), k("goto", region="ahead")),
        regions=[{"name": "ahead", "x": 100, "y": 30, "w": 40, "h": 40}],
    )
    run = match(path)
    run.driver.on_raised = lambda each: raised.append((each.name, each.value))
    run.tank().place(50, 50, 0, 0)
    run.until(lambda: raised and run.guest.frame.camera == (50, 50))
    run.bot.raise_event("go")
    run.until(lambda: ("gotoEnded", "arrived") in raised and ("eventRow", "0") in raised)
    run.host.match.start_round()
    run.until(lambda: ("leaveRegion", run.guest.id) in raised)
    assert raised[0] == ("entityAppeared", 100)
    assert ("enterRegion", run.guest.id) in raised
    assert [name for name, _ in raised].count("eventRow") == 1


@pytest.mark.parametrize(("new_map", "deaths"), [(True, 0), (False, 1)])
def test_losing_the_actor_is_a_death_unless_a_new_map_follows(match, write, new_map, deaths):
    run = match(write(trigger(k("death"), COUNT)))
    run.play(0.5)
    run.host.freeze()
    run.host.match.show_spectator_keys(run.player())
    run.player().send(HostPort.CLEAR)
    run.play(0.5)
    if new_map:
        run.host.thaw()
        run.host.match.change_map("maze")
    run.play(2)
    assert run.bot.variables == {"n": deaths}


def test_the_shipped_sentry_hits_an_enemy(match):
    run = match("sentry", "idle")
    run.until(lambda: run.drivers[1].guest.panel.get("health", 100) < 100)
    assert run.bot.variables == {"deaths": 0}


DEEP = k("not", a=True)
for _ in range(40):
    DEEP = k("not", a=DEEP)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (
            trigger(k("spwan")),
            "`$.triggers[0].events[0].k`: unknown value 'spwan' (did you mean 'spawn'",
        ),
        (trigger(None, k("say", txt="a")), "`$.triggers[0].actions[0]`: unknown key 'txt'"),
        (
            trigger(None, k("say", text=k("var", name="m"))),
            "actions[0].text.name`: unknown variable",
        ),
        (trigger(None, k("setVar", name="n", value="1")), "actions[0].value`: n is a number"),
        (trigger(None, k("goto", region="bass")), "actions[0].region`: unknown region 'bass'"),
        (trigger(None, k("goto", x=1)), "actions[0]`: give one of"),
        (trigger(None, k("runTrigger", id="x")), "actions[0].id`: unknown trigger"),
        (trigger(None, conditions=[DEEP]), "more than 32 deep"),
    ],
)
def test_an_error_is_reported_at_load_with_its_path(write, wrong, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        load_triggers(write(wrong))


@pytest.mark.parametrize(
    ("doubtful", "message"),
    [
        (
            trigger(None, k("goto", x=1, y=1, within=-5)),
            "within`: nothing is within a distance of -5",
        ),
        (
            trigger(None, conditions=[k("lt", a=k("random"), b=30)]),
            "[0].b`: `random` is at most 1, never 30; for a chance of 30% write 0.3",
        ),
        (trigger(None, conditions=[k("ge", a=500, b=k("random", max=100))]), "never 500"),
    ],
)
def test_a_number_that_can_never_apply_loads_with_a_warning(write, doubtful, message):
    (warning,) = load_bot(write(doubtful)).doubts
    assert message in warning


@pytest.mark.parametrize(("limit", "most"), [(0, 1), (0.3, 1), (1, 1), (30, 100), (0.5, 100)])
def test_a_chance_within_the_range_of_random_loads(write, limit, most):
    condition = k("lt", a=k("random", max=most), b=limit)
    assert not load_bot(write(trigger(None, conditions=[condition]))).doubts


def test_a_time_that_looks_like_milliseconds_loads_with_a_warning(write):
    path = write(trigger(k("every", seconds=2000), k("leave", backIn=5000), k("goto", x=1, y=1)))
    every, back_in = load_bot(path).doubts
    assert every.endswith("seconds`: 2000 is read as seconds; for 2000 milliseconds write 2")
    assert "actions[0].backIn`: 5000" in back_in


def test_any_damaged_file_loads_or_is_refused(tmp_path):
    text = (ROOT / "bots/sentry.json").read_text()
    words = [found.span() for found in re.finditer(r'"[^"]*"|\d+|true|[\[\]{}]', text)]
    junk = ['"tick"', '"k"', '"deaths"', "null", "-1", "1e999", "[]", "{}", '{"k":"time"}', ""]

    @settings(max_examples=200, derandomize=True, deadline=None, database=None)
    @given(st.sampled_from(words), st.sampled_from(junk))
    def damaged(span, replacement):
        (tmp_path / "bot.json").write_text(text[: span[0]] + replacement + text[span[1] :])
        try:
            assert load_triggers(tmp_path / "bot.json").program.version == 1
        except UsageError as error:
            assert "bot.json" in str(error)

    damaged()


def test_the_published_schema_is_that_of_the_format():
    published = json.loads((ROOT / "docs/triggers.schema.json").read_text())
    assert published == msgspec.json.schema(Program)
