# shellcheck shell=bash
# What a report's page puts first, and what it leaves out. Charts are not drawn, to save time.

# usage: page_of PARTITIONS [OPTION...]. Job i of 1 to 60 waits for i minutes, then holds 2 CPUs for an hour.
page_of() {
    awk -v partitions="$1" 'BEGIN {
        print "JobID|User|Partition|State|Submit|Start|End|NCPUS"
        for (i = 1; i <= 60; i++) {
            at = 1740787200 + i * 7200
            print i "|u" i % 5 "|p" i % partitions "|COMPLETED|" at "|" at + i * 60 "|" at + i * 60 + 3600 "|2"
        }
    }' >log
    PATH=/nonexistent qwatt report log -o out --quiet "${@:2}"
}

test_the_opening_figures_are_of_all_jobs_and_not_sums_of_partitions() {
    page_of 3
    has out/report.md '| Users | 5 |'
    has out/report.md '| CPU-hours | 120 |'
    has out/report.md '| Median wait | 30 min 30 s |'
    has out/report.md '| p0 | 20 | 40 | 31 min 30 s |' # jobs 3, 6 ... 60
    grep -q '^| Energy of jobs | .* to .* | estimated from nominal watts |' out/report.md
    lacks out/report.md '| GPU-hours | 0 |'
}

test_one_partition_gets_no_section_and_many_are_cut_short() {
    page_of 1
    lacks out/index.html 'Partition by partition'
    page_of 30
    has out/report.md 'The 12 busiest of 30 partitions'
    has out/index.html '14 smaller partitions'
    [ "$(grep -c '^### p[0-9]* (2 jobs)' out/report.md)" = 30 ]
}

test_a_missing_column_is_named_once_for_all_the_tables_that_need_it() {
    page_of 2
    [ "$(grep -c '^- For [0-9]* tables, the log has no node lists; ask sacct for NodeList: ' out/report.md)" = 1 ]
}

test_a_long_table_is_cut_to_its_greatest_rows_and_names_its_file() {
    page_of 1 --set report.rows=2
    has out/report.md 'The 2 of 5 rows that are greatest in “Allocated CPU-hours”. All are in [tables/usage-by-user.csv]'
}
