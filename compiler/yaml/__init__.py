"""Reads, writes and edits YAML.

Start with `document.py`: a `Document` holds a file's values and can point at any of them in a diagnostic.
`loader.py` parses for it, `dumper.py` writes new files, and `editor.py` changes existing ones.
"""
