# shellcheck shell=bash
# The weekly digest. Day 70 of a generated log is 2025-03-12.
# shellcheck source=tests/false_alarms/rates.sh
. "$ROOT/tests/false_alarms/rates.sh"

ten_weeks() { generate cluster 1 nodes=24 days=70 named=1 busy=0.6 "$@" >log; }
digest() { qwatt digest log --now 2025-03-12 "$@"; }

test_a_quiet_week_takes_three_lines_or_none() {
    ten_weeks
    digest >text
    [ "$(wc -l <text)" = 3 ]
    has text 'nothing needs action'
    digest --if-needed -o out >text 2>&1
    [ ! -s text ]
    [ ! -e out ]
}

test_each_planted_event_is_found_and_nothing_else() {
    local plant wanted
    while read -r plant wanted; do
        ten_weeks plant="$plant"
        [ "$(changes_at 70)" = "$wanted " ] || die "$plant: $(changes_at 70)"
    done <<<'loop loop,u7
        node node,n05
        waits waits,batch
        waster waste,u3
        meter meter,n[08-11]'
}

test_the_mail_has_text_and_html_and_names_stay_text() {
    ten_weeks plant=loop
    sed -i 's/|retry|/|<b>\&retry|/' log
    digest --if-needed -o out --set digest.to=admin@example.org >text
    has text 'failed 8 times in a row'
    python3 -c '
import email, email.policy, glob
mail = email.message_from_binary_file(open(glob.glob("out/*.eml")[0], "rb"), policy=email.policy.strict)
print(mail["To"], mail["Subject"])
for kind in "plain", "html":
    open(kind, "w").write(mail.get_body((kind,)).get_content())' >headers
    has headers 'admin@example.org qwatt: The week to 2025-03-12: 1 change needs action.'
    has plain '<b>&retry'
    has html '&lt;b&gt;&amp;retry'
    refuses 2 'one bare address' digest log --set $'digest.to=a@example.org\nBcc: b@example.org'
}

test_many_changes_still_fit_in_fifty_lines() {
    ten_weeks plant=loop
    for copy in $(seq 10 40); do grep '|retry|' log | sed "s/^/9$copy/; s/|u7|/|u$copy$copy|/"; done >loops
    cat loops >>log
    digest --format csv >table
    [ "$(grep -c ^loop table)" -ge 30 ]
    digest >text
    [ "$(wc -l <text)" -le 50 ]
    has text 'more; '
}

test_an_ingest_that_has_stopped_is_told_first() {
    ten_weeks
    qwatt digest log --now 2025-03-20 >text
    has text 'The ingest seems to have stopped'
    qwatt ingest log --db store --quiet
    qwatt digest store >text
    lacks text 'ingest has stopped'
    sqlite3 store 'UPDATE sources SET ingested_at = ingested_at - 3 * 86400'
    qwatt digest store >text
    has text 'no job has been added to the store for 3 d'
}

test_a_short_log_says_what_could_not_be_checked() {
    qwatt digest "$INPUTS/waits.txt" >text
    has text 'Too little data to check: '
}
