"""Try an edit to a prompt. The server never imports the project: each action runs in a new process."""
