"""Reading and checking school maths. Nothing here evaluates text as code."""
