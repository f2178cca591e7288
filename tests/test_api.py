import pytest

import promptboard as pb
from tests.support.reference import FILES


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_public_names_signatures_and_commands_are_as_recorded(path):
    assert FILES[path]() == path.read_text(), (
        "Run make reference. After a release, lines may only be added to."
    )


def test_every_export_exists_and_every_error_has_its_own_code():
    assert all(hasattr(pb, name) for name in pb.__all__)
    errors = [getattr(pb.errors, name) for name in pb.errors.__all__ if name.endswith("Error")]
    assert set(errors) == {each for name, each in vars(pb.errors).items() if name.endswith("Error")}
    assert all(issubclass(each, pb.PromptboardError) for each in errors)
    assert len({each.code for each in errors}) == len(errors)
