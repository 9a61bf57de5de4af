"""The fixture that saves a text as a file, byte for byte."""

import pytest


@pytest.fixture
def write_file(tmp_path):
    def write_file(text):
        (path := tmp_path / "file").write_bytes(text.encode())
        return path

    return write_file
