description: Examine an incident in the logs and in the data, side by side, then write its summary.
inputs:
  logs:
    description: Where the logs are, or the command that prints them.
    type: string
    default: the log files in this repository, and any that the goal names
  database:
    description: The command that opens a read-only session. Leave passwords out.
    type: string
    default: the one that the goal names, if any
  output:
    description: The Markdown file to write.
    type: string
    default: incident.md
stages:
  - id: logs
    role: log-analyst
    prompt: "The logs: {{ inputs.logs }}"

  - id: sql
    role: sql-analyst
    prompt: "The database: {{ inputs.database }}"

  - id: summary
    needs: [logs, sql]
    role: writer
    prompt: |
      Write the incident's summary to {{ inputs.output }}: its impact in figures, a timeline in UTC, the cause
      and how sure it is, and what to do now and later. Blame no person.
    owns: ["{{ inputs.output }}"]
    gates:
      - name: written
        run: [test, -s, "{{ inputs.output }}"]
