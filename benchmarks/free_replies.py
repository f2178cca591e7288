"""How often the reader turns down a real model's replies, when no grammar constrains them.

    python benchmarks/free_replies.py ask DATA replies.jsonl [--half development]
    python benchmarks/free_replies.py read replies.jsonl > outputs.txt

DATA holds the folders clinc150, crosswoz_intent_zh, gsm8k, cmath_zh, stsb_en_zh and ocnli_zh, each with a
rows.jsonl. The development half takes the even rows, and the test half the odd ones. "read" uses only public
names, so it also runs on an older release: put that on PYTHONPATH, and compare the two outputs.
"""

import argparse
import asyncio
import json
import sys
from collections import Counter
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

import promptboard as pb
from promptboard.testing import ScriptedModel


class Query(BaseModel):
    topic: str
    is_question: bool
    place: str | None = None
    keywords: list[str] = []


class Solution(BaseModel):
    formula: str
    answer: float


class Mention(BaseModel):
    name: str
    kind: str


Topic = Literal["banking", "travel", "kitchen", "work", "other"]
ChineseTopic = Literal["餐馆", "酒店", "景点", "交通", "其他"]
QUERIES, CHINESE_QUERIES = ("clinc150", "{text}"), ("crosswoz_intent_zh", "{text}")
SUMS, CHINESE_SUMS = ("gsm8k", "{problem}"), ("cmath_zh", "{problem}")
# A name, the return type, the prompt, and the data with how a row is written.
TASKS = [
    ("en label", Topic, "Name the topic of the query.", *QUERIES),
    ("en bool", bool, "Do the two sentences say the same?", "stsb_en_zh", "{a_en}\n{b_en}"),
    ("en int", int, "Solve the problem.", *SUMS),
    ("en float", float, "Rate how alike the sentences are, from 0 to 5.", "stsb_en_zh", "{a_en}\n{b_en}"),
    ("en list", list[str], "List the key words of the query.", *QUERIES),
    ("en numbers", list[float], "List the numbers in the problem.", *SUMS),
    ("en optional", str | None, "Quote the place or the time that the query names, if any.", *QUERIES),
    ("en object", Query, "Describe the query.", *QUERIES),
    ("en formula", Solution, "Solve the problem. Write the formula in LaTeX.", *SUMS),
    ("en objects", list[Mention], "List who and what the sentence mentions.", "stsb_en_zh", "{a_en}"),
    ("zh label", ChineseTopic, "判断这句话的话题。", *CHINESE_QUERIES),
    ("zh bool", bool, "第二句话能从第一句话推出来吗？", "ocnli_zh", "{premise}\n{claim}"),
    ("zh int", int, "解答这道应用题。", *CHINESE_SUMS),
    ("zh float", float, "给两句话的相似程度打分，从 0 到 5。", "stsb_en_zh", "{a_zh}\n{b_zh}"),
    ("zh list", list[str], "列出这句话的关键词。", *CHINESE_QUERIES),
    ("zh numbers", list[float], "列出题目中的所有数字。", *CHINESE_SUMS),
    ("zh optional", str | None, "如果这句话提到了地点，摘出地点的名称。", *CHINESE_QUERIES),
    ("zh object", Query, "描述用户的这句话。", *CHINESE_QUERIES),
    ("zh formula", Solution, "解答这道应用题，算式用 LaTeX 书写。", *CHINESE_SUMS),
    ("zh objects", list[Mention], "列出这句话提到的人和事物。", "stsb_en_zh", "{a_zh}"),
]


def define(hint, text, **options):
    def task(text: str):
        pass

    task.__doc__, task.__annotations__["return"] = text, hint
    return pb.prompt(**options)(task)


async def ask(arguments):
    from promptboard.core.messages import Request
    from promptboard.models.model import adapter_of

    model = adapter_of(pb.Model(arguments.model))
    with arguments.replies.open("w", encoding="utf-8") as file:
        for turn in range(arguments.each):
            for number, (name, hint, text, folder, row_form) in enumerate(TASKS):
                rows = (arguments.data / folder / "rows.jsonl").read_text("utf-8").splitlines()
                rows = rows[arguments.half == "test" :: 2]
                row = json.loads(rows[(turn * 7 + number * 31) % len(rows)])
                messages = define(hint, text).render(row_form.format(**row)).messages
                settings = {"max_tokens": 200, "temperature": 0.7, "seed": turn}
                reply = await model.complete(Request(tuple(messages), None, settings))
                record = {"task": name, "reply": reply.text, "finish": reply.finish}
                print(json.dumps(record, ensure_ascii=False), file=file, flush=True)


def read(arguments):
    hints = {name: hint for name, hint, *_ in TASKS}
    counts = Counter()
    for number, line in enumerate(arguments.replies.read_text("utf-8").splitlines()):
        record = json.loads(line)
        output = outcome = "cut off"
        if record["finish"] == "stop":
            task = define(hints[record["task"]], "Answer.", model=ScriptedModel(record["reply"]), reasks=0)
            try:
                output, outcome = repr(task("")), "read"
            except pb.errors.OutputError:
                output = outcome = "asked again"
        counts[record["task"][:2], outcome] += 1
        print(number, record["task"], output, sep="\t")
    for (language, outcome), count in sorted(counts.items()):
        print(language, outcome, count, file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(dest="command", required=True)
    asking = commands.add_parser("ask")
    asking.add_argument("data", type=Path)
    asking.add_argument("replies", type=Path)
    asking.add_argument("--half", choices=["development", "test"], default="test")
    asking.add_argument("--each", type=int, default=15, help="replies for each of the 20 tasks")
    asking.add_argument("--model", default="local:granite-350m")
    commands.add_parser("read").add_argument("replies", type=Path)
    arguments = parser.parse_args()
    if arguments.command == "ask":
        asyncio.run(ask(arguments))
    else:
        read(arguments)
