"""The home screen of bare `vimp-tui`, and where each of its rows leads."""
