"""Traces of production calls."""
