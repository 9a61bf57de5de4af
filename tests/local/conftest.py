import pytest

from vimp_tui.local.practice_game import PracticeGame


@pytest.fixture(scope="session")
def practice_game():
    return PracticeGame()
