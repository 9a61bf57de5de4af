"""Turns a part of a capture into a GIF, a PNG or an asciinema recording, with no terminal."""

from vimp_tui.clips.export import export_clip, make_gif
from vimp_tui.clips.failures import FailureClip, FailureClips
from vimp_tui.clips.pictures import ClipOptions

__all__ = ["ClipOptions", "FailureClip", "FailureClips", "export_clip", "make_gif"]
