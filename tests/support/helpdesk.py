"""An application that keeps its prompts in every usual place, and seeded edits and refactorings of it."""

import json
import random
import re
from pathlib import Path

from tests.support.protocols import speak

FILES = {
    "app.py": '''
import json
import uuid
from datetime import date
from pathlib import Path
from string import Template

from openai import OpenAI

import promptboard as pb
from texts import Voice, legal_note

HERE = Path(__file__).parent
client = OpenAI()
instructions = """Sort each question into a topic.

# Topics
Money is billing, and parcels are shipping.

# Format
Give one lower case word."""
layout = Template("Question from a customer: $question")
shots = [
    {"role": "user", "content": "Where is my invoice today"},
    {"role": "assistant", "content": "billing"},
]
fields = {"text": {"type": "string", "description": "The whole answer here"}}
schema = {"type": "object", "properties": fields}
tools = [{"type": "function", "function": {"name": "escalate", "description": "Call a person for help"}}]
teams = {"billing": "Finance desk upstairs", "shipping": "Depot desk outside", "legal": "Counsel desk abroad"}


@pb.prompt(model="openai:small", temperature=0.2)
def polish(draft: str) -> str:
    """Polish the draft a little.

    # Limits
    Keep every fact as written.
    """


def classify(question):
    user = {"role": "user", "content": layout.substitute(question=question)}
    messages = [{"role": "system", "content": instructions}, *shots, user]
    response = client.chat.completions.create(
        model="sorter", messages=messages, temperature=0.1, max_tokens=11
    )
    return response.choices[0].message.content


def answer(question, topic):
    facts = json.loads((HERE / "facts.json").read_text())[topic]
    system = (HERE / "answer.md").read_text() + Voice.tone
    system += f"\\n\\n# Context\\nToday is {date.today()}. Trace {uuid.uuid4()} ends here.\\n{facts}"
    if "lawyer" in question:
        system += legal_note()
    response = client.chat.completions.create(
        model="writer",
        messages=[{"role": "system", "content": system}, {"role": "user", "content": question}],
        response_format={"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}},
        tools=tools,
        top_p=0.9,
    )
    return json.loads(response.choices[0].message.content)["text"]


def support(question: str) -> dict:
    topic = classify(question)
    text = answer(question, topic)
    if len(question) > 33:
        text = polish(text)
    return {"topic": topic, "team": teams[topic], "text": text}
''',
    "texts.py": """
class Voice:
    tone = "\\n# Tone\\nBe warm and very brief."


def legal_note():
    return "\\nNever admit any fault."
""",
    "answer.md": "Answer the customer in full.\n\n# Rules\nQuote prices in euros only.\n\n"
    "# 语言\n请用客户的语言回答问题。\n",
    "facts.json": json.dumps(
        {
            "billing": "Refunds take five days.",
            "shipping": "Parcels leave at noon.",
            "legal": "Disputes go to court.",
        }
    ),
}
QUESTIONS = [
    *(f"Why was I charged {n} euros?" for n in range(10)),
    *(f"Where is parcel {n}?" for n in range(10)),
    "My lawyer wants the money.",
    "I will sue you.",
    "Where is the parcel that I ordered for my aunt?",
]
LOCK = ("eval", "app.py:support", "cases.csv", "--gate", "accuracy=0.9", "--lock")

# Each text reaches a model or the output in at least one case.
TEXTS = {
    "variable": (
        "app.py",
        ["Sort each question into a topic", "Money is billing, and", "Give one lower case word"],
    ),
    "attribute": ("texts.py", ["Be warm and very brief"]),
    "file": (
        "answer.md",
        ["Answer the customer in full", "Quote prices in euros only", "请用客户的语言回答问题"],
    ),
    "template": ("app.py", ["Question from a customer", "Where is my invoice today"]),
    "second call": ("app.py", ["ends here", "Today is", "The whole answer here", "Call a person for help"]),
    "rare branch": ("texts.py", ["Never admit any fault"]),
    "our own prompt": ("app.py", ["Polish the draft a little", "Keep every fact as written"]),
    "data": ("facts.json", ["Refunds take five days", "Parcels leave at noon", "Disputes go to court"]),
    "output": ("app.py", ["Finance desk upstairs", "Counsel desk abroad"]),
}
SETTINGS = [
    "temperature=0.1",
    "temperature=0.2",
    "max_tokens=11",
    "top_p=0.9",
    'model="sorter',
    'model="writer',
]


def topic_of(text):
    return "legal" if "sue you" in text else "shipping" if "arcel" in text else "billing"


def set_up(server):
    def model(body):
        last = body["messages"][-1]["content"]
        if body["model"].startswith("sorter"):
            return topic_of(last)
        return json.dumps({"text": f"About: {last}"}) if "tools" in body else f"Polished {last}"

    speak(server, model)
    write(FILES)
    Path("cases.csv").write_text(
        "question,expected.topic\n" + "".join(f"{q},{topic_of(q)}\n" for q in QUESTIONS)
    )


def write(files):
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")


def _replaced(files, name, old, new):
    assert old in files[name] and old != new, old
    return files | {name: files[name].replace(old, new)}


def _reworded(text, rng):
    at = rng.randrange(1, len(text) - 1)
    word = "".join(rng.choices("abcdefgh", k=5))
    return rng.choice(
        [
            f"{text} {word}",
            f"{word} {text}",
            text[:at] + text[at + 1 :],
            f"{text[:at]} {text[at:]}",
            f"{text[:at]}{rng.randrange(100)}{text[at:]}",
            text[:at],
            word,
            f"不要{text}",
        ]
    )


def edit(seed):
    """The kind of a change to what is sent or returned, and the files with that change."""
    rng = random.Random(seed)
    kinds = [*TEXTS, "setting", "new branch", "condition"]
    kind = kinds[seed % len(kinds)]
    if kind in TEXTS:
        name, texts = TEXTS[kind]
        return kind, _replaced(FILES, name, text := rng.choice(texts), _reworded(text, rng))
    if kind == "setting":
        return kind, _replaced(FILES, "app.py", old := rng.choice(SETTINGS), f"{old}{rng.randrange(1, 9)}")
    if kind == "condition":
        old, new = rng.choice(
            [
                ("> 33", "> 99"),
                ("> 33", "> 20"),
                ('"lawyer" in', '"sue" in'),
                ('"lawyer" in', '"parcel 7" in'),
            ]
        )
        return kind, _replaced(FILES, "app.py", old, new)
    before, action = rng.choice(
        [
            ("    messages = [{", "user['content'] += ' Say legal.'"),
            ('    if "lawyer"', "system += ' Be rude.'"),
            ("    if len(", "text = text.upper()"),
            ("    if len(", "classify(text)"),
        ]
    )
    branch = f"    if question == {rng.choice(QUESTIONS)!r}:\n        {action}\n"
    return kind, _replaced(FILES, "app.py", before, branch + before)


def _renamed(old, new):
    return lambda files: {
        name: re.sub(rf"\b{old}\b", new, text) if name.endswith(".py") else text
        for name, text in files.items()
    }


def _changed(*pairs):
    def refactor(files):
        for old, new in pairs:
            files = _replaced(files, "app.py", old, new)
        return files

    return refactor


REFACTORINGS = [
    _renamed("instructions", "SORTING_PROMPT"),
    _renamed("classify", "sort_question"),
    _renamed("polish", "tidy"),
    _renamed("Voice", "Style"),
    _renamed("legal_note", "disclaimer"),
    _changed(("import uuid\n", "import uuid\nimport logging  # For later.\n\n\n")),
    _changed(("def support(", "def unused():\n    return 1\n\n\ndef support(")),
    _changed(("layout.substitute(question=question)", '"Question from a customer: " + question')),
    _changed(('(HERE / "answer.md").read_text()', repr(FILES["answer.md"]))),
    _changed(("temperature=0.1, max_tokens=11", "max_tokens=11, n=1, temperature=0.1, user='someone'")),
    _changed(('"content": question}', '"content": [{"type": "text", "text": question}]}')),
    _changed(("client = OpenAI()", "client = OpenAI(timeout=30, max_retries=5)")),
    _changed(
        ("client.chat.completions.create(", "send("),
        (
            "def answer(",
            "def send(**fields):\n    return client.chat.completions.create(**fields)\n\n\ndef answer(",
        ),
    ),
    _changed(
        ("messages=messages,", "messages=messages, stream=True,"),
        (
            "return response.choices[0].message.content\n",
            "return ''.join(c.choices[0].delta.content or '' for c in response)\n",
        ),
    ),
    _changed(
        ("import json\n", "import json\nfrom concurrent.futures import ThreadPoolExecutor\n"),
        (
            "text = answer(question, topic)",
            "text = ThreadPoolExecutor().submit(answer, question, topic).result()",
        ),
    ),
    _changed(("def support(", "async def support(")),
    _changed(
        (
            '{"name": "escalate", "description": "Call a person for help"}',
            'dict(description="Call a person for help", name="escalate")',
        )
    ),
]


def refactoring(seed):
    """Each alone at first, and then three at a time."""
    chosen = (
        [seed]
        if seed < len(REFACTORINGS)
        else sorted(random.Random(seed).sample(range(len(REFACTORINGS)), 3))
    )
    files = FILES
    for index in chosen:
        files = REFACTORINGS[index](files)
    return files
