"""What every other package uses: chat messages, JSON, text, files and concurrency."""
