"""The commands that run a peer or talk to one. Heavy imports wait until a command needs them."""
