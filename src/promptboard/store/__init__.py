"""The SQL store of runs, replies, traces and feedback."""
