import subprocess
import sys

import pytest

from promptboard.prompts.tools.docstring import parse_docstring


@pytest.mark.parametrize(
    "parameters",
    [
        "Args:\n    amount (int, optional): The sum,\n        in cents.",
        "Args:\n    amount (:obj:`int`): The sum, in cents.\n    A line with no colon",
        "## Arguments\n- amount: The sum, in cents.",
        "参数：\n    amount：The sum, in cents.",
        "Parameters\n---\namount : int\n    The sum,\n    in cents.",
        "Parameters\n---\namount The sum,\n    in cents.",
        ":param list of int amount: The sum,\n    in cents.\n:type amount: int\n:raises A or B: Seldom.",
    ],
)
def test_every_style_gives_the_same_description_parameters_and_advice(parameters):
    advice = "Examples:\n    >>> pay(5)\n\n    Ask first."
    parsed = parse_docstring(f"Pay.\n\n{parameters}\n\n{advice}")
    assert parsed == ("Pay.", {"amount": "The sum, in cents."}, advice)


def test_a_prompt_without_tools_never_imports_the_parser():
    code = """import sys, promptboard as pb
@pb.prompt
def greet(name: str) -> str:
    "Greet."
assert "docstring_parser" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)
