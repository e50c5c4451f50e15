"""Everything that is done with git. command.py is the only module that runs it.

A run does not work in the user's repository (repository.py). It has a private bare repository, the store
(store.py), which borrows the user's objects through a mirror (mirror.py). snapshot.py commits the user's
files there as the run's base, and trees.py compares and writes commits.

Only two modules write to the user's side: publish.py moves the run's branch, and apply.py, on request,
merges the result into the user's files.
"""
