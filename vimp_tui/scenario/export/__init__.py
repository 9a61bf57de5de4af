"""Turns a capture of someone's server into scenarios, by fitting each input to a tick."""
