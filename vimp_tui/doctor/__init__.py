"""Finds why a terminal, a server or a served game does not work."""
