"""``--batch``: an evaluation whose requests go through the providers' batch APIs, in rounds."""
