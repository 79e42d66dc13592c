"""The peer's folder and its SQLite file."""
