"""Writes the files that `init`, `import` and the web page add to the user's repository.

Start at `new_files.py`, through which every file is created.
"""
