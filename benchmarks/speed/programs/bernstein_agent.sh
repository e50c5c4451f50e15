#!/bin/sh
# The stand-in agent for Bernstein, whose prompt lists a task or two and asks for a commit and a report.
# It reports with curl, since `bernstein task complete` would add Bernstein's start-up to each task.
set -e
tasks=$(printf '%s\n' "$@" | sed -n 's/^bernstein task complete \([0-9a-f]*\) .*Completed: Write \(.*\)"$/\1:\2/p')
mkdir -p out
for task in $tasks; do echo "$task" >"${task#*:}"; done
git add out && git commit --quiet --message "Write files"
for task in $tasks; do
  curl --silent --fail --header "Authorization: Bearer $BERNSTEIN_AUTH_TOKEN" \
    --header "Content-Type: application/json" --data '{"result_summary": "Wrote a file."}' \
    "http://127.0.0.1:8052/tasks/${task%:*}/complete"
done
