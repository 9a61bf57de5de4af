"""Records a room's guests to a capture file, and reads such a file back."""

from vimp_tui.capture.flight_recorder import FlightRecorder
from vimp_tui.capture.numpy_api import Capture
from vimp_tui.capture.reader import CaptureReader
from vimp_tui.capture.recorder import BaseRecorder, Recorder
from vimp_tui.capture.replayer import Replayer, read_events

__all__ = [
    "BaseRecorder",
    "Capture",
    "CaptureReader",
    "FlightRecorder",
    "Recorder",
    "Replayer",
    "read_events",
]
