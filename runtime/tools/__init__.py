"""The tools that agents are given. A built-in set is one module and one line in `MODULES`.

The preview imports this module, so a set's own module is loaded only for an agent that has it.
"""

from msgspec import Struct


class Module(Struct, frozen=True):
    tools: tuple[str, ...]
    """Its functions that are tools."""
    extra: str = ""
    imports: tuple[str, ...] = ()
    """What it needs of that extra."""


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
MODULE_OF = {tool: name for name, module in MODULES.items() for tool in module.tools}
