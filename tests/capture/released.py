"""The capture that the first release wrote."""

from tests.support import ROOT

SAMPLE = ROOT / "recordings" / "practice-v1.mcap"
