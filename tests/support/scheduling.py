"""How `make test` shares the tests between its workers."""

from pathlib import PurePosixPath

from xdist.scheduler import LoadScopeScheduling

# They start first, so that the workers end together.
SLOWEST_FOLDERS = [
    "tests/dashboard",
    "tests/models",
    "tests/evals",
    "tests/experiments",
    "tests/web",
    "examples/homework/tests",
    "tests/context",
    "tests/monitoring",
    "tests",
    "tests/cli",
]


def folder_of(test_id: str) -> str:
    return str(PurePosixPath(test_id.partition("::")[0]).parent)


def start_order(test_id: str) -> int:
    folder = folder_of(test_id)
    return SLOWEST_FOLDERS.index(folder) if folder in SLOWEST_FOLDERS else len(SLOWEST_FOLDERS)


class FolderScheduling(LoadScopeScheduling):
    """A folder goes to one worker, which then is the only one to start its model or its servers."""

    def _split_scope(self, nodeid: str) -> str:
        return folder_of(nodeid)
