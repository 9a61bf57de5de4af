"""Recipes vary with their seed, and steer round known faults."""

from collections import Counter
from random import Random

from vimp_tui.fuzz import kinds
from vimp_tui.fuzz.chat_lines import SORTS, ChatLines, RoomWords
from vimp_tui.fuzz.game_facts import GameFacts
from vimp_tui.fuzz.recipes import STYLES, Steering, make_recipe

FACTS = GameFacts(["a", "b"], 8, ["red", "blue", "spectators"], ["/x", "/y"], ["roundTime"])
ROOM = RoomWords("Ann", {"0": "Ann", "1": "Bob"}, ["Cid"], FACTS.teams, FACTS.maps)


def recipes(steering=None, hostile=False, styles=STYLES):
    return [
        make_recipe(FACTS, style, turn, 100 * turn + index, steering or Steering(), hostile)
        for index, style in enumerate(styles)
        for turn in range(60)
    ]


def uses(made):
    return Counter(kind for each in made for kind in each.rates)


def test_every_action_is_on_in_some_matches_and_off_in_others():
    made = recipes()
    assert uses(made).keys() == {*kinds.PLAIN, "/x", "/y"}
    assert max(uses(made).values()) < len(made) * 0.7
    assert {name for each in made for name in each.settings} == {"roundTime"}
    assert all(1 <= each.players <= each.most_players <= FACTS.size for each in made)


def test_the_second_match_that_watches_the_heap_has_chat_and_every_command():
    for style in "churn", "rounds":
        recipe = make_recipe(FACTS, style, 1, 0, Steering(), False)
        assert recipe.watches_heap and {kinds.SAY, *FACTS.commands} <= set(recipe.rates)


def test_hostile_actions_are_used_only_on_request():
    assert uses(recipes(hostile=True)).keys() >= set(kinds.HOSTILE)


def test_a_known_fault_is_avoided_in_most_matches_but_not_in_all():
    usual, steered = uses(recipes()), uses(recipes(Steering(triggers=[["/x"]])))
    assert 0 < steered["/x"] < usual["/x"] / 3 and steered["/y"] >= usual["/y"]


def test_a_full_room_is_tried_on_each_map_with_each_team_unless_it_crashes():
    first = recipes(styles=["full room"])[:6]
    assert {(each.map, each.one_team, each.players) for each in first} == {
        (map, team, 8) for map in "ab" for team in (0, 1, None)
    }
    steered = recipes(Steering(triggers=[[kinds.FULL_ROOM]]), styles=["full room"])
    assert Counter(each.players for each in steered).most_common(1)[0][0] == 7


def test_a_command_gets_the_words_of_its_own_code_and_fits_a_browsers_line():
    code = 'let far="elsewhere";' + " " * 5000 + '{name:"/give",handler(a){a==="shield"}}'
    chat, rng = ChatLines(code, ["/give"]), Random(1)
    words = Counter(
        w for _ in range(300) for w in chat.command(rng, "/give", ["word"], ROOM).text.split()
    )
    assert words["shield"] > 3 * words["elsewhere"] > 0
    lines = [chat.command(rng, "/give", SORTS, ROOM).text for _ in range(2000)]
    assert max(len(line.encode("utf-16-le")) for line in lines) == 2 * 60
    assert {"/give", "/give Bob", "/give Cid", "/give constructor", "/give red"} <= set(lines)


def test_what_several_faults_need_is_tried_as_often_as_if_one_did():
    once, four_times = (uses(recipes(Steering(triggers=[["/x"]] * count))) for count in (1, 4))
    assert four_times["/x"] > once["/x"] / 2


def test_a_fault_in_a_late_round_does_not_end_every_match_that_watches_the_heap():
    made = recipes(Steering(triggers=[[kinds.SHORT_ROUNDS]]), styles=["rounds"])
    assert 0 < sum("roundTime" in each.settings for each in made) < len(made) / 3
