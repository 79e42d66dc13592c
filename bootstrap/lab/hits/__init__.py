"""The recommenders' targets, which scripts/bench_next.py measures."""
