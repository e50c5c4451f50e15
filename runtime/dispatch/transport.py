"""Sends files and commits through the git remote, in as few pushes and fetches as possible.

Each sender has its own ref, so no two pushes race. The ref points to a chain of parcels. A parcel is a commit
whose tree holds the files, whose subject lists their names, and whose other parents are the commits to send.
"""

import asyncio
import time
import uuid
from collections.abc import Awaitable, Callable, Iterable, Sequence
from io import BytesIO
from itertools import chain
from typing import Literal, TypeVar

from msgspec import Struct

from ..git.command import Git, GitError, line_joined
from .batch import CallBatcher
from .remote import ANSWER_SECONDS, Remote, Unreachable

Mailbox = Literal["orders", "letters"]
Result = TypeVar("Result")
REFS = "refs/teamwright"
RETRY_SECONDS = 1


class _OutgoingFile(Struct, frozen=True):
    name: str
    content: bytes
    commits: tuple[str, ...]


class GitTransport:
    def __init__(self, git: Git, remote: Remote, run: str, *, sends: Mailbox, receives: Mailbox) -> None:
        self.prefix = f"{REFS}/{run}"
        self.received: dict[str, str] = {}
        """The parcel that holds each received file, in the order of sending."""
        self.patience = 0.0
        """For how many seconds an unreachable remote is tried again."""
        self.trouble = ""
        """Describes the current outage, if there is one."""
        self._git, self._remote = git, remote
        self._own_refs = f"{self.prefix}/{sends}/{uuid.uuid4().hex}"
        self._their_refs = f"{self.prefix}/{receives}"
        self._last_sent: str | None = None
        self._last_seen: set[str] = set()
        self._send = CallBatcher(self._push)
        self._collect = CallBatcher(self._fetch)
        self._read = CallBatcher(self._read_files)

    async def send(self, name: str, content: bytes, commits: Iterable[str | None] = ()) -> None:
        item = _OutgoingFile(name, content, tuple(filter(None, commits)))
        await self._with_retries(lambda: self._send(item))

    async def collect(self, wanted: str | None = None) -> None:
        """Fetches what has been sent, unless the wanted file is here."""
        if wanted not in self.received:
            await self._with_retries(lambda: self._collect(wanted))
        if wanted and wanted not in self.received:
            raise Unreachable(
                f"What was sent as `{wanted}` is not under {self._their_refs} in this machine's git remote.",
                "Give the coordinator and every worker the same repository as `git_remote`.",
            )

    async def read(self, name: str) -> bytes:
        await self.collect(name)
        return await self._read(name)

    async def is_abandoned(self) -> bool:
        """Whether the other side has no refs in the remote."""
        return not await asyncio.to_thread(self._remote.refs, self._their_refs)

    async def settle(self) -> None:
        """Waits until no push, fetch or read is running."""
        await asyncio.gather(self._send.settle(), self._collect.settle(), self._read.settle())

    async def remove(self, *, all_senders: bool) -> None:
        await self.settle()
        await asyncio.to_thread(self._remote.remove, self.prefix if all_senders else self._own_refs)

    async def _with_retries(self, call: Callable[[], Awaitable[Result]]) -> Result:
        deadline = time.monotonic() + self.patience
        while True:
            slow = asyncio.get_running_loop().call_later(ANSWER_SECONDS, self._report_slow_transfer)
            try:
                result = await call()
                self.trouble = ""
                return result
            except Unreachable as error:
                if time.monotonic() >= deadline:
                    raise
                self.trouble = error.cause
            finally:
                slow.cancel()
            await asyncio.sleep(RETRY_SECONDS)

    def _report_slow_transfer(self) -> None:
        """A remote that hangs looks just like a large transfer, so the transfer is reported but not ended."""
        self.trouble = f"A transfer through the git remote has taken more than {ANSWER_SECONDS} s so far."

    def _push(self, items: list[_OutgoingFile]) -> list[None]:
        parcel = self._git.line(
            "fast-import", "--quiet", "--done", stdin=_parcel_script(self._last_sent, items)
        )
        # Even a push that fails may have arrived, and the next must then follow it.
        self._last_sent = parcel
        self._remote.push(parcel, f"{self._own_refs}/head")
        return [None] * len(items)

    def _fetch(self, wanted: list[str | None]) -> list[None]:
        if not all(name in self.received for name in wanted):
            self._remote.fetch(self._their_refs)
            self._index_parcels()
        return [None] * len(wanted)

    def _index_parcels(self) -> None:
        walk = (
            "--first-parent",
            "--topo-order",
            "--reverse",
            "--format=%H %P:%s",
            f"--glob={self._their_refs}/*",
        )
        rows = self._git.line("log", *walk, "--stdin", stdin=line_joined(f"^{id}" for id in self._last_seen))
        for row in rows.splitlines():
            ids, _, names = row.partition(":")
            parcel, *parents = ids.split()
            self._last_seen = self._last_seen.difference(parents) | {parcel}
            self.received.update(dict.fromkeys(names.split(), parcel))

    def _read_files(self, names: list[str]) -> list[bytes]:
        paths = line_joined(f"{self.received[name]}:{name}" for name in names)
        answer = BytesIO(self._git.run("cat-file", "--batch", stdin=paths))
        return [_next_blob(answer) for _ in names]


def _next_blob(answer: BytesIO) -> bytes:
    match answer.readline().split():
        case [_, b"blob", size]:
            return answer.read(int(size) + 1)[:-1]
        case header:
            raise GitError(f"A parcel lacks a file that it names: {b' '.join(header).decode()}")


def _parcel_script(previous: str | None, items: Sequence[_OutgoingFile]) -> bytes:
    """Returns the input for `git fast-import` that writes one parcel and prints its id."""
    header = (
        f"commit refs/draft\nmark :1\ncommitter Teamwright <teamwright@localhost> {int(time.time())} +0000\n"
    )
    subject = " ".join(item.name for item in items) + "\n"
    commands: list[str] = []
    if not previous:
        # A chain starts with an empty commit, so that first parents never lead into the project's history.
        commands.append(f"{header}data 0\n\n")
    commands.append(f"{header}data {len(subject)}\n{subject}")
    if previous:
        commands.append(f"from {previous}\n")
    for id in dict.fromkeys(chain.from_iterable(item.commits for item in items)):
        commands.append(f"merge {id}\n")
    commands.append("deleteall\n")
    script = ["".join(commands).encode()]
    for item in items:
        script.append(
            b"M 100644 inline %s\ndata %d\n%s\n" % (item.name.encode(), len(item.content), item.content)
        )
    script.append(b"\nget-mark :1\nreset refs/draft\n\ndone\n")
    return b"".join(script)
