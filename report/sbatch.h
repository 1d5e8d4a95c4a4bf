/* A job as sbatch's options describe it. */
#ifndef REPORT_SBATCH_H
#define REPORT_SBATCH_H

#include "base/text/span.h"
#include "base/text/strbuf.h"

/* What was not given is null or missing. Texts point into the words that were parsed. */
struct submission {
    const char *cluster, *partition, *user, *account, *qos, *name;
    const char *likely_user; /* stands in for `user` if the log has their jobs */
    double nodes, ntasks, ntasks_per_node, cpus_per_task, cpus_per_gpu;
    double timelimit_s;
    double tasks, throttle; /* of an array */
    double gpus, mem_bytes; /* for each of what `gpus_per` and `mem_per` say */
    enum sbatch_unit { PER_JOB, PER_NODE, PER_TASK, PER_CPU, PER_GPU } gpus_per, mem_per;
    struct span gpu_type;
    const char *unmodelled; /* an option that affects the wait, but that the forecast ignores */
};

void submission_init(struct submission *submission);
/* Takes options, later ones overriding earlier, up to the first word that is not one. `script` gets
 * that word, or null; with no `script`, such a word is misuse. So is a bad option. */
int submission_parse(struct submission *submission, const char *const *words, size_t count,
                     const char **script, struct error *error);

/* What the whole job asks for. */
struct submission_totals {
    double cpus, nodes, gpus, mem_bytes;
};

/* Fills in what was left to Slurm, on nodes of up to so many CPUs, GPUs and bytes, any of which may
 * be missing. Memory stays missing if none was asked for. */
struct submission_totals submission_totals_on(const struct submission *submission,
                                              struct submission_totals node);

#endif
