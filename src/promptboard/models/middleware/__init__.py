"""Backends that wrap other backends: retries, timeouts, breakers, rate limits and key rotation."""
