"""The kinds of action that a recipe can switch on. A chat command's kind is its own name.

Each op that the fuzzer makes has a label: its kind, and for a command the sorts of its arguments.
The labels of a shrunk scenario say what its fault needs, and so what later matches must avoid.
"""

LABEL = "fuzz"  # the key of an op that holds its label

KEY = "key"
AIM = "aim"
JOIN = "join"
LEAVE = "leave"
HASTY_LEAVE = "leave at an edge"
TEAM = "team"
MAP_VOTE = "map vote"
MENU_VOTE = "menu vote"
SAY = "say"
PLAIN = (KEY, AIM, JOIN, LEAVE, HASTY_LEAVE, TEAM, MAP_VOTE, MENU_VOTE, SAY)

# What only a modified client can send.
BAD_KEY = "hostile key"
BAD_AIM = "hostile aim"
BAD_CHAT = "hostile chat"
BAD_TEAM = "hostile team"
BAD_MAP = "hostile map"
BAD_VOTE = "hostile vote"
HOSTILE = (BAD_KEY, BAD_AIM, BAD_CHAT, BAD_TEAM, BAD_MAP, BAD_VOTE)

# These are no actions, but a fault may need them too.
FULL_ROOM = "full room"
SHORT_ROUNDS = "short rounds"


def on_map(name: str) -> str:
    return f"map {name}"


def kind_of(label: str) -> str:
    """A command's label is such as `/kick: player, number`."""
    return label.partition(":")[0]


def is_command(label: str) -> bool:
    return ":" in label
