"""One module or package for each language. Each defines `ECOSYSTEM`, and is named in `../table.py`.

Nearly every command loads these declarations. The larger packages therefore import their other modules inside
functions, which keeps start-up quick.
"""
