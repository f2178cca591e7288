import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import pytest
from pydantic import BaseModel, Field, computed_field

import promptboard as pb
from promptboard.testing import ScriptedModel, use_model


class Document(BaseModel):
    text: str


class Scan(Document):
    dpi: int = 300


def grading(**options):
    flow = pb.Flow("grading", initial="empty", **options)

    @flow.step(source="*", target="parsed")
    def upload(pdf: bytes) -> Document:
        return Document(text=pdf.decode())

    def verdict(right: bool) -> Literal["solved", "graded"]:
        return "solved" if right else "graded"

    @flow.step(source=["parsed", "graded"], target=verdict)
    @pb.prompt(budget=900)
    def grade(answer: str, upload: pb.From[Document]) -> bool:
        """Is the answer right?"""

    @flow.step
    async def praise(grade: pb.From[bool]) -> str:
        return "好" if grade else "再试"

    @flow.step
    def note(text: str) -> str:
        return text

    return flow


def code_of(action, *args, **kwargs):
    with pytest.raises(pb.PromptboardError) as caught:
        action(*args, **kwargs)
    return caught.value.code


def test_steps_pass_outputs_on_and_the_target_follows_the_output():
    session = grading().session()
    assert session.run("upload", pdf="小明".encode()).next == ["upload", "grade", "note"]
    with use_model(ScriptedModel(False, True)) as model:
        assert session.run("grade", answer="1").state == "graded"
        done = session.run("grade", answer="2")
    assert (done.output, done.state, done.next) == (True, "solved", ["upload", "praise", "note"])
    assert done.result.model == "scripted" and "小明" in model.requests[0].messages[-1].content
    assert asyncio.run(session.arun("praise")).output == "好"
    assert session.read().outputs["upload"] == Document(text="小明")


def test_doing_a_step_again_discards_what_was_derived_from_it_and_no_more():
    session = grading().session()
    session.run("upload", pdf=b"a")
    with use_model(ScriptedModel(True)):
        session.run("grade", answer="1")
    session.run("praise")
    session.run("note", text="mine")
    session.run("upload", pdf=b"b")
    assert session.read().outputs == {"upload": Document(text="b"), "note": "mine"}
    assert code_of(session.run, "praise") == "STEP_NOT_ALLOWED"


def test_a_failed_step_leaves_the_session_where_it_was_and_can_be_retried():
    session = grading().session()
    assert code_of(session.run, "grade", answer="1") == "STEP_NOT_ALLOWED"
    session.run("upload", pdf=b"a")
    before = session.read()
    assert code_of(session.run, "upload", pdf=b"\xff") == "STEP_FAILED"
    assert code_of(session.run, "nothing") == "UNKNOWN_STEP"
    assert code_of(session.run, "grade") == "BAD_ARGUMENTS"
    assert code_of(session.run, "grade", answer="1", upload={"text": "forged"}) == "BAD_ARGUMENTS"
    with use_model(ScriptedModel("perhaps")):
        assert code_of(session.run, "grade", answer="1") == "INVALID_OUTPUT"
    assert session.read() == before
    with use_model(ScriptedModel(True)):
        assert session.run("grade", answer="1").state == "solved"


def test_an_output_comes_back_as_its_type_and_one_that_breaks_it_is_not_stored():
    class Order(BaseModel):
        unit_price: int = Field(alias="unitPrice")
        sizes: set[int]

        @computed_field
        def double(self) -> int:
            return self.unit_price * 2

    flow, order = pb.Flow("shop"), Order(unitPrice=2, sizes={1})
    flow.step(lambda: order, name="untyped")

    @flow.step
    def typed(good: bool) -> Order:
        return order if good else "no order"

    @flow.step
    def raw() -> bytes:
        return b"\xff\x00"

    @flow.step
    def total(typed: pb.From[Order], untyped: pb.From[Order], raw: pb.From[bytes]) -> bool:
        return typed == untyped == order and raw == b"\xff\x00"

    session = flow.session()
    assert code_of(session.run, "typed", good=False) == "STEP_FAILED"
    session.run("typed", good=True), session.run("untyped"), session.run("raw")
    assert session.run("total").output is True


@pytest.mark.parametrize(
    ("given", "wanted", "fits"),
    [
        (Scan, Document, True),
        (Document, Scan, False),
        (Document, Document | None, True),
        (Document | None, Document, False),
        (list[Scan], Sequence[Document], True),
        (list[int], list[str], False),
        (tuple[int, str], tuple[int, ...], False),
        (Literal["a"], Literal["a", "b"] | None, True),
        (Literal["a", "c"], Literal["a", "b"], False),
        (Literal["a"], str, True),
        (int, float, True),
        (str, int, False),
        (Any, Document, True),
    ],
)
def test_a_from_must_fit_the_output(given, wanted, fits):
    flow = pb.Flow("f")

    @flow.step
    def first() -> given: ...

    @flow.step
    def second(first: pb.From[wanted]) -> str: ...

    if fits:
        assert flow.session().read().next == ["first"]
    else:
        with pytest.raises(pb.errors.DefinitionError, match='"first" is'):
            flow.session()


def test_wrong_wiring_is_named_before_the_first_request():
    def lost(uplaod: pb.From[Document]) -> str: ...
    def hen(egg: pb.From[str]) -> str: ...
    def egg(hen: pb.From[str]) -> str: ...

    for wire, said in [
        (lambda flow: flow.step(lost), '"uplaod", which is not a step'),
        (lambda flow: flow.step(lambda: 1, name="x", source="parsd"), '"parsd", which can\'t be reached'),
        (lambda flow: (flow.step(hen), flow.step(egg)), "can never be done"),
        (lambda flow: flow.migration("upload", source=0, target=7)(str), "version 7"),
        (lambda flow: flow.step(lambda: 1, name="note"), "already"),
        (lambda flow: flow.step(lambda: 1, name="state"), "can't name a step"),
    ]:
        with pytest.raises(pb.errors.DefinitionError, match=said):
            wire(flow := grading())
            pb.web.router(flow)


def test_show_draws_the_flow_with_its_budgets(cli):
    Path("app.py").write_text('''
import promptboard as pb
@pb.prompt(budget=1200)
def rate(text: str) -> int:
    """Rate it."""
flow = pb.Flow("f", initial='a"; b')
flow.step(rate, target="rated")
flow.step(lambda text: rate(text), name="again", source="rated", calls=[rate, rate.replace(budget=300)])
''')
    drawn = cli("show", "app.py").stdout
    assert "s1 --> s1: again (1,500 tokens)" in drawn and "2,700 tokens in all" in drawn
    assert 'state "a#34;#59; b" as s0' in drawn
    assert cli("show", "app.py:flow", "--json").json["budgets"] == {"rate": 1200, "again": 1500}
    assert "is a flow" in cli("run", "app.py:flow").stderr


def deployed(*versions, migration=None):
    flow = pb.Flow("notes")

    def write_1(text: str) -> str:
        return text

    def write_10(text: str) -> Document:
        return Document(text=text.upper())

    def count_1(write: pb.From[str]) -> int:
        return len(write)

    def count_10(write: pb.From[Document]) -> int:
        return -len(write.text)

    for name, version in versions:
        flow.step(locals()[f"{name}_{version}"], name=name, version=version)
    if migration:
        flow.migration("write", source=1, target=9)(lambda old: [old])
        flow.migration("write", source=9, target=10)(migration)
        flow.migration("count", source=1, target=10)(lambda old: -old)
    return flow


OLD, NEW = [("write", 1), ("count", 1)], [("write", 10), ("count", 10)]


def begun():
    session = deployed(*OLD).session()
    session.run("write", text="abc")
    return session.id


def test_a_session_stays_on_its_versions_and_a_new_one_gets_the_newest():
    id, both = begun(), deployed(*NEW, *OLD)
    assert both.session(id).run("count").output == 3
    assert both.session(id).read().versions == {"write": "1", "count": "1"}
    new = both.session()
    assert new.run("write", text="abc").version == "10" and new.run("count").output == -3
    with pytest.raises(pb.errors.FlowError, match="doesn't have it yet"):
        deployed(*OLD).session(new.id).run("count")


def test_migrations_move_old_data_forward_for_good():
    id = begun()
    assert deployed(*NEW, migration=lambda old: {"text": old[0]}).session(id).run("count").output == -3
    assert deployed(*NEW).session(id).read().outputs == {"write": Document(text="abc"), "count": -3}


def test_a_new_step_never_misreads_an_old_output_that_is_still_deployed():
    id, flow = begun(), deployed(*NEW, ("write", 1))
    flow.migration("count", source=1, target=10)(lambda old: -old)
    assert code_of(flow.session(id).run, "count") == "VERSION_GONE"
    flow.migration("write", source=1, target=10)(lambda old: Document(text=old))
    assert flow.session(id).run("count").output == -3
    assert flow.session(id).read().outputs["write"] == "abc"


def test_a_version_that_is_gone_is_an_error_and_loses_nothing():
    id = begun()
    with pytest.raises(pb.errors.FlowError, match=r'version 1 of "count"\. That version is gone'):
        deployed(*NEW).session(id).run("count")
    assert code_of(deployed(*NEW).session(id).read) == "VERSION_GONE"
    assert code_of(deployed(*NEW, migration=lambda old: 5).session(id).run, "count") == "VERSION_GONE"
    assert code_of(deployed(*NEW, migration=lambda old: 1 / 0).session(id).run, "count") == "STEP_FAILED"
    assert deployed(*OLD).session(id).run("count").output == 3
