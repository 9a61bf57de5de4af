from contextlib import closing

import pytest

from vimp_tui.net.batch_reader import BatchReader
from vimp_tui.util.monotonic_time import now_ms


@pytest.fixture
def batch_reader():
    with closing(BatchReader(now_ms)) as made:
        yield made
