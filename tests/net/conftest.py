from contextlib import closing

import pytest

from vimp_tui.guest import now_ms
from vimp_tui.net.batch_reader import BatchReader


@pytest.fixture
def batch_reader():
    with closing(BatchReader(now_ms)) as made:
        yield made
