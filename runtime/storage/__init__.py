"""Where runs are kept on disk.

Start at `run_folders.py`, which finds, locks and reads a run's folder, and `journal.py`, which stores its
events. `identity.py` and `origins.py` decide which runs belong to a repository.
"""
