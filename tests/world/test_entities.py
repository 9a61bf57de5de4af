"""Sets of entities."""

from tests.world.sample_maps import boxes


def test_a_set_chosen_by_a_function_is_the_one_chosen_by_a_mask():
    all_boxes = boxes({"x": 9}, {"x": -4}, {"x": 1, "alive": 0}, {"x": 4}, {"x": 20})
    by_function = all_boxes.where(lambda each: each.alive).seen_from(0, 3)
    by_mask = all_boxes[all_boxes.alive > 0].seen_from(0, 3)
    for chosen in (by_function, by_mask):
        assert chosen.ids == ["0", "1", "3", "4"]
        assert chosen.nearest() == chosen.get("1") == chosen[1]  # the first of two as near
        assert chosen.within(5).x.tolist() == [-4, 4]
        assert not chosen.data.flags.writeable
    assert list(by_function) == list(by_mask)


def test_a_set_from_which_nothing_is_chosen_is_empty():
    none = boxes({"x": 9}).where(lambda each: each.x < 0)
    assert (len(none), none.nearest(), none.x.tolist(), none.within(5).ids) == (0, None, [], [])
