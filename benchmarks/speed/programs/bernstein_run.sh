# Usage: bernstein_run.sh PROGRAM FILES, in a new network namespace. Ends when so many files are merged.
set -e
ip link set lo up
# It goes on in the background. With --wait, it can stop its server before the last merge, and lose that.
"$1" run plan.yaml --cli generic --model stand-in --auto-approve
tries=1500
until [ "$(git ls-tree -r HEAD out | sed -n '$=')" = "$2" ]; do
  [ $((tries -= 1)) -gt 0 ]
  sleep 0.1
done
