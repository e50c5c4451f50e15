"""Values as YAML that a person can edit, and that the loader reads back unchanged."""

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
        super().increase_indent(flow, False)

    def analyze_scalar(self, scalar: str) -> Any:
        """PyYAML shuns a block for text with a tab or a trailing space, though a block holds both."""
        analysis = super().analyze_scalar(scalar)
        analysis.allow_block = True
        return analysis


def _text(dumper: Any, text: str) -> Any:
    # Some words are numbers only in YAML 1.2, such as 1e3, so PyYAML would leave them bare.
    quoted = _NEEDS_ESCAPES.search(text) or re.fullmatch(r"[-+.0-9][-+.\w]*", text) or text.startswith("\t")
    style = '"' if quoted else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _list(dumper: Any, items: Any) -> Any:
    words = all(isinstance(item, str) and re.fullmatch(r"\S{1,40}", item) for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, words and len(items) <= 8)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(list, _list)
_Dumper.add_representer(tuple, _list)
