"""What the address field hides."""

import pytest

from vimp_tui.tui.menus.address_input import without_secrets


@pytest.mark.parametrize(
    "address",
    [
        *("lobby.example", "https://lobby.example:8443/#/tanks/k3f9x2ab", "ws://[::1]:3002/game"),
        *("localhost:3002", "https://", "~/games/tanks", r"C:\games\tanks", "pool mini"),
    ],
)
def test_a_plain_address_is_shown_whole(address):
    assert without_secrets(address) == address


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("https://ann:p@ss/w@lobby:1/", "https://**********@lobby:1/"),
        ("ann:1234@lobby", "********@lobby"),
        ("https://ann:hunt", "https://ann:****"),
        ("https://lobby/?token=abc#/tanks", "https://lobby/?*********#/tanks"),
        ('"eyJhb.eyJu.c2ln"', '"***************"'),
    ],
)
def test_a_password_or_token_is_hidden_also_while_it_is_typed(address, shown):
    assert without_secrets(address) == shown
