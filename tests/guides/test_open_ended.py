"""The commands of docs/guides/zh/open-ended.md, with a scripted server in place of the local models."""

import re
import shlex
import shutil

from tests.support.guides import ROOT

FACTS = "签收后7天内可以退货，由本店承担寄回的费用，付款后48小时内寄出，满99元包邮，保修2年，可以开电子发票。"
MODELS = {"local:granite-350m": "openai:tested", "local:granite-2b": "openai:judge"}


def test_the_guide_runs_through_all_three_dimensions(server, cli):
    shutil.copytree(ROOT / "examples/support_zh", ".", dirs_exist_ok=True)
    server.answer = lambda body: "yes" if body["model"] == "judge" else FACTS
    guide = (ROOT / "docs/guides/zh/open-ended.md").read_text("utf-8").replace("\\\n", "")
    commands = [shlex.split(each)[1:] for each in re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)]

    literal, judged, full = (cli(*(MODELS.get(e, e) for e in words), "--json").json for words in commands)

    assert literal["metrics"]["keywords"]["value"] < judged["metrics"]["keywords"]["value"] == 1
    assert full["verdict"] == "pass"
    assert full["metrics"].keys() == {"keywords", "forbidden", "stability", "robustness"}
