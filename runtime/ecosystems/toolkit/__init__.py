"""What the modules in `languages/` are built from: the file tree, probes, test reports and the user's files.

Start with `tree.py` to find commands, and `report.py` to read results.
Nothing here imports the table of languages.
"""
