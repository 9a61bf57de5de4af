"""The live, full-screen view of a running swarm."""
