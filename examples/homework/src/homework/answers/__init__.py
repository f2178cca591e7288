"""Judges the final answer, for each kind of question."""
