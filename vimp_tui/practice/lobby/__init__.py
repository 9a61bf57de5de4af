"""The practice room's lobby: HTTP routes, signaling, tokens and rooms.

It also holds the server's end of both kinds of link.
"""
