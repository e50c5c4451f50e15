"""Splits a command line into simple commands, and rejects a line that holds anything else.

Tree-sitter's grammar is made for editors: it accepts what a shell rejects, and groups operators in its own
way. So it is used only to find the parts. Every byte in and between them must then be of a known kind.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

import tree_sitter_bash
from msgspec import Struct
from tree_sitter import Language, Node, Parser

from .errors import require

MAX_LINE_LENGTH = 4096
_GROUPS = ("program", "list", "pipeline", "redirected_statement")
_OPERATORS = (";", "&&", "||", "|")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_BLANKS = re.compile(r"[ \t]+(\\\n[ \t]*)*")
_PIECE = re.compile(
    r"""(?P<bare>(?:[\w@%+:,./*?-] | (?<=.)= | (?<=[\w^~])[~^] | ^!$)+)
      | \\(?P<escaped>[^\n])
      | '(?P<single>[^']*)'
      | "(?P<double>(?:[^"\\$`] | \\[^\n] | \$(?="))*)" """,
    re.VERBOSE,
)
_DISCARD = re.compile(r"[12&]?> ?/dev/null|1?>&2|2>&1")


class Word(Struct, frozen=True):
    text: str
    is_glob: bool


class SimpleCommand(Struct):
    after: str
    """The operator before it. A line end counts as `;`, and so does the start."""
    words: list[Word]
    inputs: list[Word] = []
    prints_errors: bool = False
    """Whether `2>&1` mixes its stderr into its stdout."""


def simple_commands(line: str) -> list[SimpleCommand]:
    require(len(line) <= MAX_LINE_LENGTH and not _CONTROLS.search(line), "too long, or not plain text")
    source = line.encode()
    tree = Parser(Language(tree_sitter_bash.language())).parse(source).root_node
    require(not tree.has_error, "it does not parse")
    found: list[SimpleCommand] = []
    operator, end = ";", 0
    for node in _parts(tree):
        gap = _BLANKS.sub("", source[end : node.start_byte].decode())
        require(not gap.strip("\n") and (node.type == "command" or not gap), "unparsed text")
        if node.type == "command":
            require(operator or gap, "two commands with nothing between them")
            found.append(SimpleCommand(operator or ";", _parse_words(node, source)))
        elif node.type == "file_redirect":
            require(not operator and node.start_byte > end, "a redirection of no command")
            _add_redirect(found[-1], node, source)
        else:
            require(node.type in _OPERATORS and not operator, node.type)
        operator = node.type if node.type in _OPERATORS else ""
        end = node.end_byte
    require(found and operator in ("", ";") and not source[end:].strip(), "an unfinished line")
    return found


def _parts(node: Node) -> Iterator[Node]:
    if node.type in _GROUPS:
        for child in node.children:
            yield from _parts(child)
    else:
        yield node


def _parse_words(command: Node, source: bytes) -> list[Word]:
    nodes = command.children
    require(nodes[0].type == "command_name", "something comes before the program")
    for left, right in pairwise(nodes):
        require(_BLANKS.fullmatch(source[left.end_byte : right.start_byte].decode()), "words run together")
    return [_parse_word(_text(node, source)) for node in nodes]


def _add_redirect(command: SimpleCommand, node: Node, source: bytes) -> None:
    text = _text(node, source)
    if text.startswith("<"):
        command.inputs.append(_parse_word(text[1:].lstrip(" ")))
    else:
        require(_DISCARD.fullmatch(text), "it writes a file")
        command.prints_errors |= text == "2>&1"


def _parse_word(text: str) -> Word:
    """Removes the quotes from a word. It rejects any expansion other than the globs `*` and `?`."""
    pieces = list(_PIECE.finditer(text))
    require(pieces and "".join(piece[0] for piece in pieces) == text, "a word that the shell expands")
    is_glob = any(set(piece["bare"] or "") & {"*", "?"} for piece in pieces)
    return Word("".join(map(_unquoted, pieces)), is_glob)


def _unquoted(piece: re.Match[str]) -> str:
    text = piece[piece.lastgroup or 0]
    return re.sub(r'\\([\\"$`])', r"\1", text) if piece.lastgroup == "double" else text


def _text(node: Node, source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode()
