"""The command, against a server: repair, another model, limits, resuming, and functions."""

import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support.scripted_server import asked

APP = '''import promptboard as pb


@pb.prompt(model="openai:big")  # Ours.
def sort(text: str) -> str:
    """Sort it.

    # Rules
    - ALPHA
    - BETA

    # Tone
    Be kind to everybody who writes.
    """
'''
PRICES = ("--price", "openai:big=10,10", "--price", "openai:small=1,1")


def number(body):
    return int(re.findall(r"\d+", asked(body))[-1])


def system(body):
    return body["messages"][0]["content"]


def by_rules(body):
    """A fifth of the cases needs each rule."""
    needed = {0: "ALPHA", 1: "BETA", 2: "GAMMA"}.get(number(body) % 5, "")
    return (
        "yes" if needed in system(body) and not ("NOISE" in system(body) and number(body) % 5 == 3) else "no"
    )


@pytest.fixture(autouse=True)
def project(server):
    Path("app.py").write_text(APP)
    Path("cases.csv").write_text("text,expected\n" + "".join(f"{n},yes\n" for n in range(160)))
    server.answer = by_rules


def lock(cli, target="app.py:sort", *flags):
    assert cli("eval", target, "cases.csv", "--gate", "accuracy=0.5", "--lock", *flags).returncode == 0


def test_blame_offers_no_repair_that_too_few_cases_could_prove(cli):
    Path("cases.csv").write_text("text,expected\n" + "".join(f"{n},yes\n" for n in range(39)))
    lock(cli)
    Path("app.py").write_text(APP.replace("- ALPHA\n    - BETA", "- NOISE"))
    blamed = cli("blame", "app.py:sort", "--json").json
    assert (blamed["sections"], blamed["repair"]) == (["rules"], "")


@pytest.mark.slow
def test_blame_offers_a_repair_that_keeps_what_the_edit_fixed(cli):
    lock(cli)
    Path("app.py").write_text(APP.replace("- ALPHA\n    - BETA", "- GAMMA\n    - NOISE"))
    blamed = cli("blame", "app.py:sort", "--json")
    assert blamed.json["repair"] == "promptboard optimize app.py:sort --section rules"
    assert blamed.json["repair"] in blamed.stderr
    done = cli(*blamed.json["repair"].split()[1:], "--write", "--json")
    assert (done.returncode, done.json["verdict"], done.json["after"]["score"]) == (0, "better", 1)
    repair = done.json["repair"]
    assert repair["won_back"] == repair["broken"] > 0 and repair["kept"] == repair["fixed"] > 0
    assert sorted(re.findall(r"- (\w+)", Path("app.py").read_text())) == ["ALPHA", "BETA", "GAMMA"]
    assert not any("undoes" in each for each in done.json["warnings"])


@pytest.mark.parametrize(
    ("edited", "section"),
    [
        (APP.replace("    # Rules\n    - ALPHA\n    - BETA\n\n", ""), "rules"),
        (APP.replace("    # Tone", "    # New\n    NOISE\n\n    # Tone"), "new"),
    ],
)
def test_a_removed_or_added_section_is_put_right(cli, edited, section):
    lock(cli)
    Path("app.py").write_text(edited)
    assert cli("optimize", "app.py:sort", "--section", section, "--write").returncode == 0
    assert Path("app.py").read_text() == APP and cli("check").returncode == 0


def test_a_repair_that_undoes_the_whole_edit_says_so(cli):
    lock(cli)
    Path("app.py").write_text(APP.replace("- BETA", "- Legal needs this."))
    assert 'undoes the whole edit of "rules"' in cli("optimize", "app.py:sort", "--section", "rules").stdout


@pytest.mark.slow
@pytest.mark.parametrize(("model", "is_warned"), [("openai:small", True), ("openai:big", False)])
def test_writing_what_was_proved_on_another_model_gets_a_warning(cli, model, is_warned):
    Path("app.py").write_text(APP.replace("Be kind", "NOISE"))
    done = cli("optimize", "app.py:sort", "cases.csv", "--model", model, "--write", "--json")
    assert (
        done.json["written"] and any("only" in e and model in e for e in done.json["warnings"]) == is_warned
    )


@pytest.mark.slow
def test_so_does_writing_what_was_proved_on_the_locks_model(cli):
    lock(cli, "app.py:sort", "--model", "openai:small")
    Path("app.py").write_text(APP.replace("Be kind", "NOISE"))
    assert "tested on openai:small only" in cli("optimize", "app.py:sort", "--write").stderr


@pytest.mark.slow
def test_a_locked_prompt_moves_to_a_cheaper_model_with_what_that_needs(cli, server):
    lock(cli)
    server.answer = lambda body: (
        by_rules(body) if body["model"] == "big" or len(body["messages"]) > 2 else "no"
    )
    command = ("optimize", "app.py:sort", "--goal", "tokens", "--model", "openai:small", "--json")
    unpriced = cli(*command)
    assert unpriced.returncode == 2 and "--price" in unpriced.stderr
    done = cli(*command, *PRICES, "--write")
    assert done.json["verdict"] == "cheaper"
    assert (done.json["before"]["model"], done.json["after"]["model"]) == ("openai:big", "openai:small")
    assert {each["name"] for each in done.json["changes"]} == {"examples", "tone", "model"}
    assert '@pb.prompt(model="openai:small", examples=[' in Path("app.py").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(("answer", "prices"), [("no", PRICES), (None, ("--price", "5,5"))])
def test_a_model_that_is_worse_or_no_cheaper_is_not_taken(cli, server, answer, prices):
    lock(cli)
    server.answer = lambda body: answer if answer and body["model"] == "small" else by_rules(body)
    done = cli(
        "optimize", "app.py:sort", "--goal", "tokens", "--model", "openai:small", *prices, "--write", "--json"
    )
    assert done.json["verdict"] == "none" and Path("app.py").read_text() == APP


@pytest.mark.slow
def test_a_dry_run_sends_nothing_and_its_estimate_is_the_most(cli, server):
    Path("app.py").write_text(APP.replace("kind", "NOISE"))
    estimate = cli("optimize", "app.py:sort", "cases.csv", "--dry-run", "--json").json
    assert server.bodies == []
    done = cli("optimize", "app.py:sort", "cases.csv", "--json")
    assert 0 < done.json["calls"] == len(server.bodies) <= estimate["estimated_calls"]
    again = cli("optimize", "app.py:sort", "cases.csv", "--json", "--write")
    assert (again.json["calls"], again.json["changes"]) == (0, done.json["changes"])
    assert "NOISE" not in Path("app.py").read_text()


def test_a_limit_that_is_too_low_exits_with_3(cli, server):
    done = cli("optimize", "app.py:sort", "cases.csv", "--max-calls", "30", "--json")
    assert (done.returncode, done.json["verdict"], server.bodies) == (3, "none", [])


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_search_resumes_with_the_same_result(cli, server, stop):
    Path("app.py").write_text(APP.replace("kind", "NOISE"))
    words, reached = (
        ["optimize", "app.py:sort", "cases.csv", "--max-calls", "400", "--json"],
        threading.Event(),
    )
    server.answer = lambda body: (len(server.bodies) > 100 and reached.set()) or by_rules(body)
    with subprocess.Popen(
        [sys.executable, "-m", "promptboard", *words], stderr=subprocess.DEVNULL
    ) as process:
        assert reached.wait(100)
        process.send_signal(stop)
    resumed, sent = cli(*words).json, len(server.bodies)
    whole = cli(*words, "--fresh").json
    assert resumed["changes"] == whole["changes"] != [] and sent <= whole["calls"] + 8


@pytest.mark.slow
def test_a_source_that_changes_during_the_search_is_not_written(cli, server):
    Path("app.py").write_text(noisy := APP.replace("kind", "NOISE"))

    def answer(body):
        Path("app.py").write_text(noisy + "# A note.\n")
        return by_rules(body)

    server.answer = answer
    done = cli("optimize", "app.py:sort", "cases.csv", "--write", "--json")
    assert (done.returncode, done.json["verdict"], done.json["written"]) == (2, "better", [])
    assert "has changed since" in done.stderr and Path("app.py").read_text() == noisy + "# A note.\n"


FUNCTION = """import openai

client = openai.OpenAI()
RULES = (
    "Sort it.\\n\\n# Rules\\nALPHA BETA GAMMA\\n\\n"
    "# Tone\\nNOISE"  # Since May.
)


def sort(text):
    messages = [{"role": "system", "content": RULES}, {"role": "user", "content": f"Case {text}"}]
    return client.chat.completions.create(model="big", messages=messages).choices[0].message.content
"""


def test_a_functions_string_is_edited(cli):
    Path("app.py").write_text(FUNCTION)
    done = cli("optimize", "app.py:sort", "cases.csv", "--write", "--json")
    assert (done.returncode, done.json["written"]) == (0, ["app.py"])
    assert Path("app.py").read_text() == FUNCTION.replace('\\n\\n"\n    "# Tone\\nNOISE', "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "message"),
    [
        (FUNCTION + 'OLD = "Sort it.\\n\\n# Rules\\nALPHA BETA GAMMA\\n\\n# Tone\\nNOISE"\n', "in 2 places"),
        (
            FUNCTION.replace('NOISE"', 'noise"').replace(": RULES", ': RULES.replace("noise", "NOI" "SE")'),
            "not found in one piece",
        ),
        (
            FUNCTION.replace(": RULES", ': RULES + "x" * ("Tone" not in RULES)'),
            "doesn't send what was tested",
        ),
    ],
    ids=["twice", "computed", "changed on its way"],
)
def test_an_edit_that_is_not_sure_to_be_what_was_tested_is_refused(cli, source, message):
    Path("app.py").write_text(source)
    done = cli("optimize", "app.py:sort", "cases.csv", "--write", "--section", "tone")
    assert done.returncode == 2 and message in done.stderr and Path("app.py").read_text() == source


@pytest.mark.slow
def test_a_function_gets_examples_in_its_own_format_which_later_scores_leave_out(cli, server):
    source = FUNCTION.replace(": RULES", ": RULES.format()").replace("return client", "reply = client")
    Path("app.py").write_text(f'import json\n{source}    return json.loads(reply)["label"]\n')
    server.answer = lambda body: (
        '{"label": "yes"}' if '-> {"label": "yes"}' in system(body) or number(body) % 2 else '{"label": "no"}'
    )
    done = cli("optimize", "app.py:sort", "cases.csv", "--write", "--json")
    assert done.returncode == 0 and '-> {{\\"label\\": \\"yes\\"}}' in Path("app.py").read_text()
    run = cli("eval", "app.py:sort", "cases.csv", "--gate", "accuracy=1", "--lock", "--json").json
    assert (run["verdict"], run["cases"], run["calls"] < 160) == (
        "pass",
        160 - len(done.json["examples"]),
        True,
    )
    assert cli("check").returncode == 0


@pytest.mark.slow
def test_a_function_with_two_prompts_is_repaired_by_the_name_that_blame_gives(cli, server):
    source = FUNCTION.replace("NOISE", "Be kind.").replace("def sort", "def ask")
    source += APP.replace("def sort", "def tidy").replace("- ALPHA\n    - BETA", "ALPHA BETA GAMMA")
    source += "\n\ndef sort(text):\n    return min(tidy(text), ask(text))\n"
    Path("app.py").write_text(source)
    lock(cli)
    Path("app.py").write_text(source.replace("Be kind.", "Be kind. NOISE"))
    assert cli("optimize", "app.py:sort", "--section", "ask:tone", "--write").returncode == 0
    Path("app.py").write_text(Path("app.py").read_text().replace("to everybody", "NOISE"))
    assert cli("optimize", "app.py:sort", "--section", "tidy:tone", "--write").returncode == 0
    assert Path("app.py").read_text() == source


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "rule", "written"),
    [
        ("RULES % ()", "Be 100% MAGIC.", "NOISE\\nBe 100%% MAGIC."),
        ('RULES.format() if text == "7" else RULES', "Say {MAGIC}.", None),
    ],
)
def test_a_rule_is_written_only_if_every_case_can_still_be_sent(cli, server, content, rule, written):
    Path("app.py").write_text(source := FUNCTION.replace(": RULES", f": {content}"))
    server.answer = lambda body: rule if body["model"] == "w" else "yes" if "MAGIC" in system(body) else "no"
    done = cli("optimize", "app.py:sort", "cases.csv", "--write", "--section", "tone", "--writer", "openai:w")
    assert done.returncode == (0 if written else 2)
    assert Path("app.py").read_text() == source.replace("NOISE", written or "NOISE")


@pytest.mark.slow
@pytest.mark.parametrize(("days", "is_written"), [("7", True), ("60", False)])
def test_the_numbers_in_an_edit_must_be_sent_as_tested_though_times_differ(cli, server, days, is_written):
    content = ': RULES.replace("60", "30") + f"\\n\\n# Now\\n{time.time_ns()}"'
    source = "import time\n" + FUNCTION.replace("NOISE", "Within 30 days.").replace(": RULES", content)
    Path("app.py").write_text(source)
    rule = f"Within {days} days."
    server.answer = lambda body: rule if body["model"] == "w" else "yes" if rule in system(body) else "no"
    done = cli("optimize", "app.py:sort", "cases.csv", "--write", "--section", "tone", "--writer", "openai:w")
    assert ("doesn't send what was tested" in done.stderr) != is_written
    assert (rule in Path("app.py").read_text()) == is_written


@pytest.mark.slow
def test_a_file_that_a_function_reads_is_edited_in_its_encoding(cli):
    text = "判断消息的类别，只回答一个词。\r\n\r\n# 规则\r\nALPHA BETA GAMMA\r\n\r\n"
    text += "# 语气\r\nNOISE 态度要友好。\r\n"
    Path("rules.md").write_bytes(text.encode("gbk"))
    Path("app.py").write_text(FUNCTION.replace(": RULES", ': open("rules.md", encoding="gbk").read()'))
    assert cli("optimize", "app.py:sort", "cases.csv", "--write").returncode == 0
    assert Path("rules.md").read_bytes().decode("gbk") == text.partition("\r\n# 语气")[0]


def test_a_repair_is_judged_on_new_replies_and_not_on_those_that_passed(cli, server):
    lock(cli)
    Path("app.py").write_text(APP.replace("ALPHA", "X").replace("BETA", "Y"))
    assert cli("eval", "app.py:sort").returncode == 1
    server.answer = lambda body: "no"
    assert cli("optimize", "app.py:sort", "--section", "rules", "--json").json["verdict"] == "none"
