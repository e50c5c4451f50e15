"""Carries out a `Plan`, and records what happens as events.

Start with `engine/api.py`, which decides, and `control/loop.py`, which acts on its decisions.
docs/architecture.md lists the folders in order.
"""
