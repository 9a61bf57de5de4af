"""The lobby: routes, signaling, tokens, rooms with their members, and the two kinds of link."""
