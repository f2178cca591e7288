"""Checks of a prompt, a metric or a data set."""
