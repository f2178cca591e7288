"""How often health raises a false alarm, and how soon it sees an incident.

Each trial is a new prompt, 2 to 40 days old, judged at a random hour. Its volume swings by 60% over the day,
and its latency (by 25%) and its faults (by 50%) swing with it. Latency is log-normal with a heavy tail, and
also wanders by about 10% over minutes and by 7% from day to day. Tokens are log-normal too. Calls are drawn
only when health reads them, so a million a day cost no more than a thousand.

    python benchmarks/monitoring.py --trials 1000
    python benchmarks/monitoring.py --speed
"""

import argparse
import math
import statistics
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from promptboard.monitoring.health import health_of
from promptboard.monitoring.signals import call_signals, worst
from promptboard.monitoring.traffic import DAY, sample_traffic
from promptboard.store.database import Database
from promptboard.store.events import save_event
from promptboard.store.samples import CallSample

NOW = 20_000 * DAY
VOLUMES = [30, 1_000, 30_000, 1_000_000]


@dataclass(frozen=True)
class World:
    """For the last ``lasted`` calls, latency is multiplied by ``slower`` and ``failing`` more fail."""

    per_day: int
    errors: float = 0.01
    slower: float = 1.0
    failing: float = 0.0
    lasted: int = 0
    spread: float = 0.6


def status(world, seed):
    rng = np.random.default_rng([seed, world.per_day])
    # At least 300 calls came before the incident.
    age = rng.uniform(max(2, (300 + world.lasted) / world.per_day), 40) * DAY
    grid = np.arange(NOW - age, NOW + 300, 300)
    grid += NOW - grid[-1]
    cycle = np.sin(2 * math.pi * (grid / DAY + rng.random()))
    made = np.cumsum(1 + 0.6 * cycle) * world.per_day * 300 / DAY
    made -= made[0]
    total = int(made[-1])
    days = np.arange(NOW - 41 * DAY, NOW + DAY, DAY)
    drift = rng.normal(0, 0.1, len(grid)) + np.interp(grid, days, rng.normal(0, 0.07, len(days)))

    def read(since, until, limit, newest):
        # Call number n starts when ``made`` reaches n.
        low, high = np.interp([since + 1e-3, until - 1e-3], grid, made)
        numbers = range(math.ceil(low), min(int(high), total) + 1)
        numbers = np.array(numbers[-limit:] if newest else numbers[:limit])
        started, count = np.interp(numbers, made, grid), len(numbers)
        busy, bad = np.interp(started, grid, cycle), numbers > total - world.lasted
        latency = np.exp(np.interp(started, grid, drift) + rng.normal(0, world.spread, count))
        latency *= (1 + 0.25 * busy) * np.where(rng.random(count) < 0.02, 8, 1)
        latency *= np.where(bad, world.slower, 1)
        fails, retried, reasked, fell = rng.random((4, count)) / (1 + 0.5 * busy)
        fails = (fails < world.errors) | (bad & (rng.random(count) < world.failing))
        degraded = np.where(fell < world.errors / 2, "fallback", np.where(retried < 0.03, "retry", None))
        tokens = rng.lognormal(6, 0.8, count).astype(int)
        columns = (started, latency, tokens, reasked < 0.02, degraded, np.where(fails, "SYSTEM_BUSY", None))
        return list(map(CallSample._make, zip(*(each.tolist() for each in columns), strict=True)))

    signals = call_signals(sample_traffic(read, NOW), NOW)
    return worst(signals).status if signals else "unknown"


def worlds(per_day):
    healthy = World(per_day)
    return {
        "Healthy, 1% errors": healthy,
        "Healthy, no errors": replace(healthy, errors=0),
        "Healthy, 5% errors, wider latency": replace(healthy, errors=0.05, spread=1.0),
        "Latency doubled 200 calls ago": replace(healthy, slower=2, lasted=200),
        "Errors went from 1% to 10% 200 calls ago": replace(healthy, failing=0.091, lasted=200),
        "Latency doubled a week ago": replace(healthy, slower=2, lasted=7 * per_day),
        "Errors went from 1% to 10% a week ago": replace(healthy, failing=0.091, lasted=7 * per_day),
    }


def shares(world, trials, first_seed=0):
    counts = Counter(status(world, first_seed + seed) for seed in range(trials))
    return {colour: counts[colour] / trials for colour in ("green", "yellow", "red", "unknown")}


def speed():
    """A million traces over four weeks, one in a hundred of them rated, of which a fifth are complaints."""
    with tempfile.TemporaryDirectory() as folder:
        database = Database(f"sqlite:///{folder}/store.db")
        with database.transaction() as connection:
            connection.exec_driver_sql(f"""WITH RECURSIVE n(i) AS (
                SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
                INSERT INTO promptboard_traces SELECT printf('%032d', i), NULL,
                iif(i % 1001, 'busy', 'quiet'), NULL, 'f', 'm', {NOW} - (1000000 - i) * 2.4, 1 + i % 7,
                300 + i % 900, 50, 0, 0, 0, 0, NULL, iif(i % 97, NULL, 'SYSTEM_BUSY'), '{{}}' FROM n""")
            connection.exec_driver_sql("""INSERT INTO promptboard_feedback
                SELECT id, started, rowid % 500 > 0, 'The refund took too long, ticket ' || rowid, prompt
                FROM promptboard_traces WHERE rowid % 100 = 0""")
        save_event(database, "busy", "audit", {"verdict": "steady", "failed_gates": []})
        for name in ("busy", "quiet"):
            spent = []
            for _ in range(9):
                began = time.process_time()
                health_of(database, name, NOW)
                spent.append(time.process_time() - began)
            print(f"{name}: {statistics.median(spent) * 1000:.0f} ms of CPU")
        database.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--speed", action="store_true", help="time one prompt's health instead")
    given = parser.parse_args()
    if given.speed:
        speed()
    else:
        print("| Yellow / red, by calls a day |", " | ".join(f"{each:,}" for each in VOLUMES), "|")
        for name in worlds(1):
            found = (shares(worlds(each)[name], given.trials, given.seed) for each in VOLUMES)
            cells = " | ".join(f"{each['yellow']:.1%} / {each['red']:.1%}" for each in found)
            print(f"| {name} | {cells} |", flush=True)
