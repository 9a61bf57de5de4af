"""A swarm's plan: its file format, the files that it names, and which bot plays where."""
