"""Runs a swarm's bots: in this process, in worker processes, or on a Ray cluster."""
