"""What a swarm measures, and the thresholds that it holds those measurements to."""
