"""The command reference and the list of public names. `make reference` writes both."""

import dataclasses
import inspect
import re
import types
from pathlib import Path

import typer

import promptboard as pb
from promptboard.cli import app
from promptboard.prompts.options import Options

ROOT = Path(__file__).parents[2]
# Users get these, and never make them.
GIVEN = {"AsyncPrompt", "Prompt", "Request", "Result", "Run", "Span"}
# Members of public classes that have no underscore only because several packages use them.
INTERNAL = {
    "Case": {"group_name", "is_unreviewed", "right_answer", "shown_inputs", "stand_in_columns", "turn"},
    "Request": {"reasoning_tokens", "schema_described"},
    "Run": {"example_trials", "origin", "prompt"},
    "Trial": {"answer", "is_example", "parts", "whole_reply"},
}


def commands():
    root = typer.main.get_command(app)
    context = root.context_class(root, info_name="promptboard")
    lines = ["# Commands", "", "Written from the command line's own help by `make reference`.", "", root.help]
    for name in root.list_commands(context):
        command = root.get_command(context, name)
        own = command.context_class(command, info_name=name, parent=context)
        usage = " ".join(["promptboard", name, *command.collect_usage_pieces(own)])
        rows = [row for each in command.params if (row := each.get_help_record(own))]
        lines += ["", f"## {name}", "", f"`{usage}`", "", inspect.cleandoc(command.help)]
        if rows:
            lines += ["", "| Takes | Meaning |", "|---|---|"]
        lines += [
            "| `{}` | {} |".format(*(" ".join(each.split()).replace("|", r"\|") for each in row))
            for row in rows
        ]
    return "\n".join(lines) + "\n"


def api():
    """Each public name with its parameters, and the members of the classes that those give back."""
    return "\n".join(sorted(_public()[0])) + "\n"


def paths():
    """The module of each public class and function, which imports and pickles name."""
    named = (each for each in _public()[1] if each.__qualname__.isidentifier())
    return "".join(sorted(f"{each.__module__} {each.__name__}\n" for each in named))


def _public():
    from promptboard.evals.runner import RunOptions

    found, seen = (
        {f"option {name}" for name in [*Options.__annotations__, *RunOptions.__annotations__]},
        set(),
    )

    def visit(name, value):
        if isinstance(value, types.ModuleType):
            for each in value.__all__:
                visit(f"{name}.{each}", getattr(value, each))
        elif inspect.isclass(value) and issubclass(value, BaseException):
            found.add(f"{name}({value.__base__.__name__}) {getattr(value, 'code', '')}".strip())
        elif inspect.isclass(value) or inspect.isroutine(value):
            found.add(name if value.__name__ in GIVEN else name + _parameters(value))
            follow(value)
        else:
            found.add(name)

    def follow(value):
        if value in seen or not value.__module__.startswith("promptboard"):
            return
        seen.add(value)
        if inspect.isclass(value):
            fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
            internal = INTERNAL.get(value.__name__, ())
            hints = [e.type for e in fields if not e.name.startswith("_") and e.name not in internal]
            # A renamed class is listed under its old name too.
            names = [name for name, each in vars(inspect.getmodule(value)).items() if each is value]
            for name in {*dir(value), *inspect.get_annotations(value), *(each.name for each in fields)}:
                member = inspect.getattr_static(value, name, None)
                member = getattr(member, "__func__", member)
                if not name.startswith("_") and name not in internal:
                    is_own = inspect.isfunction(member) and member.__module__.startswith("promptboard")
                    found.update(f"{each}.{name}{_parameters(member) if is_own else ''}" for each in names)
                    if is_own:
                        follow(member)
        else:
            hints = [value.__annotations__.get("return", "")]
        for word in re.findall(r"\w+", str(hints)):
            if inspect.isclass(kind := vars(inspect.getmodule(value)).get(word)):
                follow(kind)

    visit("pb", pb)
    return found, seen


def _parameters(function):
    signature = inspect.signature(function)
    shown = [each for each in signature.parameters.values() if not each.name.startswith("_")]
    bare = [each.replace(annotation=each.empty) for each in shown]
    return str(signature.replace(parameters=bare, return_annotation=signature.empty))


FILES = {ROOT / "docs" / "commands.md": commands, ROOT / "tests" / "api.txt": api}

if __name__ == "__main__":
    for path, write in FILES.items():
        path.write_text(write())
