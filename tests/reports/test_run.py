import csv
import io
from dataclasses import replace
from datetime import date
from html.parser import HTMLParser

import pytest
from rich.cells import cell_len
from rich.console import Console

import promptboard as pb
from promptboard.core.messages import Usage
from promptboard.errors import UsageError
from promptboard.evals.results import GateResult
from promptboard.reports import text
from promptboard.reports.formats import FORMATS, PAGE, SUMMARY, OutputFormat, as_text, write_report
from promptboard.reports.renderers.terminal import print_blocks
from promptboard.reports.sheet import write_csv
from promptboard.reports.views import blocks_of
from promptboard.reports.views.gates import explain_gate
from tests.support.runs import STARTED, everywhere, outage, run_of, score, trial


def printed(run, encoding="utf-8"):
    file = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    print_blocks(blocks_of(run, SUMMARY), Console(file=file, width=80, force_terminal=False))
    file.seek(0)
    return file.read()


def write_html(run, path):
    write_report(run, "html", path)


class Page(HTMLParser):
    def __init__(self, run, folder):
        super().__init__()
        write_html(run, folder / "report.html")
        self.source = (folder / "report.html").read_text("utf-8")
        self.elements, self.text = [], ""
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.elements if attribute in attrs]


def sheet(run, folder):
    write_csv(run, folder / "run.csv")
    with (folder / "run.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_terminal_shows_five_worst_cases_and_counts_the_rest():
    wrong = [trial(f"bad {n}", got="loans", notes={"accuracy": "another team"}) for n in range(8)]
    out = printed(run_of(trial("fine"), *wrong))
    assert "bad 4" in out and "bad 5" not in out and "fine" not in out
    assert all(part in out for part in ("My card is lost", "cards", "loans", "another team", "and 3 more"))


def test_repeats_of_one_case_take_one_place_among_the_worst():
    out = printed(run_of(*(trial(got="loans", repeat=n) for n in range(3)), repeat=5))
    assert out.count("row 2") == 1 and "in 3 of 5 repeats" in out


def test_errors_are_grouped_by_message_and_not_shown_as_wrong():
    out = printed(run_of(outage("a"), outage("b"), outage("c", "timed out")))
    assert "Worst cases" not in out
    assert "2×  429: slow down (a, b)" in out and "1×  timed out (c)" in out


def test_a_run_without_gates_claims_no_pass(tmp_path):
    run = run_of(trial())
    assert printed(run).splitlines()[-1].startswith("DONE  No gate was set")
    assert "banner done" in Page(run, tmp_path).values("class")


def test_the_verdict_comes_last_with_its_reason():
    gates = [GateResult("accuracy", 0.9, score(0.8996), "fail")]
    out = printed(run_of(trial(), gates=gates, verdict="fail", warnings=["Few cases."], stopped="No quota."))
    assert "Few cases." in out and "No quota." in out
    assert out.splitlines()[-1] == "FAIL  accuracy is 0.899600, and needs at least 0.9."


def test_an_inconclusive_gate_says_what_the_score_could_be():
    gate = GateResult("accuracy", 0.85, score(80 / 90, unscored=10, most=0.9), "inconclusive")
    assert "10 unscored trials it could be 0.800 to 0.900" in explain_gate(gate)


def test_an_unknown_cost_is_never_zero(tmp_path):
    run = run_of(trial(cost=None), cost=None)
    for view in (printed(run), Page(run, tmp_path).text, sheet(run, tmp_path)[0]["cost"]):
        assert "unknown" in view and "$0" not in view


def test_stored_answers_are_told_apart_from_calls():
    out = printed(run_of(trial(replied=STARTED.timestamp() - 60), trial(), calls=1))
    assert "1 sent (1 answer came from the store)" in out
    assert "store" not in printed(run_of(trial(replied=None, usage=Usage()), calls=0))
    assert "0 sent (1 answer came from the store)" in printed(run_of(trial(replied=None), calls=0))


def test_of_very_many_slices_the_weakest_are_shown(tmp_path):
    run = run_of(trial(), slices={f"t{n:03}": {"accuracy": score(1 - n / 500)} for n in range(500)})
    for view in (printed(run), Page(run, tmp_path).text):
        assert "t499" in view and "t000" not in view
    assert "and 490 more" in printed(run)


def test_chinese_fits_eighty_columns_without_trailing_spaces():
    lines = printed(everywhere("我的银行卡丢了" * 40)).splitlines()
    assert any("我的银行卡丢了" in line for line in lines)
    assert all(cell_len(line) <= 80 and line == line.rstrip() for line in lines)


def test_markup_and_escape_codes_stay_text_in_the_terminal():
    out = printed(everywhere("[red]:cat:\x1b[2J\x9b\r[/x]"))
    assert r"[red]:cat:\x1b[2J\x9b\r[/x]" in out
    assert not set(out) & set("\x1b\x9b🐈")


def test_an_ascii_pipe_gets_escapes_instead_of_a_crash():
    assert r"\u5c0f\u660e" in printed(everywhere("小明"), "ascii")


def test_lone_surrogates_are_spelled_out_in_every_view(tmp_path):
    run = everywhere("a\ud83db")
    for view in (printed(run), Page(run, tmp_path).text, sheet(run, tmp_path)[0]["output"]):
        assert r"a\ud83db" in view


def test_a_run_with_nothing_scored_still_has_every_view(tmp_path):
    nothing = {"accuracy": score(None, scored=0)}
    run = run_of(metrics=nothing, slices={"a": nothing, "b": {}}, verdict="inconclusive")
    assert "unscored" in printed(run) and "unscored" in Page(run, tmp_path).text
    assert sheet(run, tmp_path) == []


def test_html_in_a_reply_stays_text_in_the_page(tmp_path):
    words = "'\"><script>小明</script><img>"
    page = Page(everywhere(words), tmp_path)
    tags = [tag for tag, _ in page.elements]
    assert words in page.text
    assert tags.count("script") == 1 and "img" not in tags


def test_the_page_loads_nothing_else(tmp_path):
    page = Page(everywhere("words"), tmp_path)
    assert page.values("src") + page.values("href") == []
    assert "url(" not in page.source and "@import" not in page.source


def test_the_page_lists_cases_worst_first(tmp_path):
    graded = [trial(scores={"accuracy": value}) for value in (1, None, 0.5, 0)]
    page = Page(run_of(outage("x"), *graded), tmp_path)
    assert page.values("data-outcome") == ["wrong", "partial", "error", "unscored", "perfect"]


def test_zero_is_full_marks_where_lower_is_better(tmp_path):
    run = run_of(trial(scores={"made_up": 0}), metrics={"made_up": score(0, lower_is_better=True)})
    assert Page(run, tmp_path).values("data-outcome") == ["perfect"]


def test_a_huge_run_makes_a_small_page_that_says_so(tmp_path, monkeypatch):
    monkeypatch.setitem(FORMATS, "html", OutputFormat(replace(PAGE, trials=300)))
    page = Page(run_of(*[trial()] * 9_999, trial("the bad one", got="x" * 5_000_000)), tmp_path)
    assert len(page.source) < 2_000_000
    assert all(part in page.text for part in ("the bad one", "300 of 10,000", "4,990,000 more characters"))


def test_many_long_replies_make_a_bounded_page_with_every_case(tmp_path, monkeypatch):
    monkeypatch.setattr("promptboard.reports.views.trials.MAX_TEXT", 200_000)
    page = Page(run_of(*[trial(got="x" * 50_000)] * 90), tmp_path)
    assert len(page.source) < 400_000 and "the first 2,000 characters" in page.text
    assert page.source.count('<!--<details class="case"') == 90


def test_the_sheet_has_a_row_per_trial_and_opens_in_excel(tmp_path):
    first, second = sheet(run_of(trial(message="小明,\n你好", tags=("a", "b")), outage("x")), tmp_path)
    assert (tmp_path / "run.csv").read_bytes().startswith(b"\xef\xbb\xbfid,repeat,tags,input.message,")
    assert (first["input.message"], first["tags"], first["score.accuracy"]) == ("小明,\n你好", "a|b", "1.0")
    assert (second["status"], second["score.accuracy"], second["error"]) == ("error", "", "429: slow down")


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "\t=1", "＝1+1"])
def test_formulas_stay_text_in_the_sheet(tmp_path, formula):
    assert sheet(run_of(trial(got=formula)), tmp_path)[0]["output"] == f"'{formula}"


@pytest.mark.parametrize("number", [-5, "-5", -0.25, "-1e-3"])
def test_numbers_stay_numbers_in_the_sheet(tmp_path, number):
    assert sheet(run_of(trial(got=number)), tmp_path)[0]["output"] == str(number)


@pytest.mark.parametrize("character", ["x", "🙂"])
def test_a_long_reply_fits_an_excel_cell(tmp_path, character):
    cell = sheet(run_of(trial(got=character * 100_000)), tmp_path)[0]["output"]
    assert len(cell.encode("utf-16-le")) // 2 <= 32_767 and cell.endswith("more characters]")


@pytest.mark.parametrize("write", [write_csv, write_html])
def test_writers_make_folders_and_name_a_path_that_fails(tmp_path, write):
    path = tmp_path / "new" / "folder" / "out"
    write(run_of(trial()), path)
    assert path.is_file()
    with pytest.raises(UsageError, match=r"inside.*is not a folder"):
        write(run_of(trial()), path / "inside")


def test_figures_never_round_to_perfect_or_free():
    assert [text.score(v) for v in (0.99999, 1, 0.00001, 0)] == ["0.999", "1.000", "0.001", "0.000"]
    assert [text.money(v) for v in (0, 1e-6, 0.0123, 12)] == ["$0", "under $0.0001", "$0.0123", "$12.00"]


def test_durations_and_values_read_plainly():
    assert [text.duration(s) for s in (0.25, 3.14, 119.9, 7260)] == [
        "250 ms",
        "3.1 s",
        "2 min 0 s",
        "2 h 1 min",
    ]
    assert text.compact({"名": date(2026, 3, 2)}) == '{"名": "2026-03-02"}'


def test_unscored_answers_with_no_gate_give_the_real_reason():
    def judged(output):
        return None

    text = as_text(pb.Suite(lambda text: text, [{"text": "a"}], metrics=[judged]).run())
    assert "INCONCLUSIVE  Some answers got no score of judged" in text and "No gate was set" not in text
