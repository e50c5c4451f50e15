"""Describes the services behind `search_web`. Preflight reads this without importing an HTTP client."""

import os

from msgspec import Struct

from ...compiler.plan import SearchProvider, ToolSet


class Provider(Struct, frozen=True, kw_only=True):
    url: str | None = None
    key_variable: str | None = None
    key_header: tuple[str, str] = ("Authorization", "Bearer ")
    """The header's name, and the text that comes before the key."""
    posts: bool = False
    """The request is a POST with a JSON body, and not a GET."""
    query: str = "q"
    """The name of the parameter that carries the query."""
    fixed: dict[str, str] = {}
    """Parameters that every request has."""
    results_in: str | None = None
    """The field of the response that holds `results`, if they are not at the top."""
    excerpt: str = "content"
    """The field of a result that holds its excerpt."""


PROVIDERS = {
    "brave": Provider(
        url="https://api.search.brave.com/res/v1/web/search",
        key_variable="BRAVE_API_KEY",
        key_header=("X-Subscription-Token", ""),
        results_in="web",
        excerpt="description",
    ),
    "tavily": Provider(
        url="https://api.tavily.com/search", key_variable="TAVILY_API_KEY", posts=True, query="query"
    ),
    "searxng": Provider(fixed={"format": "json"}),
}


def choose_provider(tool_set: ToolSet) -> SearchProvider | None:
    """Returns the provider that the spec names, or else the first whose usual key is set."""
    if tool_set.search:
        return tool_set.search
    for search in (SearchProvider(provider="brave"), SearchProvider(provider="tavily")):
        if os.environ.get(PROVIDERS[search.provider].key_variable or ""):
            return search
    return None
