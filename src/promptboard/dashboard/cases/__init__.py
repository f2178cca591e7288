"""Changes to the project's case files: a trace as a new case, and the labels of a review."""
