"""Read a promptfoo suite, without running any of its code."""
