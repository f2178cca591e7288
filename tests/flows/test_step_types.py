"""Steps as Python programmers write them."""

from __future__ import annotations

import enum
import functools
import math
import runpy
from dataclasses import dataclass
from pathlib import Path
from typing import NotRequired, Optional, TypedDict

import pytest
from pydantic import BaseModel, ConfigDict

import promptboard as pb


class Plain(enum.Enum):
    NEW, OPEN, LOST = "new", "open", "lost"


class Text(enum.StrEnum):
    NEW, OPEN, LOST = "new", "open", "lost"


@pytest.mark.parametrize("states", [Plain, Text])
def test_states_may_be_members_of_an_enum(states):
    def onward(_) -> states:
        return states.OPEN

    flow = pb.Flow("f", initial=states.NEW)
    flow.step(lambda: 1, name="open", source=states.NEW, target=onward)
    flow.step(lambda: 2, name="lose", source=[states.OPEN], target=states.LOST)
    session = flow.session()
    assert [repr(session.run(each).state) for each in ("open", "lose")] == ["'open'", "'lost'"]
    assert "s0 --> s1: open" in flow.mermaid()
    with pytest.raises(pb.errors.DefinitionError, match="name states"):
        flow.step(lambda: 1, name="nowhere", source=None)


def test_a_method_takes_local_data_classes_and_an_optional_from():
    @dataclass
    class Line:
        text: str

    @dataclass
    class Page:
        lines: list[Line]

    class Desk:
        def write(self, text: str, write: Optional[pb.From[Page]] = None) -> Page:  # noqa: UP045
            return Page([*(write.lines if write else ()), Line(text)])

    flow = pb.Flow("f")
    flow.step(Desk().write)
    session = flow.session()
    session.run("write", text="a")
    assert session.run("write", text="b").output == Page([Line("a"), Line("b")])


class Node(TypedDict):
    children: NotRequired[list[Node]]


def test_a_recursive_typed_dict_fits_itself():
    def grow() -> Node:
        return {"children": [{}]}

    def count(grow: pb.From[Node]) -> int:
        return len(grow["children"])

    flow = pb.Flow("f")
    flow.step(grow), flow.step(count)
    session = flow.session()
    session.run("grow")
    assert session.run("count").output == 1


def test_an_imported_step_keeps_its_own_types():
    Path("shipped.py").write_text("Size = str\ndef measure(size: 'Size') -> 'Size': return size")
    Size, flow = int, pb.Flow("f")  # noqa: F841
    flow.step(runpy.run_path("shipped.py")["measure"])
    assert flow.session().run("measure", size="007").output == "007"


def test_what_a_partial_binds_is_not_the_clients_to_see_or_set():
    def send(text: str, key: str) -> int:
        return len(text + key)

    flow = pb.Flow("f")
    flow.step(functools.partial(send, key="secret"), name="send")
    assert flow.session().run("send", text="a").output == 7
    with pytest.raises(pb.errors.ArgumentError):
        flow.session().run("send", text="a", key="mine")
    assert "secret" not in repr([each.openapi_extra for each in pb.web.router(flow).routes])


def test_sessions_do_not_share_the_default_of_a_from():
    flow = pb.Flow("f")

    @flow.step
    def cart(item: str, cart: pb.From[list[str]] = []) -> list[str]:  # noqa: B006
        cart.append(item)
        return cart

    assert [flow.session().run("cart", item=each).output for each in "ab"] == [["a"], ["b"]]


def test_a_loop_of_revisions_keeps_its_latest_draft():
    def draft(review: pb.From[str] = "") -> str:
        return f"d{review}"

    def review(draft: pb.From[str], rubric: pb.From[str]) -> str:
        return f"r{draft}"

    flow = pb.Flow("f")
    flow.step(draft), flow.step(review), flow.step(lambda: "", name="rubric")
    session = flow.session()
    for step in ("rubric", "draft", "review", "draft", "review"):
        session.run(step)
    assert session.read().outputs == {"rubric": "", "draft": "drd", "review": "rdrd"}
    session.run("rubric")
    assert session.read().outputs == {"rubric": ""}


class Approved(BaseModel):
    score: float


class Rejected(BaseModel):
    score: float


def test_an_output_is_never_read_back_as_something_else():
    flow = pb.Flow("f")

    @flow.step
    def decide() -> Approved | Rejected:
        return Rejected(score=1)

    with pytest.raises(pb.errors.DefinitionError, match="Rejected would be read back as Approved"):
        flow.session().run("decide")


def test_infinity_does_not_spoil_a_session():
    flow = pb.Flow("f")

    @flow.step
    def ratio(value: float) -> float:
        return value

    @flow.step
    def scored(value: float) -> Approved:
        return Approved(score=value)

    session = flow.session()
    session.run("ratio", value="inf"), session.run("scored", value="inf")
    assert session.read().outputs == {"ratio": math.inf, "scored": Approved(score=math.inf)}


def test_bytes_in_a_model_are_stored_or_refused_before_the_first_upload():
    class Bare(BaseModel):
        data: bytes

    class File(Bare):
        model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    def bare(data: bytes) -> Bare: ...

    def upload(data: bytes) -> File:
        return File(data=data)

    flow = pb.Flow("f")
    with pytest.raises(pb.errors.DefinitionError, match="ser_json_bytes"):
        flow.step(bare)
    flow.step(upload)
    (session := flow.session()).run("upload", data=b"\xff")
    assert session.read().outputs["upload"].data == b"\xff"


def test_a_migration_may_give_bytes():
    def raw() -> bytes: ...

    old, new = pb.Flow("f"), pb.Flow("f")
    old.step(lambda: "text", name="raw")
    new.step(raw, version=2)
    new.migration("raw", source=1, target=2)(str.encode)
    (session := old.session()).run("raw")
    assert new.session(session.id).read().outputs == {"raw": b"text"}


def test_v2_is_newer_than_no_version():
    flow = pb.Flow("f")
    flow.step(lambda: "old", name="say")
    flow.step(lambda: "new", name="say", version="v2")
    assert flow.session().run("say").output == "new"
