"""Statistics. Values in, values out."""
