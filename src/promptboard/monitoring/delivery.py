"""Send a result by e-mail or to a webhook."""

from __future__ import annotations

import os
import smtplib
import ssl
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from email.message import EmailMessage
from email.utils import formatdate, getaddresses, make_msgid
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from promptboard.core.i18n import comma_list, error_message, paragraph, tr
from promptboard.errors import ConfigError, DeliveryError
from promptboard.monitoring.webhook import TIMEOUT, Webhook

_PORTS = {"smtp": 25, "smtps": 465}


@dataclass(frozen=True)
class Notification:
    """``html`` is the mail's body, where it can be shown. ``data`` goes to a webhook."""

    subject: str
    text: str
    data: Mapping[str, Any]
    html: str | None = None
    attachment: tuple[str, str] | None = None


class Notifier:
    """Checks the addresses and settings when it is created, so that a mistake is found before any work."""

    def __init__(self, emails: Sequence[str] = (), webhooks: Sequence[str] = ()) -> None:
        self._emails = [_parse_address(each) for text in emails for each in text.split(",")]
        self._webhooks = [
            Webhook(_parse_url(url, ("http", "https"), tr("A webhook is an http:// or https:// URL.")))
            for url in webhooks
        ]
        if emails:
            self._server = _parse_url(
                os.environ.get("PROMPTBOARD_SMTP", ""),
                tuple(_PORTS),
                tr(
                    "To send mail, set PROMPTBOARD_SMTP to smtp://USER:PASSWORD@HOST:587 or "
                    "smtps://USER:PASSWORD@HOST. Percent-encode characters such as / and # in the password."
                ),
            )
            user = unquote(self._server.username or "")
            sender = os.environ.get("PROMPTBOARD_MAIL_FROM") or (user if "@" in user else self._emails[0])
            self._sender = _parse_address(sender)

    def send(self, notification: Notification, warn: Callable[[str], None] | None = None) -> None:
        """If one recipient fails, the others still get the notification."""
        failures = [self._send_mail(notification)] if self._emails else []
        for webhook in self._webhooks:
            try:
                warning = webhook.send(notification.subject, notification.text, notification.data)
                if warning and warn:
                    warn(warning)
            except DeliveryError as error:
                failures.append(error_message(error))
        if any(failures):
            raise DeliveryError(paragraph(filter(None, failures)))

    def _send_mail(self, notification: Notification) -> str | None:
        """Returns the error message, if sending failed."""
        message = EmailMessage()
        message["Subject"] = " ".join(notification.subject.split())[:200]
        message["From"], message["To"] = self._sender, ", ".join(self._emails)
        message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain=self._sender.split("@")[1])
        message.set_content(notification.text, cte="base64")
        if notification.html:
            message.add_alternative(notification.html, subtype="html", cte="base64")
        if notification.attachment:
            name, page = notification.attachment
            message.add_attachment(page, subtype="html", filename=name, cte="base64")
        server = self._server
        host, port = server.hostname or "", server.port or _PORTS[server.scheme]
        secure = server.scheme == "smtps"
        context = ssl.create_default_context()
        try:
            with (
                smtplib.SMTP_SSL(host, port, timeout=TIMEOUT, context=context)
                if secure
                else smtplib.SMTP(host, port, timeout=TIMEOUT)
            ) as smtp:
                if server.username:
                    if not secure:
                        smtp.starttls(context=context)  # It raises rather than send a password in the clear.
                    smtp.login(unquote(server.username), unquote(server.password or ""))
                refused = smtp.send_message(message)
        except (OSError, UnicodeError) as error:
            return tr(
                "The mail through {host}:{port} wasn't sent: {error}.", host=host, port=port, error=error
            )
        return (
            tr("{host} refused the mail to {names}.", host=host, names=comma_list(refused))
            if refused
            else None
        )


def _parse_url(url: str, schemes: tuple[str, ...], advice: str) -> SplitResult:
    try:
        parsed = urlsplit(url)
        if parsed.scheme in schemes and parsed.hostname and parsed.port != 0:
            return parsed
    except ValueError:
        pass
    raise ConfigError(advice)


def _parse_address(text: str) -> str:
    found = [address for _, address in getaddresses([text])]
    if len(found) != 1 or found[0].count("@") != 1 or not text.isprintable() or " " in found[0]:
        raise ConfigError(tr("{text!r} is not a valid e-mail address.", text=text))
    return found[0]
