"""The app in which a person plays, from choosing a room to the summary of a match."""
