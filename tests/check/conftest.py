import pytest

from tests.check.behind import index_of_releases


@pytest.fixture(scope="session")
def releases(tmp_path_factory):
    with index_of_releases(tmp_path_factory.mktemp("releases")) as index:
        yield index
