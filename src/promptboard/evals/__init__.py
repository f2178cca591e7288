"""Cases, metrics and the runner."""
