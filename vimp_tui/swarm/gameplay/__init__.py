"""Measures how a game plays: its rounds, wins, kills and deaths, and where on the map they happen.

In a shard, `room.py` watches a room's bots and cuts what they see into periods. In the coordinator,
`totals.py` adds up the periods of all rooms, and makes the `gameplay` of the result.
"""
