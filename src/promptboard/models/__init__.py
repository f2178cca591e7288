"""Adapters, which translate requests and replies and do nothing else."""
