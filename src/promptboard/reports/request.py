"""A rendered request in the terminal."""

from __future__ import annotations

from rich.console import Console
from rich.table import Table
from rich.text import Text

from promptboard.core.jsondata import as_json
from promptboard.reports.text import visible
from promptboard.runtime.rendered import Rendered


def print_request(name: str, fingerprint: str, rendered: Rendered, console: Console) -> None:
    def verbatim(text: str) -> None:
        console.print(Text(visible(text)), soft_wrap=True)

    for tool in rendered.tools:
        console.rule(Text(f"tool {tool.name}", "bold"), align="left", style="dim")
        verbatim(f"{tool.description}\n{as_json(tool.parameters)}".strip())
    for message in rendered.messages:
        console.rule(Text(message.role, "bold"), align="left", style="dim")
        if message.boundary is None:
            calls = [f"→ {call.name} {call.arguments}" for call in message.tool_calls]
            verbatim("\n".join(filter(None, [message.content, *calls])))
            continue
        verbatim(message.content[: message.boundary])
        console.rule(
            Text("boundary: all above is the same in every call", "cyan"), characters="┄", style="cyan"
        )
        if rest := message.content[message.boundary :].lstrip("\n"):
            verbatim(rest)
    console.rule(Text(visible(f"{name}, fingerprint {fingerprint}"), "bold"), align="left", style="dim")
    print_sections(rendered, console)
    if rendered.left_out:
        verbatim(f"Left out to fit the budget: {', '.join(rendered.left_out)}")
    if rendered.settings:
        verbatim(f"Settings: {as_json(rendered.settings)}")
    if rendered.schema:
        verbatim(f"Enforced schema: {as_json(rendered.schema)}")


def print_sections(rendered: Rendered, console: Console) -> None:
    about = "" if rendered.exact else "~"
    table = Table("section", "lifetime", box=None, pad_edge=False)
    table.add_column("tokens", justify="right")
    for section in rendered.sections:
        table.add_row(Text(visible(section.name)), section.lifetime, f"{about}{section.tokens}")
    if rendered.tools:
        table.add_row("(tool schemas)", "static", f"{about}{rendered.tool_tokens}")
    rest = rendered.tokens - rendered.tool_tokens - sum(each.tokens for each in rendered.sections)
    table.add_row("(input)", "turn", f"{about}{rest}")
    table.add_row("total", "", f"{about}{rendered.tokens}", style="bold")
    console.print(table)
    if not rendered.exact:
        console.print("~ is an estimate: the model's tokenizer is not on this machine.", style="dim")
