"""FRAC: a tree of communities from everybody's ratings."""
