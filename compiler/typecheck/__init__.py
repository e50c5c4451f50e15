"""Checks expressions and templates against the shapes of the values that they will see.

A `Shape` (`shapes.py`) is the static type of a value, and `scopes.py` says which names each part of a
blueprint can read. `expression.py` and `template.py` are the two checkers; `names.py` has what they share.
Both track `Facts`, so that a guard such as `plan != null and ...` allows the use of `plan` after it.
"""
