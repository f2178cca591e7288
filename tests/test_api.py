import pytest

from tests.support.reference import FILES


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_public_names_signatures_and_commands_are_as_recorded(path):
    assert FILES[path]() == path.read_text(), (
        "Run make reference. After a release, lines may only be added to."
    )
