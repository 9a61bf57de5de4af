import pytest

from tests.resilience.isolation import ISOLATED, need_namespaces, run_apart
from tests.resilience.nat import CASES


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_stun_and_turn_make_links_that_are_impossible_without_them():
    need_namespaces("turnserver", "setpriv")
    results = run_apart("tests.resilience.nat", *CASES, prefix=ISOLATED)
    assert results == {name: [expected] for name, (_, _, expected) in CASES.items()}
