"""Write a release's fixtures: python tests/releases/make.py VERSION. Earlier ones are never rewritten."""

import os
import pickle
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import promptboard as pb

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1]))
from tests.support.reference import paths  # noqa: E402
from tests.support.scripted_server import ScriptedServer  # noqa: E402

(folder := HERE / sys.argv[1]).mkdir()
shutil.copy(HERE / "shop.py", folder)
shutil.copy(HERE.parent / "api.txt", folder)
os.chdir(folder)
sys.path.insert(0, str(folder))
sys.dont_write_bytecode = True
Path("paths.txt").write_text(paths())
Path("history.pickle").write_bytes(
    pickle.dumps(pb.History.from_openai([{"role": "user", "content": "你好"}]))
)
Path("promptboard.lock").write_text('{"version": 1, "prompts": {}}')
Path("cases.csv").write_text("message,expected.team\nMy card is lost,cards\n转账没到,transfers\n")
with ScriptedServer() as server:
    Path("address.txt").write_text(server.url)
    os.environ |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "none"}
    os.environ |= dict.fromkeys(["PROMPTBOARD_STORE", "PROMPTBOARD_SESSIONS"], "sqlite:///store.db")
    import shop

    server.answer = lambda body: f'{{"team": "{"cards" if "lost" in str(body) else "transfers"}"}}'
    pb.lock(pb.Suite(shop.triage, "cases.csv", gates={"accuracy": 1}), concurrency=1)
    pb.monitoring.audit()
    pb.lock(pb.Suite(shop.forward, "cases.csv", gates={"accuracy": 1}), concurrency=1)
    pb.compare(shop.team_of, shop.forward, "cases.csv")
    pb.matrix([shop.team_of], "cases.csv", models=["openai:small", "openai:large"])
    pb.tracing.enable(text=True)
    result = shop.triage.run("小明: my card is lost")
    pb.monitoring.feedback(result.id, False, "太慢了")
    session = shop.support.session(user="ann")
    session.run("triage", message="My card is lost")
    remember = pb.testing.calling("remember", note="Her name is 小明")
    with pb.testing.use_model(pb.testing.ScriptedModel(remember, "你好")):
        session.run("chat", message="我是小明", user_id="ann")
    Path("session.txt").write_text(session.id)
    pb.tracing.flush()
    pb.monitoring.freeze("triage", "an incident", force=True)
    pb.tracing.disable()
with closing(sqlite3.connect("store.db")) as store:
    store.execute("VACUUM INTO 'whole.db'")
for each in Path().glob("store.db*"):
    each.unlink()
Path("whole.db").rename("store.db")
shutil.rmtree(".promptboard")
