"""Local matches: a game's own host, run by us on a virtual clock, with no server.

game folder → Node (or the practice game) → `Host` ⇄ `LocalMatch` ⇄ `LocalLink` ⇄ guests
"""
