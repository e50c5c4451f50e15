"""Compiles spec files into a `Plan`, and reports their mistakes as diagnostics. It starts no process.

Start with `api/`, which the command line and the runtime call. The passes run in this order: `yaml/` loads
a file, `schema/` validates it, `resolve/` links the specs, `lint/` checks them with the help of
`typecheck/`, and `lowering.py` builds the `Plan` that `plan.py` defines.
"""
