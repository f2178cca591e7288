import pytest

from promptboard.dashboard.access import Permissions
from promptboard.dashboard.app import application
from tests.support.shop_project import serving, write_project


@pytest.fixture
def url():
    with serving(application()) as address:
        yield address


@pytest.fixture
def bench():
    """A dashboard that may run and write."""
    with serving(application(permissions=Permissions(run=True, write=True, max_calls=500))) as address:
        yield address


@pytest.fixture
def shop(server):
    return write_project(server)
