"""The rows of runs and their trials. The run log defines their content."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import islice
from typing import Any

from sqlalchemy import select

from promptboard.store.database import Database
from promptboard.store.tables import runs, trials


def save_run(database: Database, record: Mapping[str, Any], rows: Iterable[Mapping[str, Any]]) -> None:
    run = {name: record[name] for name in ("id", "name", "fingerprint", "model", "verdict")}
    run |= {"started": datetime.fromisoformat(record["started"]).timestamp(), "body": json.dumps(record)}
    values = ({"run": run["id"], "position": i, "body": json.dumps(row)} for i, row in enumerate(rows))
    with database.transaction() as connection:
        connection.execute(runs.insert(), run)
        while batch := list(islice(values, 1000)):
            connection.execute(trials.insert(), batch)


def runs_of(
    database: Database, name: str | None, limit: int, skip: int, period: tuple[float, float] | None
) -> list[dict[str, Any]]:
    query = select(runs.c.body).order_by(runs.c.started.desc(), runs.c.id).limit(limit).offset(skip)
    if name:
        query = query.where(runs.c.name == name)
    if period:
        query = query.where(runs.c.started >= period[0], runs.c.started < period[1])
    with database.connected() as connection:
        return list(map(json.loads, connection.execute(query).scalars()))


def find_run(database: Database, id: str) -> dict[str, Any] | None:
    with database.connected() as connection:
        body = connection.execute(select(runs.c.body).where(runs.c.id == id)).scalar()
    return json.loads(body) if body else None


def trials_of(database: Database, run: str) -> list[dict[str, Any]]:
    query = select(trials.c.body).where(trials.c.run == run).order_by(trials.c.position)
    with database.connected() as connection:
        return list(json.loads(f"[{','.join(connection.execute(query).scalars().all())}]"))
