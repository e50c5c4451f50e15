"""Reads Codex's session file (its "rollout"), which alone records each request to the model."""

from contextlib import suppress
from pathlib import Path

import msgspec

from .settings import codex_home


class Tokens(msgspec.Struct, frozen=True):
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0


class _Payload(msgspec.Struct):
    model: str | None = None
    model_context_window: int | None = None
    usage: Tokens | None = None


class _Line(msgspec.Struct):
    type: str
    payload: _Payload


class Rollout:
    """Follows the file as it grows."""

    def __init__(self) -> None:
        self.model = ""
        self.context_window = 0
        self._path: Path | None = None
        self._position = 0

    def new_requests(self, session: str | None) -> list[Tokens]:
        """Returns the tokens of each request that was answered since the last call."""
        if session and not self._path:
            self._path = next(codex_home().glob(f"sessions/*/*/*/rollout-*-{session}.jsonl"), None)
        if not self._path:
            return []
        requests: list[Tokens] = []
        with suppress(OSError), self._path.open("rb") as file:
            file.seek(self._position)
            for line in file:
                if not line.endswith(b"\n"):  # Codex is still writing it.
                    break
                self._position += len(line)
                if tokens := self._read(line):
                    requests.append(tokens)
        return requests

    def _read(self, text: bytes) -> Tokens | None:
        try:
            line = msgspec.json.decode(text, type=_Line)
        except msgspec.DecodeError:
            return None
        self.model = line.payload.model or self.model
        self.context_window = line.payload.model_context_window or self.context_window
        return line.payload.usage if line.type == "token_usage_record" else None
