"""The app of `vimp-tui play`, from joining a room to leaving it."""
