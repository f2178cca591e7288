"""Compare, blame, prune and the lock."""
