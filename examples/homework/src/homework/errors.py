"""Input that the grader can't use."""

import promptboard as pb


class InputError(pb.errors.ArgumentError):
    """Over HTTP it is a 422, and the page words its ``code`` in the student's language."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
