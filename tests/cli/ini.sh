# shellcheck shell=bash
# Site files and scenario files, as editors and web pages leave them.

# Writes the file again as FILE.cr, FILE.crlf and so on.
write_variants() {
    tr '\n' '\r' <"$1" >"$1.cr"
    sed 's/$/\r/' "$1" >"$1.crlf"
    sed 's/ /\xc2\xa0/g' "$1" >"$1.no-break"
    sed 's/ /\xe2\x80\xaf/g' "$1" >"$1.narrow"
    sed 's/ /\xa0/g' "$1" >"$1.latin1"
    iconv -t UTF-16 "$1.crlf" >"$1.utf16"
}

# Four jobs of one CPU and ten minutes, which run one after another in the partition Big.
queue_log() {
    echo 'JobID|User|Partition|State|Submit|Start|End|NCPUS|Timelimit'
    for i in 0 1 2 3; do
        echo "$((i + 1))|Ann|Big|COMPLETED|1740787200|$((1740787200 + i * 600))|$((1740787800 + i * 600))|1|00:10:00"
    done
}

test_a_site_file_reads_the_same_with_any_line_ends_and_spaces() {
    queue_log >log
    printf '%s\n' '# Who is who.' '[groups]' 'Physics = Bob, Ann # both' >site
    write_variants site
    for file in site site.*; do
        show usage log --by group --config "$file"
        expect group=Physics jobs=4
    done
    printf '[forest]\r\rtrees = many\r' >site
    refuses 2 'site:3: forest.trees takes a number' show usage log --config site
}

test_keys_may_be_in_any_case_but_names_keep_theirs() {
    queue_log >log
    printf '%s\n' '[WAIT]' 'FROM = Submit' '[Wait_Target_Minutes]' 'Big = 15' 'big = 60' \
        '[GROUPS]' 'Physics = Ann' >site
    show waits log --config site
    # The waits are 0, 10, 20 and 30 minutes.
    expect partition=Big within_target_share=0.5
    show usage log --by group --config site
    expect group=Physics jobs=4
    refuses 2 'unknown setting' show usage log --set WAIT.FORM=submit
}

test_a_scenario_file_reads_the_same_with_any_line_ends_spaces_and_case() {
    queue_log >log
    printf '%s\n' '# More room.' '[Twice the CPUs]' 'partition.Big.cpus = +1' 'priority.order = fifo' >plan
    write_variants plan
    printf '%s\n' '[Twice the CPUs]' 'PARTITION.Big.CPUS = +1' 'Priority.Order = FIFO' >plan.upper
    qwatt whatif log --scenario plan --set replay.runs=1 --format csv >wanted
    has wanted 'Twice the CPUs'
    for file in plan.*; do
        qwatt whatif log --scenario "$file" --set replay.runs=1 --format csv >table
        same wanted table
    done
    refuses 2 "unknown partition 'BIG'" whatif log --change PARTITION.BIG.CPUS=+1
}
