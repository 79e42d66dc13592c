"""One person's peer: it knows its owner's ratings and a bounded cache, and nothing else."""
