"""Adapters for hosted models. They translate requests and replies."""
