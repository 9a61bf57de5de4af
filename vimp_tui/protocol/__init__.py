"""The VIMP guest protocol: its messages, frames and events, and the guest's state machine.

Nothing here does I/O or reads a clock. Every time is an argument, in milliseconds on one
monotonic clock, which is also the game core's unit.
"""
