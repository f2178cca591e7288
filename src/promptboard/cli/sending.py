"""The flags that send a command's result, and the sending."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from typer import Option

from promptboard.cli.failures import error_json, message_of
from promptboard.cli.shell import Shell
from promptboard.core.i18n import error_message, tr, translate
from promptboard.errors import DeliveryError

Email = Annotated[
    list[str] | None, Option("--email", metavar="ADDRESS", help="Mail the result, through PROMPTBOARD_SMTP.")
]
Webhook = Annotated[list[str] | None, Option("--webhook", metavar="URL", help="Post the result as JSON.")]


@contextmanager
def sending(
    shell: Shell, command: str, email: list[str] | None, webhook: list[str] | None
) -> Iterator[Callable[..., None] | None]:
    """Yields a function that takes the fields of a ``Notification``, or None if there is no recipient.

    An error that ends the block is sent too, or a job that broke would look like one with nothing to report.
    """
    if not email and not webhook:
        yield None
        return
    from promptboard.monitoring.delivery import Notification, Notifier
    from promptboard.reports.text import visible

    notifier = Notifier(email or (), webhook or ())

    def deliver(notification: Notification) -> bool:
        try:
            notifier.send(notification, shell.warn)
        except DeliveryError as error:
            shell.fail(error_message(error) + f" [{error.code}]")
            return False
        return True

    def send(subject: str, text: str, *fields: object, **more: object) -> None:
        if deliver(Notification(visible(subject), visible(text), *fields, **more)):  # type: ignore[arg-type]
            shell.say(tr("Sent."))

    try:
        yield send
    except (Exception, SystemExit) as error:
        subject = tr("promptboard {command} couldn't run", command=command)
        deliver(Notification(translate(subject), visible(translate(message_of(error))), error_json(error)))
        raise
