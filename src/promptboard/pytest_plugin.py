"""Suites and the lock check as tests."""
