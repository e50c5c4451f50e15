"""Writes values as YAML that a person can edit, and that the loader reads back unchanged."""

import re
from typing import Any

import yaml

_NEEDS_ESCAPES = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def as_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """Indents a list under its key, which PyYAML does not do by default."""
        super().increase_indent(flow, False)

    def analyze_scalar(self, scalar: str) -> Any:
        """PyYAML avoids block style for text with a tab or a trailing space, though a block holds both."""
        analysis = super().analyze_scalar(scalar)
        analysis.allow_block = True
        return analysis


def _represent_text(dumper: Any, text: str) -> Any:
    # Some words are numbers only in YAML 1.2, such as 1e3, so PyYAML would leave them bare.
    looks_like_number = re.fullmatch(r"[-+.0-9][-+.\w]*", text)
    style = None
    if looks_like_number or _NEEDS_ESCAPES.search(text) or text.startswith("\t"):
        style = '"'
    elif "\n" in text:
        style = "|"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _represent_list(dumper: Any, items: Any) -> Any:
    are_words = all(isinstance(item, str) and re.fullmatch(r"\S{1,40}", item) for item in items)
    on_one_line = are_words and len(items) <= 8
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=on_one_line)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(list, _represent_list)
_Dumper.add_representer(tuple, _represent_list)
