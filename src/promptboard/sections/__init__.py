"""A prompt's text: splitting, templates and layout."""
