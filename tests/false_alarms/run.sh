#!/usr/bin/env bash
# usage: run.sh BUILD-FOLDER FIRST-SEED
# Prints how often each claim is made where there is nothing, and where something is planted.
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/../.." && pwd)
BUILD=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export LC_ALL=C XDG_CACHE_HOME=$scratch
# shellcheck source=tests/false_alarms/rates.sh
. "$ROOT/tests/false_alarms/rates.sh"
few=$(seq "$2" $(($2 + 14))) many=$(seq "$2" $(($2 + 19)))

row() { echo "| $1 | ${2/ / of } | ${3/ / of } |"; }

echo '| Claim | With nothing there | With something planted |'
echo '|---|--:|--:|'
for table in wait-drivers wait-drivers-paper power-drivers failure-drivers; do
    row "A trusted ranking in \`$table\`" "$(rate_of_rankings "$few" 0 $table)" "$(rate_of_rankings "$few" 1 $table)"
done
for table in wait-skill power-skill failure-skill; do
    row "A model with skill in \`$table\`" "$(rate_of_models "$few" 0 $table)" "$(rate_of_models "$few" 1 $table)"
done
row "A trusted answer of \`predict\`" "$(rate_of_forecasts "$many" 0)" "$(rate_of_forecasts "$many" 1)"
row "Memory's interval in \`correlations\` leaves out 0" "$(rate_of_correlations "$few" 0)" "$(rate_of_correlations "$few" 1)"
for busy in 0.5 0.95; do
    row "A suspect node, at a load of $busy" "$(rate_of_blame "$many" none $busy)" "$(rate_of_finding_the_node "$many" node $busy)"
done
for fault in outage flaky licence crash; do
    row "The same after a fault of the cluster: \`$fault\`" "$(rate_of_blame "$many" $fault 0.95)" ''
done
row 'A node that fails every job for four hours' '' "$(rate_of_finding_the_node "$many" hole 0.95)"
row "A change in \`before-after\`" "$(rate_of_false_changes "$many")" "$(rate_of_finding_the_change "$many")"
ten=$(seq "$2" $(($2 + 9)))
row 'Any change in the digest, under a steady load' "$(rate_of_alarms "$ten" 0)" ''
row 'The same, where demand and rates of failure wander' "$(rate_of_alarms "$ten" 1)" ''
for event in loop:loop,u7 node:node,n05 waits:waits,batch waster:waste,u3 meter:meter,n; do
    row "The digest finds the planted \`${event%:*}\`" '' "$(rate_of_finding_the_event "$many" "${event%:*}" "${event#*:}")"
done
row "An effect of letters in \`follow-up\`" "$(rate_of_effects "$many" 0)" "$(rate_of_effects "$ten" 1)"
