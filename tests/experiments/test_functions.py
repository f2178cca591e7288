"""Lock, check, blame, compare, prune and audit, through a function."""

import json
import re
import shutil
from datetime import timedelta
from pathlib import Path

import applications
import pytest

import promptboard as pb
from promptboard.capture.clock import local_now
from promptboard.evals.locate import locate
from tests.dashboard.test_requests import client_of
from tests.support import helpdesk
from tests.support.protocols import speak
from tests.support.scripted_server import completion

SOURCE = '''
import openai
import promptboard as pb

client = openai.OpenAI()
rules = """Answer.

# Rules
Rule one.

# Tone
Be kind."""
documents = ["Fact zero.", "Another thing."]


def ask(system, text):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    return client.chat.completions.create(model="m", messages=messages).choices[0].message.content


@pb.prompt(model="openai:own")
def tidy(text: str) -> str:
    """Tidy it.

    # Style
    Keep numbers.
    """


def answer(text):
    return ask(rules, f"{documents[int(text) % 2]}\\nCase {text}")


def f(text: str):
    return answer(text)


def both(text: str):
    return answer(tidy(text))


def wrapped(text: str):
    return tidy(text.strip())
'''


def change(old, new):
    source = Path("app.py").read_text()
    assert old in source
    Path("app.py").write_text(source.replace(old, new))


def model(body):
    """A third of the cases go wrong without the first rule, or with "BAD" anywhere."""
    text, last = json.dumps(body), body["messages"][-1]["content"]
    number = int("".join(filter(str.isdigit, last)))
    if body["model"] == "own":
        return "999" if "BAD" in text else str(number)
    return "no" if number % 3 == 0 and ("BAD" in text or "Rule one" not in text or number == 999) else "yes"


@pytest.fixture
def lock(server, cli):
    speak(server, model)
    Path("app.py").write_text(SOURCE)

    def lock(name="f", *flags, count=36):
        rows = (f"{n},{n if name == 'wrapped' else 'yes'}\n" for n in range(count))
        Path("cases.csv").write_text("text,expected\n" + "".join(rows))
        done = cli(
            "eval", f"app.py:{name}", "cases.csv", "--gate", "accuracy=0.9", "--lock", "--json", *flags
        )
        assert done.returncode == 0, done.stderr
        return " ".join(done.json["warnings"])

    return lock


def checked(cli, *flags):
    done = cli("check", "--json", *flags)
    return done.returncode, done.json["prompts"][0]


@pytest.mark.parametrize("app", ["openai", "anthropic"])
def test_an_application_on_a_real_sdk_goes_all_the_way(server, cli, monkeypatch, app):
    speak(server, applications.travel_model)

    def run(words, has_keys):
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url.removesuffix("/v1"))
        for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
            monkeypatch.setenv(name, "a-key-for-tests" if has_keys else "")
        return cli(*words, "--json").json

    found, prefix = applications.walk_through(app, run), "classify:" if app == "openai" else ""
    assert (found["accuracy"], found["calls"][1], found["check"]) == (1, 0, ["pass", "fail"])
    assert (found["changed"], found["blame"]) == ([f"{prefix}teams", f"{prefix}tone"], [f"{prefix}teams"])


def test_locking_says_what_check_will_do_and_check_needs_only_the_lock(lock, cli, server, monkeypatch):
    assert "check will run f" in (said := lock()) and "the lock holds the requests, replies" in said
    shutil.copytree(".", "../elsewhere", ignore=shutil.ignore_patterns(".promptboard"), dirs_exist_ok=True)
    Path("../elsewhere/sub").mkdir(exist_ok=True)
    monkeypatch.chdir("../elsewhere/sub")
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    server.bodies.clear()
    code, prompt = checked(cli)
    assert (code, prompt["method"], prompt["replayed"], prompt["warnings"]) == (0, "replay", 3, [])
    assert checked(cli, "--all-cases")[1]["replayed"] == 36
    assert not server.bodies and not list(Path("..").rglob(".promptboard"))


def test_check_prints_the_section_s_diff(lock, cli):
    lock()
    change("Rule one.", "Rule two.")
    done = cli("check")
    assert done.returncode == 1 and "section `rules` changed" in done.stdout
    assert "-  Rule one." in done.stdout and "+  Rule two." in done.stdout


def test_another_day_is_no_change(lock, cli, monkeypatch):
    change('Be kind."""', "Be kind.\"\"\" + __import__('os').environ['TODAY']")
    monkeypatch.setenv("TODAY", f" It is {local_now():%A, %Y-%m-%d %H:%M}.")
    lock()
    later = local_now() + timedelta(days=40, hours=3)
    monkeypatch.setenv("TODAY", f" It is {later:%A, %Y-%m-%d %H:%M}.")
    assert checked(cli)[0] == 1
    monkeypatch.setattr("promptboard.experiments.replay.verify.local_now", lambda: later)
    assert checked(cli, "--all-cases")[0] == 0


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("import openai", "import openai, not_installed", "not_installed"),
        (
            "    return answer(text)",
            "    raise ConnectionError('no database')",
            "requests from `answer` were not",
        ),
        ("    return answer(text)", "    return answer(text) if text != '35' else 1 / 0", "row 37"),
    ],
)
def test_what_cannot_be_run_is_unverified(lock, cli, old, new, said):
    lock()
    change(old, new)
    code, prompt = checked(cli)
    assert (code, prompt["problems"]) == (3, []) and said in prompt["unverified"][0]
    assert "<error" in (cli("check", "--junit", "j.xml") and Path("j.xml").read_text())


def test_a_function_with_no_call_is_checked_by_its_source_and_says_so(lock, cli):
    change("    return answer(text)", "    return 'yes'")
    assert "only its source is verified" in lock()
    assert (done := cli("check")).returncode == 0 and "only the source was verified" in done.stdout
    change("return 'yes'", "return 'y' + 'es'")
    assert checked(cli)[0] == 1


def test_a_function_in_an_entry_of_format_1_is_checked_as_before(lock, cli):
    from promptboard.lockfile.format import _seal

    lock()
    entry = json.loads(Path("promptboard.lock").read_text())["prompts"]["app.py:f"]
    del entry["format"], entry["recording"]
    Path("promptboard.lock").write_text(
        json.dumps({"version": 1, "prompts": {"app.py:f": entry | {"seal": _seal(entry)}}})
    )
    code, prompt = checked(cli)
    assert (code, prompt["method"]) == (0, "source") and "eval app.py:f --lock" in prompt["warnings"][0]


def test_a_function_with_a_history_is_never_passed(lock, cli):
    change("def f(text: str):\n", "def f(text: str):\n    global rules\n    rules += '\\nMore.'\n")
    assert "can't be replayed" in lock("f", "--concurrency", "1")
    assert checked(cli)[0] == 3


def test_a_function_s_own_cache_never_stands_for_another_version(lock, cli):
    change("def answer(", "@__import__('functools').cache\ndef answer(")
    assert "keeps answers" in lock(count=120) and checked(cli)[0] == 0
    change("Rule one.", "Rule two.")
    assert [each["name"] for each in checked(cli)[1]["changes"]] == ["rules"]


@pytest.mark.slow
def test_an_experiment_is_refused_if_any_step_is_cached(lock, cli):
    lock("both")
    change("def answer(", "@__import__('functools').cache\ndef answer(")
    change("Rule one.", "Rule two.")
    for words in ["prune"], ["compare", "--model", "openai:own", "--model", "openai:b"], ["blame"]:
        done = cli(words[0], "app.py:both", *words[1:])
        assert done.returncode == 2 and "keeps answers between calls" in done.stderr
    assert cli("audit").returncode == 3
    assert cli("eval", "--stale", "--lock", "--json").json["prompts"][0]["verdict"] == "fail"


STEERED = """
import json, uuid, openai
from pathlib import Path

client = openai.OpenAI()


def ask(text):
    messages = [{"role": "user", "content": text}]
    return client.chat.completions.create(model="m", messages=messages).choices[0].message.content


def f(text: str):
    number = json.loads(ask(f"Find: {text}"))["number"]
    notes = [each.read_text() for each in Path("notes").glob(f"{number}.*")]
    return ask(f"Request {uuid.uuid4()}\\nNotes: {notes}")[:3], Ticket(number), ask(f"Describe: {text}")


class Ticket:
    def __init__(self, number):
        self.team = "first"
"""


def test_every_case_takes_the_branch_that_its_own_reply_chose(server, cli):
    def model(body):
        word, _, text = body["messages"][0]["content"].partition(": ")
        return {"Find": json.dumps({"number": text}), "Describe": f"A private story about {text}"}.get(
            word, "yes"
        )

    speak(server, model)
    Path("app.py").write_text(STEERED)
    Path("metric.py").write_text("def good(output):\n    return True\n")
    Path("cases.csv").write_text("text\n" + "".join(f"c{n}\n" for n in range(12)))
    Path("notes").mkdir()
    for n in range(12):
        Path(f"notes/c{n}.txt").write_text(f"Pay 1{n}0.99 by 2020-01-{n + 10}")
    assert (
        cli(
            "eval", "app.py:f", "cases.csv", "--metric", "metric.py:good", "--gate", "good=1", "--lock"
        ).returncode
        == 0
    )
    locked = Path("promptboard.lock").read_text()
    other = next(f"c{n}" for n in range(12) if f'Find: c{n}"' not in locked)
    assert checked(cli, "--all-cases")[0] == 0
    note = Path(f"notes/{other}.txt")
    for path, text in [
        (note, note.read_text().replace(".99", ".98")),
        (note, note.read_text().replace("2020", "1999")),
        (Path(f"notes/{other}.md"), "A new file"),
        (Path("app.py"), STEERED.replace('"first"', f"'second' if number == {other!r} else 'first'")),
    ]:
        before = path.read_text() if path.exists() else None
        path.write_text(text)
        assert checked(cli)[0] == 1, text
        path.write_text(before) if before else path.unlink()


def test_a_reply_that_is_only_passed_on_stays_out_of_the_lock(lock, server):
    speak(server, lambda body: f"A private story about {body['messages'][-1]['content'].split()[-1]}.")
    change("    return answer(text)", "    return {'story': answer(text), 'ok': True}")
    Path("cases.csv").write_text("text,expected.ok\n" + "".join(f"{n},true\n" for n in range(30)))
    assert pb.lock(pb.Suite(locate("app.py:f"), "cases.csv", gates={"accuracy": 1})).verdict == "pass"
    assert len(set(re.findall(r"story about \d+", Path("promptboard.lock").read_text()))) == 6
    assert pb.check(all_cases=True).verdict == "pass"


def test_embeddings_are_replayed_too(lock, cli, server):
    change("int(text) % 2", "int(client.embeddings.create(model='e', input=text).data[0].embedding[0]) % 2")
    lock()
    server.bodies.clear()
    assert checked(cli, "--all-cases")[0] == 0
    change("input=text", "input=text + '?'")
    assert (checked(cli)[0], server.bodies) == (1, [])


def test_a_lock_on_another_model_says_so_and_accepts_that_model(lock, cli, server):
    lock("f", "--model", "openai:b")
    assert {each["model"] for each in server.bodies} == {"b"}
    assert checked(cli)[1]["warnings"] == ["it passed on openai:b, but its own model is m"]
    change('model="m"', 'model="b"')
    assert (checked(cli)[0], checked(cli)[1]["warnings"]) == (0, [])
    change('model="b"', 'model="c"')
    assert checked(cli)[0] == 1 and cli("blame", "app.py:f", "--json").json["model"] == "openai:c"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "old", "new", "sections"),
    [
        ("f", "Be kind.", "Be BAD.", ["tone"]),
        ("f", "# Rules\nRule one.\n\n", "", ["rules"]),
        ("f", "# Tone", "# New\nBAD\n\n# Tone", ["new"]),
        ("f", "\\nCase {text}", "\\nBAD case {text}", ["user"]),
        ("both", "Rule one.", "Rule two.", ["answer:rules"]),
        ("both", "Keep numbers.", "Keep BAD numbers.", ["tidy:style"]),
        ("wrapped", "Keep numbers.", "Keep BAD numbers.", ["style"]),
    ],
)
def test_blame_names_the_section_in_any_prompt(lock, cli, name, old, new, sections):
    lock(name)
    change(old, new)
    change("Answer.", "Please answer.")
    change("Tidy it.", "Tidy it up.")
    found = cli("blame", f"app.py:{name}", "--json").json
    assert (found["verdict"], found["sections"]) == ("sections", sections)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "other"),
    [
        ('"Fact zero."', '"Fact BAD."', "data in answer"),
        ("    return answer(text)", "    return answer(text)[:2]", "output of f"),
    ],
)
def test_blame_says_when_the_cause_is_code_or_data(lock, cli, old, new, other):
    lock(count=90)
    change(old, new)
    change("Be kind.", "Be nice.")
    found = cli("blame", "app.py:f", "--json").json
    assert (found["verdict"], found["other"], found["sections"]) == ("other", [other], [])
    assert "code or retrieved data" in found["reason"]
    assert "can't be rebuilt" in cli("compare", "app.py:f").stderr


@pytest.mark.slow
def test_blame_and_audit_tell_the_model_from_an_edit(lock, cli, server):
    lock()
    change("documents", "facts")
    assert cli("audit", "--json").json["verdict"] == "steady"
    speak(server, lambda body: "no" if body.get("temperature", 1) > 0.5 else "yes")
    assert cli("blame", "app.py:f", "--json").json["verdict"] == "model"
    audit = cli("audit", "--json").json
    assert audit["verdict"] == "drift" and "Try temperature=0.5" in json.dumps(audit)
    change("Be kind.", "Be nice.")
    assert "section `tone` changed" in json.dumps(cli("audit", "--json").json)


def test_compare_with_the_lock_sends_the_old_text(lock, cli, server):
    lock(count=60)
    before = {json.dumps(each, sort_keys=True) for each in server.bodies}
    change("Rule one.", "Rule two.")
    change("messages=messages)", "messages=messages, top_p=0.5)")
    server.bodies.clear()
    assert cli("compare", "app.py:f", "--json").json["verdict"] == "worse"
    old = {json.dumps(each, sort_keys=True) for each in server.bodies if "top_p" not in each}
    assert old and old <= before


@pytest.mark.slow
def test_prune_works_across_a_function_s_prompts(lock, cli):
    lock("both", count=48)
    found = cli("prune", "app.py:both", "--margin", "0.2", "--keep", "style", "--json").json
    statuses = {each["name"]: (each["status"], each["kept"]) for each in found["sections"]}
    assert found["remove"] == ["answer:tone"] and statuses["answer:rules"][0] == "helps"
    assert statuses["tidy:style"] == ("unnecessary", "asked to keep")


def test_a_paragraph_whose_first_words_change_is_one_edit(lock, cli):
    change("# Rules\n", "Always " + "keep to the subject. " * 40 + "\n\nRemember ")
    change("# Tone\n", "")
    lock()
    change("Always keep", "Never keep")
    assert [(each["how"], each["kind"]) for each in checked(cli)[1]["changes"]] == [("edited", "section")]


def test_prune_on_the_lock_s_cases_answers_for_its_gates(lock, cli):
    change("def f(", "def kind(output):\n    return output == 'yes'\n\n\ndef f(")
    lock("f", "--metric", "app.py:kind", "--gate", "kind=0.9", count=9)
    found = cli("compare", "app.py:f", "app.py:both", "cases.csv", "--json").json
    assert list(found["metrics"]) == ["accuracy", "kind"]
    shutil.copy("cases.csv", "other.csv")
    assert "(accuracy, kind) are not used" in cli("prune", "app.py:f", "other.csv").stderr


def test_a_model_that_varies_by_case_is_named_and_never_made_up(lock, cli, server):
    change('model="m"', 'model="big" if "0" in text else "m"')
    lock()
    change('"big"', '"BAD"')
    found = cli("blame", "app.py:f", "--json").json
    assert [each["name"] for each in found["changes"]] == ["setting model"]
    assert {each["model"] for each in server.bodies} == {"big", "m", "BAD"}


def test_the_order_of_a_schema_s_fields_is_a_setting(lock, cli):
    change("messages=messages)", "messages=messages, response_format={'properties': {'a': {}, 'b': {}}})")
    lock()
    change("'a': {}, 'b': {}", "'b': {}, 'a': {}")
    assert [(each["name"], each["kind"]) for each in checked(cli)[1]["changes"]] == [
        ("response_format", "setting")
    ]


def test_the_longest_reply_is_a_sample(lock, cli, server):
    speak(
        server,
        lambda body: (
            "Story " + (case := body["messages"][-1]["content"].split()[-1]) * (300 if case == "17" else 1)
        ),
    )
    change("    return answer(text)", "    return {'story': answer(text)[:5000], 'ok': True}")
    Path("cases.csv").write_text("text,expected.ok\n" + "".join(f"{n},true\n" for n in range(40)))
    assert cli("eval", "app.py:f", "cases.csv", "--gate", "accuracy=1", "--lock").returncode == 0
    change("[:5000]", "[:200]")
    assert checked(cli)[0] == 1


def test_the_dashboard_knows_the_prompts_inside_a_locked_function(lock):
    lock("both", count=3)
    pb.tracing.enable(capture=True)
    locate("app.py:both")("1")
    pb.tracing.disable()
    assert client_of().get("/").text.count("Locked inside both") == 2


def test_examples_and_a_moved_hole_are_restored(server, cli):
    helpdesk.set_up(server)
    cli(*helpdesk.LOCK)
    good = server.answer
    server.answer = lambda body: completion("legal") if "my bill" in str(body) else good(body)
    change("my invoice", "my bill")
    change("Question from a customer: $question", "$question (a customer asks)")
    found = cli("blame", "app.py:support", "--json").json
    assert found["sections"] == ["classify:examples"] and {each["kind"] for each in found["changes"]} == {
        "section"
    }
