"""A store with two weeks of traces and feedback."""

import time
from contextlib import closing

import promptboard as pb
from promptboard.store.database import Database
from promptboard.store.events import save_version
from promptboard.store.traces import save_traces
from promptboard.tracing import Span
from promptboard.tracing.rows import to_row

DAY = 86400
NAME = "客服<b>"


def seed():
    """Twice the calls of the week before, slower, with ten times the errors and an edit."""
    now = time.time()

    def week(label, count, end, errors, latency):
        for n in range(count):
            started = end - 7 * DAY * (n + 0.5) / count
            error = "SYSTEM_BUSY" if n % errors == 0 else None
            yield Span(
                f"{label}{n}", NAME, None, "f", started, {}, {}, latency=latency, cost=0.01, error=error
            )

    with closing(Database()) as database:
        save_traces(
            database, [*map(to_row, [*week("a", 400, now, 10, 3), *week("b", 200, now - 7 * DAY, 100, 2)])]
        )
        for days, tone in [(30, "Be warm."), (2, "Be brief.")]:
            body = {
                "version": None,
                "sections": [{"name": "tone", "text": tone}],
                "settings": {},
                "has_fallback": True,
            }
            save_version(database, NAME, tone, now - days * DAY, body)
    for n in range(6):
        pb.monitoring.feedback(f"a{n}", False, "<script>alert(1)</script> <!channel> the refund never came")
    pb.monitoring.feedback("a9", True, "Lovely")
