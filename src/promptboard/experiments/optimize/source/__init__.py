"""Put a proved draft into the user's files, and leave every other byte alone."""
