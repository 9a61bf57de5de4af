"""The full-screen apps hide standard error, so they show a wait for the keyring themselves."""

import pytest

from tests.pty_terminal import Terminal

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest.mark.parametrize("command", ["play", "swarm --dashboard"])
async def test_the_wait_for_a_locked_keyring_is_on_the_screen(lobby, command, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "tests.lobby.locked_keyring.Keyring")
    async with Terminal(*command.split(), lobby.url, size=(120, 40)) as terminal:
        await terminal.until("Waiting for the system keyring; unlock it if it asks")
