"""The SQL store of runs and replies."""
