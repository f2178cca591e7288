from tests.support.locked_project import locked, project  # noqa: F401
