"""What holds for any request body."""

import base64
import json
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

import promptboard as pb
from promptboard.web.bodies import Body
from tests.support.strategies import ORDER, Order, data, few, orders


def place(order: Order | None = None, files: dict[str, list[bytes]] | None = None, count: int = 0) -> int:
    return count


(shop := pb.Flow("shop")).step(place)
PLACE = shop._graph.newest("place")


@few
@given(st.dictionaries(st.sampled_from(["order", "files", "count", "other"]), data), st.binary(max_size=8))
def test_any_body_gives_arguments_or_an_error_for_the_client(values, noise):
    text = json.dumps(values).encode()
    fields = [(name, each if isinstance(each, str) else json.dumps(each)) for name, each in values.items()]
    for read in (
        lambda: Body.of_json("application/json", text),
        lambda: Body.of_json("application/json", text[:-1] + noise),
        lambda: Body.of_form(fields),
        lambda: Body.of_form([(name, noise) for name in values]),
    ):
        with suppress(pb.errors.ArgumentError, pb.errors.FlowError):
            assert PLACE.inputs.validate(read().arguments(PLACE)).keys() <= {"order", "files", "count"}


@few
@given(orders, st.binary())
def test_json_and_a_form_give_the_same_arguments(order, file):
    values = {"order": ORDER.data(order), "files": {"a": [base64.b64encode(file).decode()]}}
    as_json = Body.of_json("application/json", json.dumps(values).encode())
    for body in (as_json, Body.of_form((name, json.dumps(each)) for name, each in values.items())):
        assert PLACE.inputs.validate(body.arguments(PLACE)) == {"order": order, "files": {"a": [file]}}
