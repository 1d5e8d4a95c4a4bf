/*
 * generate: write the Slurm accounting log of a made-up cluster. It shares no code with qwatt, so
 * that tests can hold qwatt's answers against it. ../README.md lists what is planted in the log.
 */
#include "cluster.h"
#include "simulation.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#define SAMPLE_END (LOG_START + 120 * DAY)
#define MAX_JOBS UINT64_C(1000000000)
#define JOBS_PER_COPY UINT64_C(1000000) /* a little under ten years of one copy */

enum { EXIT_USAGE = 2 };
enum extra { CONF, EVENTS, TRUTH, POWER, EXTRA_COUNT };

static const char usage[] =
    "usage: generate [--seed N] [--jobs N] [--conf FILE] [--events FILE] [--truth FILE]\n"
    "                [--power FILE] > log\n"
    "\n"
    "Write the sacct log of a made-up cluster.\n"
    "\n"
    "  --seed N       the same seed gives the same bytes (default 1)\n"
    "  --jobs N       write exactly N jobs (default: the jobs of 120 days)\n"
    "  --conf FILE    also write the cluster's slurm.conf\n"
    "  --events FILE  also write its outages, as sacctmgr lists them\n"
    "  --truth FILE   also write each job's true joules, as CSV\n"
    "  --power FILE   also write the energy counter of all nodes together, as CSV\n";

static uint64_t parse_number(const char *option, const char *text, uint64_t low, uint64_t high)
{
    char *end = NULL;
    errno = 0;
    unsigned long long value = strtoull(text, &end, 10);
    if (text[0] < '0' || text[0] > '9' || *end || errno || value < low || value > high) {
        fprintf(stderr, "generate: --%s needs a whole number from %llu to %llu, not '%s'\n", option,
                (unsigned long long)low, (unsigned long long)high, text);
        exit(EXIT_USAGE);
    }
    return value;
}

static void parse_arguments(int argc, char **argv, struct simulation_options *options,
                            const char **paths)
{
    static const struct option known[] = {
        {"seed", required_argument, NULL, 's'},    {"jobs", required_argument, NULL, 'j'},
        {"conf", required_argument, NULL, CONF},   {"events", required_argument, NULL, EVENTS},
        {"truth", required_argument, NULL, TRUTH}, {"power", required_argument, NULL, POWER},
        {"help", no_argument, NULL, 'h'},          {NULL, 0, NULL, 0},
    };
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == 's') {
            options->seed = parse_number("seed", optarg, 0, UINT64_MAX);
        } else if (option == 'j') {
            options->jobs = parse_number("jobs", optarg, 1, MAX_JOBS);
            options->copies = (int)((options->jobs + JOBS_PER_COPY - 1) / JOBS_PER_COPY);
            options->until = INT64_MAX;
        } else if (option >= CONF && option < EXTRA_COUNT) {
            paths[option] = optarg;
        } else {
            fputs(usage, option == 'h' ? stdout : stderr);
            exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
        }
    }
    if (optind < argc) {
        fprintf(stderr, "generate: unexpected argument '%s'\n", argv[optind]);
        exit(EXIT_USAGE);
    }
}

static _Noreturn void die_writing(const char *name)
{
    fprintf(stderr, "generate: cannot write '%s': %s\n", name, strerror(errno));
    exit(EXIT_FAILURE);
}

static FILE *open_or_die(const char *path)
{
    FILE *file = fopen(path, "w");
    if (!file)
        die_writing(path);
    return file;
}

static void close_or_die(FILE *file, const char *name)
{
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        die_writing(name);
}

int main(int argc, char **argv)
{
    struct simulation_options options = {
        .seed = 1, .copies = 1, .jobs = UINT64_MAX, .until = SAMPLE_END, .log = stdout};
    const char *paths[EXTRA_COUNT] = {NULL};
    parse_arguments(argc, argv, &options, paths);

    /* Opened first, so that a wrong path is reported before a long run. */
    FILE *files[EXTRA_COUNT];
    for (int i = 0; i < EXTRA_COUNT; i++)
        files[i] = paths[i] ? open_or_die(paths[i]) : NULL;
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);

    options.truth = files[TRUTH];
    options.power = files[POWER];
    int64_t end = simulation_run(&options);
    close_or_die(stdout, "standard output");
    if (files[CONF])
        cluster_write_conf(files[CONF], options.copies);
    if (files[EVENTS])
        cluster_write_events(files[EVENTS], options.copies, end);
    for (int i = 0; i < EXTRA_COUNT; i++)
        if (files[i])
            close_or_die(files[i], paths[i]);
    return EXIT_SUCCESS;
}
