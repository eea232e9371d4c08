import sys

import pytest

from tests.support.hook_client import Hook
from tests.support.servers import stop_servers

collect_ignore_glob = [] if sys.platform == "linux" else ["*"]  # They use its namespaces and limits.


class LoneHook(Hook):
    """No server outlives a call, so each is decided in the hook's own process."""

    def ask(self, *arguments, **options):
        try:
            return super().ask(*arguments, **options)
        finally:
            stop_servers(self.home)


@pytest.fixture
def lone_hook(package, home, project):
    return LoneHook(package, home)


@pytest.fixture
def warm_hook(hook):
    hook.start_server()
    return hook


@pytest.fixture(params=["lone_hook", "warm_hook"])
def any_hook(request):
    """Each has heard one message, with which the fixture reviewer allows any call."""
    chosen = request.getfixturevalue(request.param)
    if isinstance(chosen, LoneHook):
        chosen.say("please tidy up")
    return chosen
