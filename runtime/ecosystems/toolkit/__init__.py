"""What the modules in `languages/` are built from: the file tree, probes, test reports and the user's files.

Nothing here imports the table of languages.
"""
