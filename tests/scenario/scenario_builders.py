"""Short ways to write a scenario."""

import json


def op(tick, kind, who="p1", **fields):
    return {"tick": tick, "op": kind, "who": who, **fields}


def key(tick, name, action="down", who="p1"):
    return op(tick, "key", who, action=action, name=name)


JOIN = op(0, "join", team="team1")


def scenario(*ops, **fields):
    ids = dict.fromkeys(each["who"] for each in ops if each.get("op") == "join") or ["p1"]
    participants = [{"id": id, "name": f"Bot{id}", "model": "m1"} for id in ids]
    return {"version": 1, "participants": participants, "timeline": [*ops], "ticks": 60} | fields


def saved(folder, *ops, **fields):
    path = folder / "case.scenario.json"
    path.write_text(json.dumps(scenario(*ops, **fields)))
    return path
