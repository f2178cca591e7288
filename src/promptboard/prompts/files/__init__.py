"""Prompt files: front matter, role markers, lists of messages, and the formats of other tools."""
