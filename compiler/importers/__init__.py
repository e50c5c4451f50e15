"""Turns other tools' agent files into specs. The files are only read, and nothing in them is run.

Start with `scan.py`. It hands Markdown files to `claude.py`, and YAML files to `crew_files.py` and then
`crewai.py`. They add their specs and notes to one `ImportResult`.
"""
