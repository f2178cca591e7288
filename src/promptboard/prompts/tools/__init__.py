"""Tools: functions that a model may call, and their schemas."""
