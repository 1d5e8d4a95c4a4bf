# shellcheck shell=bash
# Each reader that uses threads gives on four what it gives on one. The inputs are long enough for
# several blocks. `make check-threads` runs these under ThreadSanitizer.

# usage: same_on_four_threads TABLE SOURCE... It leaves the table in ./table.
same_on_four_threads() {
    show "$@" --threads 1
    mv table serial
    show "$@" --threads 4
    same serial table
}

test_a_log_with_steps_and_a_store_made_from_it() {
    "$BUILD/generate" --jobs 9000 --conf slurm.conf | gzip -1 >log.gz
    same_on_four_threads jobs log.gz slurm.conf
    qwatt ingest log.gz slurm.conf --db store --threads 4
    show jobs store --threads 4
    same serial table
}

test_a_log_with_a_line_for_each_job() {
    awk 'BEGIN { print "; Version: 2.2"; print "; UnixStartTime: 1740787200"
        for (i = 1; i <= 40000; i++) print i, i, 60, 3600, 2, -1, -1, 2, 7200, -1, 1, i % 50, 1, i % 900, 1, 1, -1, -1 }' >log.swf
    same_on_four_threads usage log.swf --by none
    expect '' jobs=40000 users=50 cpu_hours=80000
}

test_slurms_json() {
    awk 'BEGIN { printf "{\"jobs\": ["; for (i = 1; i <= 20000; i++)
        printf "%s{\"job_id\": %d, \"user\": \"u%d\", \"time\": {\"submission\": 1740816000, \"start\": %d, \"elapsed\": 9}}\n",
            (i > 1 ? "," : ""), i, i % 50, 1740816000 + i; print "]}" }' >jobs.json
    same_on_four_threads waits jobs.json --by none
    expect '' jobs=20000 mean_s=10000.5
}
