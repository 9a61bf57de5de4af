"""Messages, frames, events and the guest's state machine. No I/O; the time is an argument.

Every time in this package is in milliseconds on one monotonic clock, the core's own unit.
"""
