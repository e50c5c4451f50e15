"""What the code that carries out a job is given: its folders and log and, for an agent, the call."""
