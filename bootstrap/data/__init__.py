"""Data sets: reading, downloading and the built-in sample."""
