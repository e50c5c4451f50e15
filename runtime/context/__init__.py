"""The two structs that the layers above pass to each other while they carry out a job.

Start with `job_context.py`: a job's folders and log. `agent_call.py` adds what an executor's adapter needs.
"""
