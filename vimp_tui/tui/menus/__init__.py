"""The parts that every menu screen is made of: its frame, its rows, and a field for addresses."""
