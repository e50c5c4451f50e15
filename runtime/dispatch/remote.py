"""The git remote that a coordinator and its workers share."""

import os
import re
import subprocess
from pathlib import Path

from msgspec import Struct, structs

from ...compiler.errors import UserError
from ..git.command import Git, GitError
from ..git.repository import Repository
from ..processes.masking import mask

_LOGIN_VARIABLES = ("GIT_SSH", "GIT_ASKPASS", "GIT_SSL_", "GIT_PROXY_")
_SETTINGS = {"http.lowSpeedLimit": "1", "http.lowSpeedTime": "60", "push.negotiate": "false"}
_PUSH = ("push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune",
          "--no-write-commit-graph", "--no-auto-gc")  # fmt: skip
ANSWER_SECONDS, TRANSFER_SECONDS = 20, 1800


class Unreachable(UserError):
    """The remote cannot be used at the moment. A retry may succeed."""


class Remote(Struct, frozen=True):
    """A remote that is reached with this machine's own git logins."""

    url: str
    git: Git

    @classmethod
    def of(cls, url: str, git_dir: Path) -> "Remote":
        logins = {name: value for name, value in os.environ.items() if name.startswith(_LOGIN_VARIABLES)}
        variables = logins | {"GIT_DIR": str(git_dir), "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}
        return cls(url, Git(git_dir, variables, _SETTINGS))

    def refs(self, prefix: str) -> list[str]:
        listed = self._run(ANSWER_SECONDS, ("ls-remote", "--refs"), f"{prefix}/*")
        return [line.split("\t")[1] for line in listed.splitlines()]

    def push(self, commit: str, ref: str) -> None:
        self._run(TRANSFER_SECONDS, _PUSH, f"{commit}:{ref}")

    def fetch(self, prefix: str) -> None:
        self._run(TRANSFER_SECONDS, _FETCH, f"+{prefix}/*:{prefix}/*")

    def remove(self, prefix: str) -> None:
        if refs := self.refs(prefix):
            self._run(ANSWER_SECONDS, _PUSH, *(f":{ref}" for ref in refs))

    def _run(self, seconds: float, command: tuple[str, ...], *refs: str) -> str:
        try:
            return structs.replace(self.git, timeout=seconds).line(*command, "--", self.url, *refs)
        except subprocess.TimeoutExpired:
            raise self._unreachable(f"It did not answer within {seconds} s.") from None
        except GitError as error:
            raise self._unreachable(str(error)) from None

    def _unreachable(self, why: str) -> Unreachable:
        # A URL may hold a user name and a password.
        cause = re.sub(r"://[^/@\s]+@", "://", f"The git remote {self.url} cannot be used. {why}")
        if "shallow" in why:
            return Unreachable(
                mask(cause), "Run `git fetch --unshallow`, or use a remote that has the history."
            )
        return Unreachable(
            mask(cause),
            "Check `git_remote`, and that git on this machine can fetch and push there unattended.",
        )


def locate(git_remote: str, repository: Repository | None) -> str:
    """Resolves a remote's name, or a path from the repository's root, to a URL or an absolute path."""
    url = repository.config.get(f"remote.{git_remote}.url", git_remote) if repository else git_remote
    is_path = ":" not in url.partition("/")[0]
    if not is_path:
        return url
    root = repository.root if repository else Path.cwd()
    return str(root / Path(url).expanduser())
