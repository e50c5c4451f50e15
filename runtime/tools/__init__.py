"""The tools that agents are given. A built-in tool set is one module here and one line in `MODULES`.

Start with `tool.py`, which turns a typed function into a tool, and `toolbox.py`, which runs a job's tools.
`mcp/` offers the same tools to agent CLIs. A tool function's docstring is the description that models read.

The preview imports this module, so a set's own module is loaded only for an agent that has it.
"""

from msgspec import Struct


class Module(Struct, frozen=True):
    tools: tuple[str, ...]
    """The names of the module's functions that are tools."""
    extra: str = ""
    """The package extra that the module needs."""
    imports: tuple[str, ...] = ()
    """The modules that preflight looks for, to see whether that extra is installed."""


MODULES = {
    "files": Module(("read_file", "list_files", "search_files", "write_file", "patch_file", "delete_file")),
    "shell": Module(("bash",)),
    "checks": Module(("run_tests", "run_linter", "run_coverage")),
    "system": Module(("describe_system", "list_processes", "list_ports")),
    "temp_files": Module(("write_temp_file", "read_temp_file", "list_temp_files")),
    "memory": Module(("remember", "recall")),
    "subagent": Module(("delegate",)),
    "analytics": Module(("query_data", "draw_chart"), "analytics", ("duckdb", "matplotlib")),
    "documents": Module(("write_docx", "read_docx"), "office", ("docx",)),
    "decks": Module(("write_pptx", "read_pptx"), "office", ("pptx",)),
    "web": Module(("search_web", "fetch_page"), "web-search", ("httpx", "markdownify")),
    "images": Module(("generate_image",), "litellm", ("litellm", "httpx")),
}

MODULE_OF: dict[str, str] = {}
"""Maps each built-in tool to the name of its module."""
for _name, _module in MODULES.items():
    MODULE_OF.update(dict.fromkeys(_module.tools, _name))
