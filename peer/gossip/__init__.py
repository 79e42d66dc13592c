"""The gossip protocol. It does no I/O, and is handed the time and randomness."""
