"""The text that lint reads: what a prompt's author wrote, and which of it is an instruction."""

from __future__ import annotations

from collections.abc import Iterator

from promptboard.advice import lint_rules
from promptboard.core.text.words import EXAMPLES_TITLE, sentences
from promptboard.evals.diagnosis.examples import PASSAGE, TURN
from promptboard.evals.diagnosis.instructions import EXAMPLE_LINE, LIST_ITEM, QUOTATION
from promptboard.prompts.compiled import CompiledPrompt


def written_sections(compiled: CompiledPrompt) -> dict[str, str]:
    """What the author wrote in each section, without what promptboard adds."""
    return {each.name: each.text for each in compiled.definition.sections if isinstance(each.text, str)}


def instructions_of(compiled: CompiledPrompt) -> dict[str, str]:
    """Without examples, quoted passages, code, comments and headings, which are not instructions."""
    return {
        name: _without_samples(lint_rules.NOT_INSTRUCTION.sub("", text))
        for name, text in written_sections(compiled).items()
        if not EXAMPLES_TITLE.search(name)
    }


def _without_samples(text: str) -> str:
    text = PASSAGE.sub(
        lambda match: '"…"' if len(sentences(match[0])) > 1 or len(match[0]) > 80 else match[0], text
    )
    lines, in_example = [], False
    for line in text.splitlines():
        # A label stays, since "Output:" says that the prompt names a result.
        if label := EXAMPLE_LINE.match(line) or TURN.match(line):
            in_example = in_example or not line[label.end() :].strip("* ")
            lines.append(label[0])
        else:
            in_example = in_example and bool(line.strip())
            lines.append("" if in_example else line)
            in_example = in_example or bool(lint_rules.EXAMPLES_FOLLOW.search(line))
    return "\n".join(lines)


def instruction_sentences(compiled: CompiledPrompt) -> Iterator[tuple[str, str]]:
    for name, text in instructions_of(compiled).items():
        for line in text.splitlines():
            marker = LIST_ITEM.match(line)
            yield from ((name, each) for each in sentences(line[marker.end() if marker else 0 :]))


def own_clauses(sentence: str) -> list[str]:
    """Without quotations, which are not the author's own instructions."""
    parts = lint_rules.CLAUSE_END.split(QUOTATION.sub("…", sentence))
    return [clause for each in parts if (clause := each.strip(" *.!。！"))]
