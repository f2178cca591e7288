"""The format of ``promptboard.lock``, and its only reader."""
