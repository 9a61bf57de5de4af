"""A keyring backend that never answers, for commands that run in a process of their own."""

import threading

from keyring.backends import null


class Keyring(null.Keyring):
    """A keyring that waits for a password which nobody types."""

    def get_password(self, service, username):
        threading.Event().wait()
