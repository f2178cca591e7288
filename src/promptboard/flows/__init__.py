"""Flows: steps, sessions and versions."""
