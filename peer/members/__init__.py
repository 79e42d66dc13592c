"""Keys, and who belongs to a swarm. No I/O."""
