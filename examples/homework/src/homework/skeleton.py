"""What the model may know of the teacher's solution."""


def skeleton(reference: str) -> list[str]:
    return [line for line in reference.splitlines() if line.strip()][:-1]
