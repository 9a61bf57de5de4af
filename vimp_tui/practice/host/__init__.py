"""The host of one match: entry, rounds, votes, chat and frames, over any kind of link."""
