"""The reports of a swarm: its summary, progress lines, HTML, JUnit, JSON Lines and Prometheus."""
