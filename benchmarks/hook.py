"""The CPU that the hook on HTTP clients adds to a call through the OpenAI SDK.

    python benchmarks/hook.py

The transport is in memory, so no server is counted. The thread that writes traces is.
"""

import json
import statistics
import tempfile
import time

import httpx2
import openai

import promptboard as pb

CALLS, ROUNDS = 500, 7
MESSAGES = [
    {"role": "system", "content": "Follow this rule with care. " * 150},
    {"role": "user", "content": "Where is my parcel?"},
]
USAGE = {"prompt_tokens": 900, "completion_tokens": 100}
WHOLE = {"choices": [{"message": {"content": "word " * 100}, "finish_reason": "stop"}], "usage": USAGE}
EVENTS = [{"choices": [{"delta": {"content": "word "}}]}] * 100
EVENTS.append({"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": USAGE})
BODIES = {
    False: json.dumps(WHOLE).encode(),
    True: "".join(f"data: {json.dumps(each)}\n\n" for each in EVENTS).encode(),
}


def call(client, stream):
    reply = client.chat.completions.create(model="gpt-6-luna", messages=MESSAGES, stream=stream)
    return list(reply) if stream else reply


def client_for(stream):
    def respond(request):
        headers = {"content-type": "text/event-stream" if stream else "application/json"}
        return httpx2.Response(200, headers=headers, stream=httpx2.ByteStream(BODIES[stream]))

    return openai.OpenAI(
        api_key="a-key-for-tests", http_client=httpx2.Client(transport=httpx2.MockTransport(respond))
    )


def cpu_ms(stream, calls):
    call(client := client_for(stream), stream)
    pb.tracing.flush()
    started = time.process_time()
    for _ in range(calls):
        call(client, stream)
    pb.tracing.flush()
    return (time.process_time() - started) / calls * 1000


def evaluation_ms(store):
    """A case with one call, less a case with none. It includes pricing and storing the reply."""
    client, cases = client_for(False), [{"text": str(n), "expected": "yes"} for n in range(CALLS)]

    def ask(text):
        client.chat.completions.create(
            model="gpt-6-luna", messages=[MESSAGES[0], {"role": "user", "content": text}]
        )

    times = []
    for function in (ask, lambda text: None):
        started = time.process_time()
        pb.Suite(function, cases).run(store=store, fresh=True, concurrency=1)
        times.append((time.process_time() - started) / CALLS * 1000)
    return times[0] - times[1] - cpu_ms(False, CALLS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for stream in (False, True):
            for text in (False, True):
                plain, added, calls = [], [], CALLS // 5 if stream else CALLS
                for _ in range(ROUNDS):
                    plain.append(cpu_ms(stream, calls))
                    pb.tracing.enable(f"sqlite:///{folder}/store.db", capture=True, text=text)
                    added.append(cpu_ms(stream, calls) - plain[-1])
                    assert pb.tracing.recent(limit=1)[0].usage.output_tokens == 100
                    pb.tracing.disable()
                print(
                    f"stream={stream}, text={text}: {statistics.median(plain):.2f} ms a call, "
                    f"and the hook adds {statistics.median(added):.2f} ms"
                )
        added = statistics.median(evaluation_ms(f"sqlite:///{folder}/store.db") for _ in range(ROUNDS))
        print(f"An evaluation adds {added:.2f} ms")
