"""The folders that jobs work in, and the measurement of what a job changed.

A `Pool` (pool.py) lends a job a `Checkout` (checkout.py), which is reset to the job's commit. Afterwards
measure.py records the folder as a commit, and admission.py removes from that commit whatever may not land.
"""
