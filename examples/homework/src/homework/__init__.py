"""A homework grader made of promptboard modules."""
