"""The game: its settings, maps and rules. Nothing here knows of links or rounds."""
