from contextlib import closing

import pytest

from vimp_tui.guest import now_ms
from vimp_tui.net.beat import Beat


@pytest.fixture
def beat():
    with closing(Beat(now_ms)) as made:
        yield made
