"""A library that lacks a private name costs the fast path, and not the link."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.net.helpers import linked, until
from vimp_tui.net import sctp_fastpath, sctp_fastpath_probe


def test_the_probe_lists_every_private_name_that_the_path_uses():
    source = Path(sctp_fastpath.__file__).read_text().partition("\nclass ")[2]
    used = set(re.findall(r"(?<!self)\.(_[a-z]\w*)", source))
    used |= set(re.findall(r"\b(?:lib|sctp)\.(\w+)", source)) - {"RTCSctpTransport"}
    assert len(used) > 25
    assert used <= set(" ".join(sctp_fastpath_probe.NEEDED_NAMES.values()).split())


@pytest.mark.parametrize("lacking", ["_renamed", "sctp_fastpath"], ids=["attribute", "import"])
async def test_a_missing_name_is_logged_once_and_links_still_work(lacking, monkeypatch, caplog):
    monkeypatch.setattr(sctp_fastpath_probe, "_usable", None)
    if lacking == "sctp_fastpath":
        monkeypatch.setitem(sys.modules, "vimp_tui.net.sctp_fastpath", None)
    else:
        monkeypatch.setitem(sctp_fastpath_probe.NEEDED_NAMES, "RTCDtlsTransport", lacking)
    for _ in range(2):
        async with linked() as (link, _, channels, inbox):
            channels["meta"].send("stock")
            await until(lambda: inbox.messages["meta"])
            assert (link.fast_path, inbox.messages["meta"]) == (None, ["stock"])
    (warning,) = [
        each.message for each in caplog.records if each.name == sctp_fastpath_probe.__name__
    ]
    assert lacking in warning


def test_an_import_leaves_aioice_as_it_is():
    code = """
import aioice.ice
before = dict(vars(aioice.ice))
import vimp_tui.net.webrtc
assert vars(aioice.ice) == before
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
