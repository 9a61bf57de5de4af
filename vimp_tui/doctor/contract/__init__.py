"""The rules of `vimp-contract`, checked against what a guest can see of a game."""
