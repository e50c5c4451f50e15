"""Finds the mistakes in specs.

Start with `driver.py`, which runs the rules that `rules/__init__.py` lists.
"""
