"""Real Celery on Redis, and other children that end without Python's exit handlers."""

from contextlib import closing
from pathlib import Path

import pytest

import promptboard as pb
from tests.support.processes import run_python
from tests.support.scripted_server import asked

TASKS = '''
import os
from celery import Celery
import promptboard as pb

app = Celery(broker=os.environ["BROKER"], backend=os.environ["BROKER"])

@pb.prompt(model="openai:m")
def echo(text: str) -> str:
    """Repeat it."""

echo("before the fork")

@app.task(name="ask")
def ask(text):
    return echo(text), os.getpid()
'''
PROMPT = '''
import multiprocessing, os, threading
import promptboard as pb

pb.tracing.enable()

@pb.prompt(model=pb.testing.ScriptedModel(lambda request: "ok"))
def echo(text: str) -> str:
    """Repeat it."""

def ask(text):
    return echo(text)
'''


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "processes"),
    [(["--max-tasks-per-child=10", "-c1"], 3), (["--pool=gevent", "-c8"], 1), (["--pool=threads", "-c8"], 1)],
    ids=["prefork", "gevent", "threads"],
)
def test_celery_keeps_every_trace(server, redis_server, any_store, start, monkeypatch, flags, processes):
    from celery import Celery

    server.answer = asked
    Path("tasks.py").write_text(TASKS)
    monkeypatch.setenv("BROKER", redis_server.url)
    worker = start("celery", "-A", "tasks", "worker", "--without-mingle", "--without-gossip", *flags)
    with closing(Celery(broker=redis_server.url, backend=redis_server.url, set_as_current=False)) as client:
        sent = [client.send_task("ask", [f"text {n}."]) for n in range(30)]
        results = [each.get(60) for each in sent]
    worker.terminate()
    assert worker.wait(60) == 0
    assert all(f"text {n}." in output for n, (output, _) in enumerate(results))
    assert (len({pid for _, pid in results}), len(pb.tracing.recent())) == (processes, 31)


def test_children_that_skip_exit_handlers_or_are_killed_by_their_pool_keep_their_traces():
    program = """
if __name__ == "__main__":
    ask("parent")
    if not (child := os.fork()):
        ask("bare fork")
        os._exit(7)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    (process := multiprocessing.get_context("fork").Process(target=ask, args=["process"])).start()
    process.join()
    for method, tasks in [("fork", 2), ("fork", None), ("spawn", None)]:
        with multiprocessing.get_context(method).Pool(1, maxtasksperchild=tasks) as pool:
            pool.map(ask, "abcde", 1)
"""
    Path("app.py").write_text(PROMPT + program)
    done = run_python("-W", "ignore", "app.py")
    assert (done.returncode, done.stderr, len(pb.tracing.recent())) == (0, "", 18)


@pytest.mark.parametrize("use", ["session", "flow.session(session.id)"])
def test_a_childs_session_and_traces_outlive_the_parent_that_opened_the_files(normal_exit, use):
    program = f"""
flow = pb.Flow("notes", initial="open")

@flow.step(source="*", target="open")
def note(text: str) -> str:
    return echo(text) and text

if __name__ == "__main__":
    session = flow.session()
    session.run("note", text="parent")
    pb.tracing.flush()
    (wrote, has_written), (ended, alive) = os.pipe(), os.pipe()
    if os.fork():
        os.read(wrote, 1)
        print(session.id)
    else:
        os.close(alive)
        {use}.run("note", text="child, early")
        pb.tracing.flush()
        os.write(has_written, b".")
        os.read(ended, 1)
        {use}.run("note", text="child, late")
        os._exit(0)
"""
    Path("app.py").write_text(PROMPT + program)
    done = run_python("-W", "ignore", "app.py")  # It returns when the child has closed its output too.
    assert (done.returncode, done.stderr) == (0, "")
    read = run_python("-c", f"import app; print(app.flow.session({done.stdout.strip()!r}).read().outputs)")
    assert ("child, late" in read.stdout, len(pb.tracing.recent())) == (True, 3)
