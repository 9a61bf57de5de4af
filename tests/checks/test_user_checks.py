"""A user's own checks: loading them, what they are shown, and how their failures are reported."""

import json
import textwrap

import pytest

from tests.checks.fake_room import MAP, TANK, FakeRoom
from vimp_tui.bot import watchdog
from vimp_tui.checks import load_checks, merge_results, user_runner
from vimp_tui.errors import UsageError
from vimp_tui.protocol import events

SPEED = '''
def check_speed(room):
    """No actor is too fast."""
    for actor in room.world.actors:
        assert abs(actor.vx) < 400, f"{actor.id} is too fast: {actor.vx:g}"
        assert actor.x < 20
'''
KEEP = """
rooms = []
def check_nothing(room):
    rooms.append(room)
"""


@pytest.fixture
def write(tmp_path):
    def write(text, name="checks.py"):
        (tmp_path / name).write_text(textwrap.dedent(text).lstrip())
        return tmp_path / name

    return write


def room_with(path, **options):
    fake_room = FakeRoom(user_checks=load_checks([path]), **options)
    fake_room.enter("Ann")
    return fake_room


def rooms_seen(path):
    return load_checks([path])[0].function.__globals__["rooms"]


def tank(x=1, vx=0):
    return [x, 2, 0, vx, *TANK[4:]]


def test_a_check_that_holds_passes_under_its_own_name(write):
    fake_room = room_with(write(SPEED))
    fake_room.enter("Bob")
    fake_room.play(2)
    result = merge_results([fake_room.checks.finish()])[-1]
    assert (result.name, result.title) == ("check_speed", "No actor is too fast.")
    assert (result.status, result.reason) == ("pass", "60 frames")


def test_each_broken_assertion_is_one_finding_however_long_it_lasts(write):
    seen, path = [], write(SPEED)
    fake_room = room_with(path, on_finding=seen.append)
    for row in tank(), tank(vx=500), tank(vx=600), tank(), tank(vx=700), tank(x=25):
        fake_room.body = {"m1": {0: row}}
        fake_room.play(1)
    fast, far = seen
    assert fast.message == f"{path}:4: 0 is too fast: 500"
    assert (fast.check, fast.where, fast.seq) == ("check_speed", f"{path}:4", 31)
    assert fast.server_time == pytest.approx(31 * 1000 / 30)
    assert fast.cause.startswith("check_speed: assert abs(actor.vx) < 400")
    assert far.message == f"{path}:5: assert actor.x < 20"
    assert not fast.check_is_broken and fast.fails
    assert fake_room.result("check_speed").findings == seen


def test_a_known_fault_excuses_an_assertion_but_not_an_error_in_the_check(write):
    path = write("def check_it(room):\n    assert room.seq < 5, 'late'\n    room.wrold")
    fake_room = room_with(path, known=["check_it"])
    fake_room.play(1)
    error, assertion = fake_room.failures["check_it"].findings
    assert error.check_is_broken and not assertion.fails
    assert error.message.startswith(f"{path}:3: the check itself raised AttributeError")
    assert "did you mean 'world'" in error.message


@pytest.mark.parametrize(
    ("body", "says", "is_broken"),
    [
        ("return room.seq < 0", "returned False", False),
        ("return room.world.actors.x.sum() < 0", "returned False", False),
        ("return 'too fast'", "returned a value of type str", True),
        ("raise SystemExit", "the check itself raised SystemExit", True),
        ("room.guests[0].panel['nope']", "the check itself raised PanelKeyError", True),
    ],
)
def test_a_check_that_does_not_assert_cannot_pass_by_mistake(write, body, says, is_broken):
    fake_room = room_with(write(f"def check_it(room): {body}\ndef check_other(room): return True"))
    fake_room.play(1)
    (finding,) = fake_room.failures["check_it"].findings
    assert says in finding.message and finding.check_is_broken == is_broken
    assert fake_room.result("check_other").status == "pass"


def test_a_check_that_hangs_fails_and_is_not_called_again(write, monkeypatch):
    monkeypatch.setattr(user_runner, "TICK_POLLS", 0)
    monkeypatch.setattr(watchdog, "POLL_S", 0.01)
    path = write("import time\ndef check_it(room):\n    time.sleep(60)")
    fake_room = room_with(path)
    fake_room.play(1)
    result = fake_room.failures["check_it"]
    assert result.checked == 1 and result.findings[0].check_is_broken
    assert result.reason.startswith(f"{path}:3: the check did not return")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("def check_it(room)\n    pass", r"cannot load the checks: .*checks.py:1: SyntaxError"),
        ("import no_such_module", r"cannot load the checks: .*checks.py:1: ModuleNotFound"),
        ("def test_speed(room): pass", "has no check"),
        ("from subprocess import check_call", "has no check"),
        ("async def check_it(room): pass", "`check_it` cannot use `async`"),
        ("def check_it(room): yield", "`check_it` cannot use `async` or `yield`"),
        ("def check_it(): pass", "`check_it` must take one argument"),
    ],
)
def test_a_file_that_would_check_nothing_is_refused(write, text, says):
    with pytest.raises(UsageError, match=says):
        load_checks([write(text)])


def test_checks_come_from_several_files_and_from_those_beside_them(write):
    write("def check_shared(room): pass", "common.py")
    one = write("from common import check_shared\ndef check_a(room): pass", "one.py")
    two = write(
        """
        from functools import partial
        from common import check_shared
        check_b = partial(lambda limit, room: None, 3)
        check_limit = 3
        """,
        "two.py",
    )
    names = [check.name for check in load_checks([one, two, one])]
    assert names == ["check_shared", "check_a", "check_b"]
    with pytest.raises(UsageError, match=r"one.py and .*three.py both have a check_a"):
        load_checks([one, write("def check_a(room): pass", "three.py")])


def test_guests_are_shown_at_one_frame_whenever_their_messages_are_read(write):
    path = write(KEEP)
    fake_room = room_with(path)
    fake_room.enter("Bob")
    key, name = next(iter(fake_room.guests[0].config.modules.panel.keys.items()))
    messages = []
    for fake_room.seq in 1, 2, 3:
        fake_room.body = {"m1": {0: tank(x=fake_room.seq)}}
        messages += [fake_room.frame(), json.dumps([13, [f"{key}:{fake_room.seq}"]])]
    for guest in fake_room.guests:  # each has had a frame, and then reads three at once
        guest.receive(messages[0])
    for guest in fake_room.guests:
        for message in messages[1:]:
            guest.receive(message)
    fake_room.checks.finish()
    for seq, room in zip((1, 2, 3), rooms_seen(path), strict=True):
        ann, bob = room.guests
        assert (room.seq, ann.actor.x, ann.panel[name], bob.panel[name]) == (seq,) * 4
        assert (ann.name, bob.name, bob.actor) == ("Ann", "Bob", None)


def test_events_come_once_and_guests_come_and_go(write):
    path = write(KEEP)
    fake_room = room_with(path)
    ann, bob = fake_room.guests[0], fake_room.enter("Bob")
    fake_room.play(1)
    fake_room.send(7, [0, ["team1"]])
    bob.replay('[6,"hello"]')
    fake_room.play(1)
    ann.end()
    fake_room.play(1, to=[bob])
    fake_room.checks.finish()
    rooms = rooms_seen(path)
    assert [room.seq for room in rooms] == list(range(1, 91))
    assert rooms[-1].time == pytest.approx(89 / 30) and rooms[-1].map.data.step == MAP["step"]
    assert [len(room.guests) for room in rooms] == [2] * 60 + [1] * 30
    heard = [event for room in rooms for event in room.events]
    assert [each.params for each in heard if isinstance(each, events.Announced)] == [("team1",)]
    said = [event for room in rooms for event in room.guests[-1].events]
    assert [each.text for each in said if isinstance(each, events.ChatSent)] == ["hello"]
    assert {row.name for row in rooms[0].stat.rows.values()} == {"Ann", "Bob"}


def test_state_lasts_and_belongs_to_one_check_in_one_room(write):
    path = write(
        """
        def check_a(room):
            room.state["calls"] = room.state.get("calls", 0) + 1
            assert room.state["calls"] == room.seq
        check_b = lambda room: check_a(room)
        """
    )
    for _ in range(2):
        fake_room = room_with(path)
        fake_room.play(1)
        assert [fake_room.result(f"check_{each}").status for each in "ab"] == ["pass", "pass"]


def test_a_guest_that_falls_silent_does_not_hold_up_the_checks(write):
    fake_room = room_with(write(SPEED))
    fake_room.enter("Bob")
    fake_room.play(1)
    fake_room.body = {"m1": {0: tank(vx=500)}}
    fake_room.play(2, to=fake_room.guests[1:])
    assert fake_room.failures["check_speed"].findings[0].seq == 31
