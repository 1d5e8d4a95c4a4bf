# shellcheck shell=bash
# What is kept of sacct's SubmitLine.

# kept LINE COLUMNS: prints those columns of the store's record of a job that was submitted so.
kept() {
    rm -f jobs.db
    printf 'JobID|Submit|State|SubmitLine|JobName\n7|1740787200|PENDING|%s|x\n' "$1" >log
    qwatt ingest log --db jobs.db --quiet >/dev/null
    sqlite3 jobs.db "SELECT $2 FROM records"
}

keeps() {
    local found
    found=$(kept "$1" "$2")
    [ "$found" = "$3" ] || die "'$1' gave $2 = '$found', not '$3'"
}

test_options_are_read_in_each_of_their_spellings() {
    local line
    for line in '-d afterok:12:13,afterany:14' -dafterok:12:13,afterany:14 '-Hd afterok:12:13,afterany:14' \
        '--dependency afterok:12:13,afterany:14' --depend=afterok:12:13,afterany:14 \
        '-d singleton -J two words --comment=a|b c -d afterok:12:13,afterany:14' \
        '--wrap sleep 1 --dependency=afterok:12:13,afterany:14'; do
        keeps "/usr/bin/sbatch -t 5 $line job.sh" dependency afterok:12:13,afterany:14
    done
    local rest='array_throttle, partitions_req, nice, "exclusive", requeue, has_submit_line'
    keeps 'sbatch -a 1-9%5 -p a,b --nice=-3 --exclusive --no-requeue job.sh' "$rest" '5|a,b|-3|1|0|1'
    keeps 'sbatch --array=1-9 -pa,b -p a --nice --exclusive=user --requeue job.sh' "$rest" '||100|0|1|1'
    keeps 'srun --mpi pmix -W 5 --pty --exclusive bash' "$rest" '|||1||1'
    keeps '' "$rest" '|||||'
}

test_options_of_the_script_or_the_wrapped_command_are_not_the_jobs() {
    local line
    for line in 'job.sh -d afterok:1 --exclusive' '-J name job.sh -d 5 --exclusive' '-J --exclusive job.sh' \
        '--wrap srun --exclusive solver -d 5' '--wrap=sbatch -d afterok:1 next.sh'; do
        keeps "sbatch $line" 'dependency, "exclusive", has_submit_line' '||1'
    done
}

test_the_line_itself_is_not_stored() {
    keeps 'sbatch --export=TOKEN=hunter2 -d hunter2 job.sh hunter2' has_submit_line 1
    lacks jobs.db hunter2
    keeps 'sbatch --wrap echo hunter2 | login' name x
    printf 'JobID|Submit|SubmitLine|JobName\n7|1740787200|sbatch -J a|b --wrap c | d|a|b\n' >log
    show jobs log
    expect '' 'name=a|b'
}

test_ids_partitions_and_tres_say_what_was_asked_for() {
    cat >log <<'END'
JobID|Submit|State|Partition|ReqTRES|AllocTRES
7_[1-9%5]|1740787200|PENDING|a,b|cpu=1,gres/gpu:a100=1,gres/gpu=1|
8|1740787200|RUNNING|a|cpu=1,gres/gpu=1|cpu=1,gres/gpu:v100=1,gres/gpu=1
END
    echo '{"jobs": [{"job_id": 9, "time": {"submission": 1740787200}, "submit_line": "sbatch --nice=4 x.sh",
        "array": {"limits": {"max": {"running": {"tasks": 2}}}}}]}' >log.json
    qwatt ingest log log.json --db jobs.db --quiet >/dev/null
    sqlite3 jobs.db 'SELECT array_throttle, partitions_req, gpu_type_req, gpu_type, nice FROM records' >found
    printf '%s\n' '5|a,b|a100|a100|' '|||v100|' '2||||4' >wanted
    same found wanted
}
