"""Each interface timed beside its reference, in one run. `scripts/bench` is the way in."""
