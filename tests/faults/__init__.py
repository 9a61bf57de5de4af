"""Faults that tests make the practice room commit, with `await room.misbehave(name, ...)`.

Each function marked `@fault`, in any module of this package, is one request, under its own name and
with its own arguments. All also take `room`, an index, and `guest`, a name; without them they act
on every room and guest. A fault that lasts holds until `behave`.

The faults run in the room's process (`server_main.py`). `Scope` has the means to make one last.
"""
