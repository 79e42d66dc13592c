"""The owner's API on HTTP, and the page."""
