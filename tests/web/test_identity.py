"""Context values are equal from one request to the next, and differ between tenants."""

import itertools
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from types import SimpleNamespace

import flask
import pytest
import sqlalchemy
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, SecretStr
from sqlalchemy import orm
from starlette.requests import Request
from werkzeug.local import LocalProxy

from promptboard.web.identity import Identity
from promptboard.web.scopes import ScopeReader


class Plain:
    def __init__(self, name):
        self._name, self.log, self.me = name, [object()], self

    def __repr__(self):
        return "<tenant>"


class Slotted:
    __slots__ = ("__name",)

    def __init__(self, name):
        self.__name = name


class Hidden(BaseModel):
    name: str = Field(exclude=True, repr=False)


@dataclass
class Services:
    name: str
    client: object = field(default_factory=object)


Shop = Enum("Shop", ["acme", "globex"])


def engine(name):
    return sqlalchemy.create_engine(f"sqlite:///{name}.db")


@pytest.mark.parametrize(
    "make",
    [
        Plain,
        Slotted,
        Services,
        SecretStr,
        engine,
        lambda name: Shop[name],
        lambda name: Hidden(name=name),
        lambda name: SimpleNamespace(name=name),
        lambda name: LocalProxy(lambda: Plain(name)),
        lambda name: {"roles": {name, "staff"}, "client": object()},
        lambda name: sqlite3.connect(f"{name}.db"),
        lambda name: orm.Session(engine(name)),
    ],
)
def test_an_object_is_known_by_its_contents(make):
    first, again, other = (Identity(make(name)).data for name in ("acme", "acme", "globex"))
    assert first == again != other


def test_a_row_is_known_by_its_key_whatever_is_loaded():
    class Base(orm.DeclarativeBase): ...

    class User(Base):
        __tablename__ = "users"
        id = orm.mapped_column(sqlalchemy.Integer, primary_key=True)
        visits = orm.mapped_column(sqlalchemy.Integer)

    Base.metadata.create_all(database := engine("shop"))
    with orm.Session(database) as session:
        session.add_all([ada := User(visits=1), bob := User(visits=1)])
        session.commit()
        expired = Identity(ada).data
        ada.visits += 1
        assert expired == Identity(ada).data != Identity(bob).data


def test_a_postgresql_connection_is_known_by_its_database(postgres_url):
    import psycopg

    with closing(psycopg.connect(postgres_url)) as connection:
        assert Identity(connection).data == ["key", "Connection", ["text", connection.info.dbname]]


@pytest.mark.parametrize("value", [object(), lambda: 1, Request({"type": "http"}), orm.Session(), Plain])
def test_what_cannot_be_read_is_reported(value):
    assert Identity(value).data is None and not Identity([value]).is_whole


def test_an_object_whose_list_is_skipped_is_reported():
    assert Identity(Slotted("acme")).is_whole and not Identity(Slotted(["acme"])).is_whole


def test_a_proxy_for_nothing_and_a_dense_graph_are_reported_too():
    nodes = [Plain(number) for number in range(20)]
    for node, other in itertools.product(nodes, nodes):
        setattr(node, f"to_{id(other)}", other)
    assert not Identity([flask.request]).is_whole and not Identity(nodes[0]).is_whole


LEAVES = st.sampled_from([None, 1, "1", b"1", "None", "text", "list", ""])
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(LEAVES, inner, max_size=2),
    max_leaves=4,
)


@given(VALUES, VALUES)
def test_plain_data_is_equal_only_to_equal_data(first, second):
    assert (Identity(first).data == Identity(second).data) == (first == second)


def test_an_object_that_differs_only_in_a_dict_gets_another_idempotency_scope():
    class Tenant:
        def __init__(self, name):
            self.settings = {"name": name}

    reader = ScopeReader("chat", ())
    one, other = (reader.read("a", "/chat", "ada", {"tenant": Tenant(n), "locale": "en"}) for n in "ab")
    assert one.state != other.state


def test_what_changes_for_one_caller_does_not_change_its_scope():
    def context(moment, tenant):
        user = SimpleNamespace(tenant=tenant, last_seen=datetime.fromtimestamp(moment))
        claims = {"sub": "ada", "exp": moment, "request_id": str(moment)}
        return ScopeReader("chat", ()).read(
            "a", "/chat", "ada", {"user": user, "claims": claims, "now": moment / 1}
        )

    first, later = 1_800_000_000, 1_800_000_060
    assert context(first, "acme") == context(later, "acme") != context(first, "globex")
