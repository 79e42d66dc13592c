"""Ways to carry sealed bytes between peers. None of them can read what it carries."""
