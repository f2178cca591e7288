"""Models that wrap models, to keep answering when a provider doesn't."""
