import pytest

from tests.support.servers import stop_servers


@pytest.fixture(autouse=True)
def no_server_left(home):
    yield
    stop_servers(home)
