"""Captures and scenarios: recording a room, and reading it back."""

from vimp_tui.recording.capture import Capture
from vimp_tui.recording.flight import FlightRecorder
from vimp_tui.recording.player import Player, read_events
from vimp_tui.recording.recorder import BaseRecorder, Recorder
from vimp_tui.recording.tape import Tape

__all__ = ["BaseRecorder", "Capture", "FlightRecorder", "Player", "Recorder", "Tape", "read_events"]
