"""Whether calls are answered, and on time, while their provider fails.

The first model gives 30% mixed faults, and stops listening once 40% of the calls have started, for ten
seconds. The second is healthy. One call in four is streamed. Then both go down, to time the function
fallback behind open breakers. The server has its own process on loopback. Needs Linux, for /proc.

    python benchmarks/faults.py --calls 10000 --concurrency 64
"""

import argparse
import asyncio
import contextlib
import json
import multiprocessing
import os
import random
import socket
import statistics
import struct
import time
from collections import Counter
from pathlib import Path

from pydantic import BaseModel

import promptboard as pb

FAULTS = ["429", "500", "reset", "hang", "cut", "invalid"]
FAULT_SHARE = 0.3
ANSWER_SECONDS = 0.02
LONGEST_LIFE = 1800


class Echo(BaseModel):
    number: int


def response(status, body, kind="application/json", extra=""):
    head = f"HTTP/1.1 {status} X\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n{extra}\r\n"
    return (head + body).encode()


def event(delta, finish=None):
    return f"data: {json.dumps({'choices': [{'index': 0, 'delta': delta, 'finish_reason': finish}]})}\n\n"


def completion(text, streamed):
    if streamed:
        pieces = [event({"role": "assistant"}), event({"content": text[:5]}), event({"content": text[5:]})]
        return response(200, "".join([*pieces, event({}, "stop"), "data: [DONE]\n\n"]), "text/event-stream")
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": 50, "completion_tokens": 5}
    return response(200, json.dumps({"choices": [choice], "usage": usage}))


class Provider:
    """One model on its own port."""

    def __init__(self, fault_share):
        self.fault_share, self.dice = fault_share, random.Random(0)
        self.port, self.served, self.writers = 0, Counter(), set()

    async def up(self):
        self.server = await asyncio.start_server(self.connected, "127.0.0.1", self.port, backlog=512)
        self.port = self.server.sockets[0].getsockname()[1]

    async def down(self):
        self.server.close()
        for writer in list(self.writers):
            writer.transport.abort()

    async def connected(self, reader, writer):
        self.writers.add(writer)
        with contextlib.suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while await self.answer(reader, writer):
                pass
        self.writers.discard(writer)
        writer.close()

    async def answer(self, reader, writer):
        """Serve one request, and say whether the connection stays."""
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        body = json.loads(await reader.readexactly(int(head.split(b"content-length:")[1].split()[0])))
        asked = next(each["content"] for each in body["messages"] if each["role"] == "user")
        number, streamed = int("".join(filter(str.isdigit, asked))), body.get("stream")
        fault = self.dice.choice(FAULTS) if self.dice.random() < self.fault_share else "none"
        self.served[fault] += 1
        if fault in ("429", "500"):
            wait = "Retry-After: 1\r\n" if fault == "429" else ""
            writer.write(response(fault, '{"error": {"message": "busy"}}', extra=wait))
            return True
        if fault == "reset":
            abruptly = struct.pack("ii", 1, 0)
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, abruptly)
            return False
        if fault == "hang":
            await reader.read()
            return False
        await asyncio.sleep(ANSWER_SECONDS)
        whole = completion(json.dumps({"number": "many" if fault == "invalid" else number}), streamed)
        # A stream is cut before its text, since one that is cut later raises by design.
        writer.write(whole[: whole.index(b'"content"')] if fault == "cut" else whole)
        return fault != "cut"


def serve(pipe, parents_end):
    """Follow orders until the benchmark hangs up or falls silent."""
    parents_end.close()

    async def obey():
        providers = [Provider(FAULT_SHARE), Provider(0)]
        for provider in providers:
            await provider.up()
        pipe.send([provider.port for provider in providers])
        with contextlib.suppress(EOFError):
            while await asyncio.to_thread(pipe.poll, LONGEST_LIFE):
                order, index = pipe.recv()
                if order == "count":
                    pipe.send(dict(providers[index].served))
                else:
                    await getattr(providers[index], order)()

    asyncio.run(obey())


def footprint():
    """Resident megabytes and open sockets."""
    pages, sockets = int(Path("/proc/self/statm").read_text().split()[1]), 0
    for descriptor in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(OSError):
            sockets += descriptor.is_socket()
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20, sockets


def spread(seconds):
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return f"median {cuts[49] * 1e3:.2f} ms, p99 {cuts[98] * 1e3:.2f} ms, worst {max(seconds) * 1e3:.2f} ms"


def prompt_for(ports, timeout):
    def template(number: int) -> Echo:
        return Echo(number=number)

    names = ["flaky", "healthy"]
    models = [
        pb.Model(name, base_url=f"http://127.0.0.1:{port}/v1")
        for name, port in zip(names, ports, strict=True)
    ]

    @pb.prompt(model=models, timeout=timeout, fallback=template)
    async def echo(number: int) -> Echo:
        """Repeat the number."""

    return echo


async def under_faults(echo, pipe, options):
    numbers, levels, errors, latencies = iter(range(options.calls)), Counter(), Counter(), []
    loop, began, valid = asyncio.get_running_loop(), time.monotonic(), 0

    async def worker():
        nonlocal valid
        for number in numbers:
            if number == options.calls * 2 // 5:
                pipe.send(("down", 0))
                loop.call_later(options.outage, pipe.send, ("up", 0))
            started = time.monotonic()
            try:
                if number % 4:
                    result = await echo.run(number)
                else:
                    result = [each async for each in echo.stream(number)][-1]
                levels[result.degraded] += 1
                valid += result.output == Echo(number=number)
            except pb.PromptboardError as error:
                errors[f"{error.code}: {error}"[:100]] += 1
            latencies.append(time.monotonic() - started)
            if len(latencies) % max(1, options.calls // 10) == 0:
                megabytes, sockets = footprint()
                row = f"{len(latencies):6} {time.monotonic() - began:7.1f} {megabytes:7.1f} {sockets:8}"
                print(f"{row} {os.getloadavg()[0]:5.1f}  {dict(levels)}", flush=True)

    print(" calls seconds  RSS MB  sockets  load  answered by level, so far")
    await asyncio.gather(*(worker() for _ in range(options.concurrency)))
    pipe.send(("count", 0))
    overrun = max(0, max(latencies) - options.timeout)
    print(f"The first model's faults: {pipe.recv()}")
    print(f"Answered {levels.total()} of {options.calls}, {valid} valid. Errors: {dict(errors) or 'none'}")
    print(f"Latency: {spread(latencies)}")
    print(f"Worst overrun of the {options.timeout:g} s deadline: {overrun * 1e3:.1f} ms")
    return valid == options.calls and overrun <= 0.1


async def behind_open_breakers(echo, pipe):
    for index in (0, 1):
        pipe.send(("down", index))
        pipe.send(("count", index))
        pipe.recv()
    for _ in range(2):
        await asyncio.gather(*(echo.run(number) for number in range(40)))
    latencies, levels = [], Counter()
    for number in range(500):
        started = time.monotonic()
        levels[(await echo.run(number)).degraded] += 1
        latencies.append(time.monotonic() - started)
    slow = sum(each >= 0.005 for each in latencies)
    print(f"Every breaker open: {dict(levels)}, {spread(latencies)}, {slow} took 5 ms or more")
    print(f"Load: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    return statistics.median(latencies) < 0.005


async def measure(pipe, options):
    echo = prompt_for(pipe.recv(), options.timeout)
    # The first call imports the SDK, which is no part of a provider's faults.
    await echo.replace(timeout=30).run(0)
    return all([await under_faults(echo, pipe, options), await behind_open_breakers(echo, pipe)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--timeout", type=float, default=3, help="seconds for each call")
    parser.add_argument("--outage", type=float, default=10, help="seconds for which the first model is down")
    options = parser.parse_args()
    pipe, servers_end = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(servers_end, pipe), daemon=True)
    server.start()
    with pipe:
        passed = asyncio.run(measure(pipe, options))
    server.join(5)
    raise SystemExit(0 if passed else 1)


if __name__ == "__main__":
    main()
