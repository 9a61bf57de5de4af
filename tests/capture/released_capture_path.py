"""The capture that the first release wrote."""

from tests.shared_helpers import ROOT

SAMPLE = ROOT / "recordings" / "practice-v1.mcap"
