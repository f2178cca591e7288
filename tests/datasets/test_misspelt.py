import pytest

import promptboard as pb
from promptboard.errors import CasesError


def echo(text: str) -> str:
    return text


@pytest.mark.parametrize(
    ("right", "typed"), [("keywords", "keywrods"), ("forbidden", "forbiden"), ("expected", "expcted")]
)
def test_a_key_that_one_case_misspells_is_refused(right, typed):
    cases = [{"text": "a", right: "a"}, {"id": "second", "text": "b", typed: "a"}]
    with pytest.raises(CasesError, match=f'second has "{typed}" where other cases have "{right}"'):
        pb.Suite(echo, cases).run()


@pytest.mark.parametrize(
    "second", [{"keywords": "b", "keywrods": "a note"}, {"keywords_source": "a note"}, {"keywords2": "b"}]
)
def test_a_column_of_notes_only_gets_a_warning(second):
    run = pb.Suite(echo, [{"text": "a", "keywords": "a"}, {"text": "b"} | second]).run()
    assert any("No parameter or metric takes the column" in each for each in run.warnings)
