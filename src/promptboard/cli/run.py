"""``promptboard run``"""

from __future__ import annotations

import typer

from promptboard.cli import flags, targets
from promptboard.cli.shell import Shell
from promptboard.core.i18n import tr


def run(
    context: typer.Context,
    target: flags.Target,
    values: flags.Values = None,
    model: flags.Model = None,
    encoding: flags.Encoding = None,
    no_template: flags.NoTemplate = False,
    as_json: flags.Json = False,
) -> None:
    """Call a prompt once and print its output, or chat with one that has a history and lacks its input."""
    from promptboard.cli.chat import ChatSession, message_parameter
    from promptboard.core.concurrency import run_sync
    from promptboard.core.jsondata import as_json as json_text
    from promptboard.core.jsondata import plain
    from promptboard.prompts.contracts.history import History
    from promptboard.reports.text import money, visible
    from promptboard.runtime.prompt import compiled_of, start_call

    shell: Shell = context.obj
    prompt = targets.prompt_of(target, model, encoding, no_template)
    given, inputs = targets.arguments_of(prompt, values), compiled_of(prompt).inputs
    if not as_json and (parameter := message_parameter(prompt, given)):
        return ChatSession(prompt, given, parameter, shell).run()
    if inputs.history in inputs.required:
        given.setdefault(inputs.history, History())
    result = run_sync(start_call(prompt, (), given))
    output = compiled_of(prompt).output.data(result.output)
    if as_json:
        return shell.data(plain(result) | {"output": output})
    text = output if isinstance(output, str) else json_text(output, 2)
    shell.say(visible(text) if shell.stdout.isatty() else text)
    summary = tr(
        "{model}: {seconds:.2f} s, {usage.input_tokens} tokens in, {usage.output_tokens} out, cost {cost}",
        model=tr("fallback") if result.degraded == "fallback" else result.model,
        seconds=result.latency,
        usage=result.usage,
        cost=money(result.cost),
    )
    shell.note(summary)
    for note in (each for each in result.notes if each not in shell.warned):
        shell.note(note)
    return None
