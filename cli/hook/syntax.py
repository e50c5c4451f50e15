"""A command line as the simple commands in it, provided that it holds nothing else.

Tree-sitter's grammar is made for editors: it forgives what a shell refuses, and groups operators in its
own way. So it only finds the parts, and every byte, between them too, must then be of a known kind.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

import tree_sitter_bash
from msgspec import Struct
from tree_sitter import Language, Node, Parser

from .errors import require

LONGEST = 4096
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
    """Its errors go where its output goes."""


def simple_commands(line: str) -> list[SimpleCommand]:
    require(len(line) <= LONGEST and not _CONTROLS.search(line), "too long, or not plain text")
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
            found.append(SimpleCommand(operator or ";", _words(node, source)))
        elif node.type == "file_redirect":
            require(not operator and node.start_byte > end, "a redirection of no command")
            _redirect(found[-1], node, source)
        else:
            require(node.type in _OPERATORS and not operator, node.type)
        operator, end = node.type if node.type in _OPERATORS else "", node.end_byte
    require(found and operator in ("", ";") and not source[end:].strip(), "an unfinished line")
    return found


def _parts(node: Node) -> Iterator[Node]:
    if node.type in _GROUPS:
        for child in node.children:
            yield from _parts(child)
    else:
        yield node


def _words(command: Node, source: bytes) -> list[Word]:
    nodes = command.children
    require(nodes[0].type == "command_name", "something comes before the program")
    for left, right in pairwise(nodes):
        require(_BLANKS.fullmatch(source[left.end_byte : right.start_byte].decode()), "words run together")
    return [_word(_text(node, source)) for node in nodes]


def _redirect(command: SimpleCommand, node: Node, source: bytes) -> None:
    text = _text(node, source)
    if text.startswith("<"):
        command.inputs.append(_word(text[1:].lstrip(" ")))
    else:
        require(_DISCARD.fullmatch(text), "it writes a file")
        command.prints_errors |= text == "2>&1"


def _word(text: str) -> Word:
    """Nothing in it is expanded, but for `*` and `?`."""
    pieces = list(_PIECE.finditer(text))
    require(pieces and "".join(piece[0] for piece in pieces) == text, "a word that the shell expands")
    is_glob = any(set(piece["bare"] or "") & {"*", "?"} for piece in pieces)
    return Word("".join(map(_unquoted, pieces)), is_glob)


def _unquoted(piece: re.Match[str]) -> str:
    text = piece[piece.lastgroup or 0]
    return re.sub(r'\\([\\"$`])', r"\1", text) if piece.lastgroup == "double" else text


def _text(node: Node, source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode()
