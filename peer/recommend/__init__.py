"""Similarity and the recommenders. They do no I/O."""
