"""Turns a capture of someone's server into scenarios, by fitting each input to a tick.

A scenario must say at which tick (one step of the host's simulation) each op takes effect, and a
capture does not say. It shows only when a guest sent an input, and which frame first acknowledged
it. Nor does a frame say how many steps the host ran since the one before.

But each frame holds the exact state of the guest's own actor. So the time between two frames is a
small search: guess its number of steps and the step of each input in it, run the game's physics
from the first frame's state, and compare with the second's. A guess that matches is taken.

    frame 10                       frame 11
       |  step   step   step   step   |      4 steps, or 3, or 5?
       |          ^ "left" pressed?   |      before step 2, or 1, 3 or 4?

`interval_solver` searches one such interval, and `tick_search` goes through them all in order.

`split_capture` first cuts the capture into `Segment`s, one for each map and host.
`ScenarioBuilder` then takes a segment through these steps. Each one changes `Segment.ticks` (the
frames' ticks) or `TimedOp.tick` in place, and needs the steps before it.

1. `estimate_ticks` sets the ticks of frames and acknowledged inputs from their times alone.
2. `tick_search` corrects them with `client_physics`, the game's own prediction.
3. `unacknowledged_ticks` places the other ops, such as joins and votes, among those frames.
4. `runner_timers` shifts all ticks, so that the start and the rounds fall where `vimp-sim` has
   them.
5. With a built game, the scenario is run, and `replay_error` measures it against the capture.
   `tick_search` corrects the ticks again with `host_physics`, which also knows collisions. This
   repeats while it helps, and a round of it that does not help is undone.

`to_scenario` writes the result, and changes nothing.
"""
