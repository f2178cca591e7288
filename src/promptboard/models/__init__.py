"""Model names, the adapters that reach models, and the middleware around those adapters."""
