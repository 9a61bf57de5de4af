"""STUN and TURN, through a NAT and a firewall made of network namespaces."""

import pytest

from tests.resilience.nat_script import CASES
from tests.resilience.script_runner import ISOLATED, need_namespaces, run_script


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_stun_and_turn_make_links_that_are_impossible_without_them():
    need_namespaces("turnserver", "setpriv")
    results = run_script("tests.resilience.nat_script", *CASES, prefix=ISOLATED)
    assert results == {name: [expected] for name, (_, _, expected) in CASES.items()}
