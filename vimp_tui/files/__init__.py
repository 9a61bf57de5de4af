"""Reads the files that users write, and writes the files that commands produce."""
