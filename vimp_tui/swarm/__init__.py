"""A swarm runs many bots against a server, measures the server, and gives a verdict."""
