"""The practice room is a small local lobby and host with one tank game.

It is the target of every command that is given no other.
"""

from vimp_tui.practice.start_process import PracticeRoom, practice_room

__all__ = ["PracticeRoom", "practice_room"]
