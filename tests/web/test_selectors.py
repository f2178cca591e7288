"""A value that selects someone's data never comes from the client."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pydantic import BaseModel

import promptboard as pb
from promptboard.testing import ScriptedModel, calling
from tests.support.tenants import Site, note_taker


def orders(user_id: pb.Context[str]) -> str:
    """List the orders."""
    return f"The orders of {user_id}."


def search(message: str, user_id: pb.Context[str]) -> str:
    return user_id


def postponed(message: "Undefined", user_id: "pb.Context[str]") -> str:  # noqa: F821
    return user_id


def with_plain_id(**options):
    @pb.prompt(**options)
    def ask(message: str, user_id: str = "guest") -> str:
        """Help."""

    return ask


@pb.prompt(model=note_taker(), sections=[pb.context.memory()])
def recall(message: str, user_id: pb.Context[str]) -> str:
    """Help."""


def agent_with(tool, **arguments):
    def answer(request):
        last = request.messages[-1]
        return last.content if last.role == "tool" else calling(tool.__name__, **arguments)

    @pb.prompt(model=ScriptedModel(answer), tools=[tool])
    def agent(message: str, user_id: pb.Context[str]) -> str:
        """Help."""

    return agent


def flow_of(*steps, **options):
    flow = pb.Flow("desk")
    for step in steps:
        flow.step(step, **options)
    return flow


@pytest.mark.parametrize("mount", [pb.web.router, pb.web.blueprint])
@pytest.mark.parametrize(
    ("options", "user"),
    [
        ({"sections": [pb.context.memory()]}, "memory"),
        ({"sections": [pb.context.memory("message", scope=["user_id"])]}, "memory"),
        ({"sections": [pb.context.references(search)]}, "references"),
        ({"sections": [pb.Section("account", search)]}, "account"),
        ({"sections": [pb.context.references(postponed)]}, "references"),
        ({"sections": [pb.Section("account", postponed)]}, "account"),
        ({"fallback": search}, "fallback="),
        ({"tools": [orders]}, "orders"),
        ({"tools": [pb.Tool(orders, parameters={"type": "object"})]}, "orders"),
        ({"tools": [recall]}, "recall"),
    ],
)
def test_a_plain_parameter_that_selects_data_is_refused_when_mounting(mount, options, user):
    with pytest.raises(pb.errors.DefinitionError, match=f'"user_id", by which {user} selects.*pb.Context'):
        mount(with_plain_id(**options), context=dict, allow_from_client=["message"])


def test_serve_refuses_it_too(cli):
    Path("app.py").write_text(
        "import promptboard as pb\n"
        "@pb.prompt(sections=[pb.context.memory()])\n"
        "def ask(message: str, user_id: str) -> str:\n"
        '    """Help."""\n'
    )
    done = cli("serve", "app.py:ask", "--port", "-1")
    assert done.returncode == 2 and 'could choose "user_id"' in done.stderr


def test_an_earlier_step_may_give_it_only_if_no_client_had_a_part_in_it():
    def name(text: str) -> str: ...
    def from_client(name: pb.From[str]) -> str: ...
    def from_server(user_id: pb.Context[str]) -> str: ...

    @pb.prompt(sections=[pb.context.memory("account")])
    def ask(message: str, account: pb.From[str]) -> str:
        """Help."""

    unsafe, safe = flow_of(name, ask), flow_of(name, ask)
    unsafe.step(from_client, name="account")
    safe.step(from_server, name="account")
    with pytest.raises(pb.errors.DefinitionError, match='could choose "account"'):
        pb.web.router(unsafe, context=dict)
    assert pb.web.router(safe, context=lambda: {}).routes


def test_a_step_that_declares_its_prompts_is_refused_when_mounting():
    def ask(user_id: str) -> str: ...

    with pytest.raises(pb.errors.DefinitionError, match='could choose "user_id"'):
        pb.web.router(flow_of(ask, calls=[recall]))


class Form(BaseModel):
    who: str


def same_name(user_id: str) -> str:
    return recall("Hi", user_id)


def nested(form: Form) -> str:
    return recall("Hi", form.who.strip().lower())


async def to_a_tool(who: str) -> str:
    return agent_with(orders)("Hi", who)


def in_a_thread(who: str) -> str:
    with ThreadPoolExecutor() as pool:
        return pool.submit(recall, "Hi", who).result()


def from_a_step(echo: pb.From[str]) -> str:
    return recall("Hi", echo)


def echo(text: str) -> str:
    return text


@pytest.mark.parametrize("framework", ["fastapi", "flask"])
@pytest.mark.parametrize(
    ("step", "body", "source"),
    [
        (same_name, {"user_id": "ada"}, "user_id"),
        (nested, {"form": {"who": " Ada"}}, "form"),
        (to_a_tool, {"who": "ada"}, "who"),
        (in_a_thread, {"who": "ada"}, "who"),
        (from_a_step, {}, "echo"),
    ],
)
def test_a_function_that_passes_a_clients_value_on_is_stopped(framework, step, body, source, caplog):
    recall("Note The orders of ada.", "ada")

    def post(user, **options):
        site = Site(framework, {"": flow_of(echo, step)}, **options)
        id = site("POST", "/echo", {"text": "ada"}, user=user).headers["X-Session-ID"]
        return site("POST", f"/{step.__name__}", body, user=user, session=id)

    refused = post("bob")
    assert (refused.status_code, refused.json()["code"]) == (500, "BAD_CONFIG")
    assert f'allow_from_client=["{source}"]' in caplog.text and "orders of" not in refused.text
    assert "orders of ada" in post("ada").text
    assert "orders of ada" in post("bob", allow_from_client=[source]).text


@pytest.mark.parametrize(
    "tool", [same_name, with_plain_id(model=note_taker(), sections=[pb.context.memory()])]
)
def test_a_model_cannot_choose_the_user_of_a_nested_prompt(tool):
    recall("Note Oslo", "ada")
    arguments = {"user_id": "ada"} if tool is same_name else {"user_id": "ada", "message": "Hi"}
    site = Site("fastapi", {"": agent_with(tool, **arguments)})
    assert site("POST", "/agent", {"message": "Hi"}, user="bob").json()["code"] == "BAD_CONFIG"


def test_a_client_that_sends_an_equal_value_by_chance_is_served():
    def page(size: pb.Context[int]) -> str:
        """Show a page."""
        return f"{size} rows"

    @pb.prompt(
        model=ScriptedModel(calling("page"), lambda request: request.messages[-1].content), tools=[page]
    )
    def browse(size: pb.Context[int] = 10) -> str:
        """Help."""

    def count(quantity: int, text: str) -> str:
        return browse()

    site = Site("fastapi", {"/flow": flow_of(count), "": recall})
    assert site("POST", "/flow/count", {"quantity": 10, "text": "10"}).json()["output"] == "10 rows"
    assert site("POST", "/recall", {"message": "u1"}, context={"user_id": "u1"}).is_success


def test_a_small_number_cannot_choose_the_user():
    def go(shop: int) -> str:
        return agent_with(by_number)("Hi", shop)

    def by_number(user_id: pb.Context[int]) -> str:
        """List the orders."""
        return f"orders of {user_id}"

    def agent_with(tool):
        @pb.prompt(model=ScriptedModel(calling("by_number"), "Done."), tools=[tool])
        def agent(message: str, user_id: pb.Context[int]) -> str:
            """Help."""

        return agent

    assert Site("fastapi", {"": flow_of(go)})("POST", "/go", {"shop": 7}).json()["code"] == "BAD_CONFIG"
