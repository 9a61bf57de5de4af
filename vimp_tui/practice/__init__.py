"""A small local lobby and host with one arena game: the default target, and the tests' host."""

from vimp_tui.practice.process import PracticeRoom, practice_room

__all__ = ["PracticeRoom", "practice_room"]
