"""Writing a draft to its source, byte for byte."""

import ast
import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import promptboard as pb
from promptboard.errors import UsageError
from promptboard.evals.locate import locate
from promptboard.evals.plan import Plan
from promptboard.experiments.optimize.drafts import Example
from promptboard.experiments.optimize.source.literals import PythonSource
from promptboard.experiments.optimize.source.passages import replaced
from promptboard.experiments.optimize.source.patch import PassageLines, patch
from promptboard.experiments.optimize.source.write import SourceWriter
from promptboard.experiments.optimize.target import EditableTarget
from promptboard.runtime.target import Target

NEW = Example('{"text": "他说 \\"a\\\\b\\"\\n{{ x }}"}', '"c"')


def write(prompt, change):
    """Returns the prompt that was tested."""
    plan = Plan(Target(prompt), [])
    writer, target = SourceWriter(plan), EditableTarget(plan)
    draft = (change(target.start[0]),)
    writer.write(target, draft, [], "")
    return target.plan_of(draft).target.prompt


def module(source, encoding="utf-8"):
    """A new name each time, as a module is imported once."""
    Path(name := f"m{len(list(Path().glob('m*.py')))}.py").write_bytes(source.encode(encoding))
    return Path(name), locate(f"{name}:f")


def edit(draft):
    return draft.with_text("rules", '# Rules\n- 用 C:\\new\n  Say "hi"').without("tone")


DOCSTRING = "import promptboard as pb\n\n\n@pb.prompt  # 注\ndef f(text: str) -> str:\n"
DOCSTRING += '    """Do caf\\u00e9.\n\n    # Rules  \n    Old.\n\n    # Tone\n    Kind.\n    """\n'


@pytest.mark.parametrize(
    ("spell", "encoding"),
    [
        (str, "utf-8"),
        (str, "utf-8-sig"),
        (lambda text: text.replace("\n", "\r\n"), "utf-8"),
        (lambda text: text.replace("    ", "\t"), "utf-8"),
        (lambda text: f"# coding: gbk\n{text}", "gbk"),
    ],
)
def test_a_docstring_changes_in_its_changed_lines_only(spell, encoding):
    path, prompt = module(spell(DOCSTRING), encoding)
    tested = write(
        prompt, lambda draft: draft.with_text("rules", '# Rules  \n- 用 C:\\new\n  Say "hi"').without("tone")
    )
    wanted = DOCSTRING.replace("Old.\n\n    # Tone\n    Kind.", '- 用 C:\\\\new\n      Say "hi"')
    assert path.read_bytes() == spell(wanted).encode(encoding)
    assert module(path.read_bytes().decode(encoding), encoding)[1].fingerprint == tested.fingerprint


@pytest.mark.parametrize(
    "decorator",
    [
        "@pb.prompt",
        "@pb.prompt()",
        "@pb.prompt(temperature=0)  # note",
        "@pb.prompt(\n    temperature=0,  # note\n)",
        '@pb.prompt(examples=[({"text": "a"}, "b")])  # note',
        '@pb.prompt(\n    examples=[\n        ({"text": "a"}, "b"),  # note\n    ],\n)',
        '@pb.prompt(examples=[\n    ({"text": "a"}, "b")])',
        "@pb.prompt(examples=OLD)",
        "@pb.prompt(examples=OLD + [])",
        "@pb.prompt(examples=[*OLD])",
        "@pb.prompt(examples=[])",
        "@pb.prompt(examples=[\n    # note\n])",
        '@pb.prompt(examples=[({"text": "a"}, "b")  # note\n])',
        "@pb.prompt(\n    temperature=0  # note\n)",
        "from promptboard import prompt as llm\n@llm",
    ],
)
@pytest.mark.parametrize("change", [{"added": (NEW,)}, {"examples": (NEW,)}, {"examples": (NEW, NEW)}])
def test_examples_go_into_the_decorator_however_it_is_written(decorator, change):
    source = f'import promptboard as pb\nOLD = [({{"text": "a"}}, "b")]\n{decorator}\n'
    source += 'def f(text: str) -> str:\n    "Do."\n'
    path, prompt = module(source)
    tested = write(prompt, lambda draft: replace(draft, **change))
    assert module(path.read_text())[1].fingerprint == tested.fingerprint != prompt.fingerprint
    assert path.read_text().count("# note") == source.count("# note")


TEXT = "Do.\n\n# Rules\nOld.\n\n# Tone\nKind.\n"
INDENTED = "".join(f"      {line}" if line.strip() else line for line in TEXT.splitlines(True))
FILES = {
    "plain.md": TEXT,
    "crlf.md": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "front.md": f"---\ntemperature: 0  # note\n---\n{TEXT}",
    "roles.md": f"system:\n{TEXT}\nuser:\nOld.\n{{{{ input }}}}\n",
    "list.json": json.dumps([{"role": "system", "content": TEXT + "😀"}], indent="\t"),
    "block.yaml": f"messages:  # note\n  - role: system\n    content: |\n{INDENTED}",
    "quoted.yaml": f"messages:  # note\n  - role: system\n    content: {json.dumps(TEXT)}\n",
    "other.prompty": f"---\nname: x  # note\n---\nsystem:\n{TEXT}\nuser:\n{{{{input}}}}\n",
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "change", [edit, lambda draft: replace(draft, added=(Example('{"input": "a"}', '"b"'),))]
)
def test_a_prompt_file_reads_back_as_it_was_tested(name, change):
    Path(name).write_bytes(FILES[name].encode())
    before = pb.load(name)
    tested = write(before, change)
    assert pb.load(name).fingerprint == tested.fingerprint != before.fingerprint
    after = Path(name).read_bytes().decode()
    assert after.count("# note") == FILES[name].count("# note")
    assert after.count("\r\n") == (after.count("\n") if "crlf" in name else 0)


@pytest.mark.parametrize(
    ("copy", "change", "message"),
    [
        (lambda f: f.edit({"rules": "Other."}), edit, "an edited copy"),
        (
            lambda f: f.replace(examples=[({"text": "a"}, "b")]),
            lambda d: replace(d, added=(NEW,)),
            "examples=",
        ),
        (
            lambda f: f.replace(sections=[pb.Section("x", "A.")]),
            lambda d: d.with_text("x", "# X\nB."),
            "may share",
        ),
        (lambda f: f, lambda d: d.with_text("rules", '# Rules\nSay """'), "can't be spelled"),
    ],
)
def test_what_the_source_would_not_give_is_refused(copy, change, message):
    source = DOCSTRING.replace('"""Do', 'r"""Do')
    path, prompt = module(source)
    with pytest.raises(UsageError, match=message):
        write(copy(prompt), change)
    assert path.read_text() == source


def patched(source, old, new):
    places = [PassageLines(Path("a.py"), each) for each in PythonSource(source).passages()]
    found = patch(places, old, new, has_holes=True)
    return replaced(source, [each for place, own in found.items() for each in place.passage.in_source(own)])


def test_the_fields_of_an_f_string_keep_their_spelling():
    source = """x = f"Serve {user['name']!r:>{n}} now.\\nOld {{a}}." 'tail'\n"""
    old, new = "Serve {{ … }} now.\nOld {a}.tail", "Help {{ … }} {b}.\nOld {a}.tail"
    assert patched(source, old, new) == source.replace("Serve", "Help").replace("now", "{{b}}")


LINES = st.lists(st.text("ab'\"\\中{#", min_size=1, max_size=4), min_size=1, max_size=5)


@given(LINES, LINES, st.sampled_from(["one", "several", "triple"]))
def test_any_edit_of_a_literal_gives_the_new_text(old, new, style):
    before, after = "\n".join(old), "\n".join(new)
    literal = {
        "one": repr(before),
        "several": "(\n" + "  # note\n".join(map(ascii, before.splitlines(True))) + ")",
        "triple": '"""' + before.replace("\\", "\\\\").replace('"', '\\"') + '"""',
    }[style]
    result = patched(literal, before, after)
    assert ast.literal_eval(result) == after and result.count("# note") == literal.count("# note")


def test_examples_that_come_from_a_dict_of_options_are_refused():
    path, prompt = module(source := DOCSTRING.replace("@pb.prompt", '@pb.prompt(**{"examples": []})'))
    with pytest.raises(UsageError, match="examples="):
        write(prompt, lambda draft: replace(draft, added=(NEW,)))
    assert path.read_text() == source


@pytest.mark.parametrize("titles", [("【规则】", "【语气】"), ("一、规则", "二、语气")])
def test_a_docstring_with_chinese_headings_is_written(titles):
    text = "判断消息的类别。\n\n\n    {}\n    回答要准确。\n\n    {}\n    态度要友好。".format(*titles)
    path, prompt = module(
        f'import promptboard as pb\n@pb.prompt\ndef f(text: str) -> str:\n    r"""{text}"""\n'
    )
    tested = write(prompt, lambda d: d.with_text("规则", f'{titles[0]}\n只说"是"').without("语气"))
    assert module(path.read_text())[1].fingerprint == tested.fingerprint != prompt.fingerprint
