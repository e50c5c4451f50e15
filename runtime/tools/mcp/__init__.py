"""MCP in both directions: the user's servers for our own loop, and a role's tools for the agent CLIs.

For our own loop, read `client.py`. For an agent CLI, start with `serving.py`. A call travels like this:

    CLI -> relay.py -> socket (listening.py) -> session.py -> our tools
                                             -> proxy.py   -> the user's stdio server

A CLI connects to the user's HTTP servers by itself.
"""
