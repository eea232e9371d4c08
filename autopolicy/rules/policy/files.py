"""The policy files of one workspace, followed as they change."""

from __future__ import annotations

import os

from autopolicy.facts import locations
from autopolicy.rules.policy import storage
from autopolicy.rules.policy.merged import Policy
from autopolicy.rules.policy.source import PolicyError, Scope, Source
from autopolicy.rules.policy.watch import WatchedFile


class PolicyFiles:
    """`user_file` stands in for the user's own file, and must exist. With `cache` off, reading writes nothing."""

    def __init__(
        self,
        workspace: str,
        home: str,
        *,
        system_folder: str = locations.SYSTEM_FOLDER,
        user_file: str | None = None,
        cache: bool = True,
    ) -> None:
        self._workspace = workspace
        self._home = home
        self._cache = cache
        self._user_file_named = user_file is not None
        self._system = WatchedFile(f"{system_folder}/policy.toml")
        self._user = WatchedFile(os.path.abspath(user_file) if user_file else user_policy_path(home))
        self._project = WatchedFile(f"{workspace.rstrip('/')}/{locations.PROJECT_POLICY_NAME}")
        self._pin: WatchedFile | None = None
        self._last: tuple[tuple[bytes | str | None, ...], Policy] | None = None  # one value, so threads see it whole

    def current(self) -> Policy:
        """The policy as the files stand now: the same object until one of them changes."""
        system, user, project = self._system.read(), self._user.read(), self._project.read()
        state = (system, user, project, None if project is None else self._pin_file().read())
        last = self._last
        if last is None or last[0] != state:
            if user is None and self._user_file_named:
                user = "there is no such file. Check the path."
            found = (
                (Scope.SYSTEM, self._system.path, system),
                (Scope.USER, self._user.path, user),
                (Scope.PROJECT, self._project.path, project),
            )
            sources = [self._source(scope, path, content) for scope, path, content in found if content is not None]
            last = self._last = (state, Policy(sources, self._workspace, self._home))
        return last[1]

    def trust(self, content: bytes) -> None:
        """Let the project's file loosen the policy while it holds exactly `content`. Only a human may ask for this."""
        storage.write_pin(self._pin_file().path, self._project.path, content)

    def distrust(self) -> bool:
        """Whether there was a pin to remove."""
        return storage.remove_pin(self._pin_file().path)

    def _pin_file(self) -> WatchedFile:
        if self._pin is None:
            self._pin = WatchedFile(storage.pin_path(locations.config_folder(self._home), self._project.path))
        return self._pin

    def _source(self, scope: Scope, path: str, content: bytes | str) -> Source:
        if isinstance(content, str):
            return Source(scope, path, b"", {}, problem=content)
        try:
            cache_folder = f"{locations.state_folder(self._home)}/policy-cache"
            document = storage.validated(content, cache_folder, store=self._cache)
            trusted = scope is not Scope.PROJECT or storage.is_pinned(self._pin_file().path, content)
        except PolicyError as error:
            return Source(scope, path, content, {}, problem=str(error))
        return Source(scope, path, content, document, trusted)


def user_policy_path(home: str) -> str:
    return f"{locations.config_folder(home)}/policy.toml"
