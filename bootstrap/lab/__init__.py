"""The instruments: simulator, baselines, measures and the report."""
