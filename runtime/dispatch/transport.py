"""Sends files and commits through the remote, in as few pushes and fetches as it can.

Each sender has a ref of its own, so no two pushes race. The ref is a chain of parcels: commits whose tree has
the files, whose subject names them, and whose further parents are the commits that travel along.
"""

import asyncio
import time
import uuid
from collections.abc import Awaitable, Callable, Iterable, Sequence
from io import BytesIO
from typing import Literal, TypeVar

from msgspec import Struct

from ..git.command import Git, GitError, line_joined
from .batch import CallBatcher
from .remote import ANSWER_SECONDS, Remote, Unreachable

Box = Literal["orders", "letters"]
Result = TypeVar("Result")
REFS = "refs/teamwright"
RETRY_SECONDS = 1


class Item(Struct, frozen=True):
    name: str
    content: bytes
    commits: tuple[str, ...]


class GitTransport:
    def __init__(self, git: Git, remote: Remote, run: str, *, sends: Box, receives: Box) -> None:
        self.prefix = f"{REFS}/{run}"
        self.received: dict[str, str] = {}
        """The parcel of each file that has come, in the order of sending."""
        self.patience = 0.0
        """For how many seconds an unreachable remote is tried again."""
        self.trouble = ""
        self._git, self._remote = git, remote
        self._own, self._theirs = f"{self.prefix}/{sends}/{uuid.uuid4().hex}", f"{self.prefix}/{receives}"
        self._last_sent: str | None = None
        self._last_seen: set[str] = set()
        self._send, self._collect, self._read = (
            CallBatcher(self._push),
            CallBatcher(self._fetch),
            CallBatcher(self._contents),
        )

    async def send(self, name: str, content: bytes, commits: Iterable[str | None] = ()) -> None:
        item = Item(name, content, tuple(filter(None, commits)))
        await self._patiently(lambda: self._send(item))

    async def collect(self, wanted: str | None = None) -> None:
        """Fetches what has been sent, unless the wanted file is here."""
        if wanted not in self.received:
            await self._patiently(lambda: self._collect(wanted))
        if wanted and wanted not in self.received:
            raise Unreachable(
                f"What was sent as `{wanted}` is not under {self._theirs} in this machine's git remote.",
                "Give the coordinator and every worker the same repository as `git_remote`.",
            )

    async def read(self, name: str) -> bytes:
        await self.collect(name)
        return await self._read(name)

    async def is_abandoned(self) -> bool:
        return not await asyncio.to_thread(self._remote.refs, self._theirs)

    async def settle(self) -> None:
        await asyncio.gather(self._send.settle(), self._collect.settle(), self._read.settle())

    async def remove(self, *, everyones: bool) -> None:
        await self.settle()
        await asyncio.to_thread(self._remote.remove, self.prefix if everyones else self._own)

    async def _patiently(self, call: Callable[[], Awaitable[Result]]) -> Result:
        give_up = time.monotonic() + self.patience
        while True:
            slow = asyncio.get_running_loop().call_later(ANSWER_SECONDS, self._tell_of_slowness)
            try:
                result, self.trouble = await call(), ""
                return result
            except Unreachable as error:
                if time.monotonic() >= give_up:
                    raise
                self.trouble = error.cause
            finally:
                slow.cancel()
            await asyncio.sleep(RETRY_SECONDS)

    def _tell_of_slowness(self) -> None:
        """A remote that hangs looks like a large transfer, so it is not given up."""
        self.trouble = f"A transfer through the git remote has taken more than {ANSWER_SECONDS} s so far."

    def _push(self, items: list[Item]) -> list[None]:
        parcel = self._git.line("fast-import", "--quiet", "--done", stdin=_script(self._last_sent, items))
        # Even a push that fails may have arrived, and the next must then follow it.
        self._last_sent = parcel
        self._remote.push(parcel, f"{self._own}/head")
        return [None] * len(items)

    def _fetch(self, wanted: list[str | None]) -> list[None]:
        if not all(name in self.received for name in wanted):
            self._remote.fetch(self._theirs)
            self._note_parcels()
        return [None] * len(wanted)

    def _note_parcels(self) -> None:
        walk = (
            "--first-parent",
            "--topo-order",
            "--reverse",
            "--format=%H %P:%s",
            f"--glob={self._theirs}/*",
        )
        rows = self._git.line("log", *walk, "--stdin", stdin=line_joined(f"^{id}" for id in self._last_seen))
        for row in rows.splitlines():
            ids, _, names = row.partition(":")
            parcel, *parents = ids.split()
            self._last_seen = self._last_seen.difference(parents) | {parcel}
            self.received.update(dict.fromkeys(names.split(), parcel))

    def _contents(self, names: list[str]) -> list[bytes]:
        paths = line_joined(f"{self.received[name]}:{name}" for name in names)
        answer = BytesIO(self._git.run("cat-file", "--batch", stdin=paths))
        return [_next_blob(answer) for _ in names]


def _next_blob(answer: BytesIO) -> bytes:
    match answer.readline().split():
        case [_, b"blob", size]:
            return answer.read(int(size) + 1)[:-1]
        case header:
            raise GitError(f"A parcel lacks a file that it names: {b' '.join(header).decode()}")


def _script(previous: str | None, items: Sequence[Item]) -> bytes:
    """For fast-import. A chain starts with an empty commit, so that first parents lead to parcels only."""
    header = (
        f"commit refs/draft\nmark :1\ncommitter Teamwright <teamwright@localhost> {int(time.time())} +0000\n"
    )
    subject = " ".join(item.name for item in items) + "\n"
    commits = dict.fromkeys(commit for item in items for commit in item.commits)
    opening = [
        "" if previous else f"{header}data 0\n\n",
        f"{header}data {len(subject)}\n{subject}",
        f"from {previous}\n" if previous else "",
        *(f"merge {commit}\n" for commit in commits),
        "deleteall\n",
    ]
    files = (
        b"M 100644 inline %s\ndata %d\n%s\n" % (it.name.encode(), len(it.content), it.content) for it in items
    )
    return b"".join(["".join(opening).encode(), *files, b"\nget-mark :1\nreset refs/draft\n\ndone\n"])
