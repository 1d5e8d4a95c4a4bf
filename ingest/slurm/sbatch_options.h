/* The options of sbatch: their names, and whether they take a value. */
#ifndef INGEST_SLURM_SBATCH_OPTIONS_H
#define INGEST_SLURM_SBATCH_OPTIONS_H

#include "base/text/span.h"

/* Options that qwatt treats alike share a value. */
enum sbatch_option {
    SBATCH_PARTITION,
    SBATCH_CLUSTER,
    SBATCH_USER,
    SBATCH_ACCOUNT,
    SBATCH_QOS,
    SBATCH_JOB_NAME,
    SBATCH_NODES,
    SBATCH_NTASKS,
    SBATCH_NTASKS_PER_NODE,
    SBATCH_CPUS_PER_TASK,
    SBATCH_CPUS_PER_GPU,
    SBATCH_TIME,
    SBATCH_GPUS,
    SBATCH_GPUS_PER_NODE,
    SBATCH_GPUS_PER_TASK,
    SBATCH_GRES,
    SBATCH_MEM,
    SBATCH_MEM_PER_CPU,
    SBATCH_MEM_PER_GPU,
    SBATCH_ARRAY,
    SBATCH_DEPENDENCY,
    SBATCH_OTHER_REQUEST, /* any other that affects the wait */
    SBATCH_COMMENT,
    SBATCH_WRAP,
    SBATCH_OTHER,

    /* From here on, an option has no value, or one that must be joined to it. */
    SBATCH_EXCLUSIVE,
    SBATCH_NICE,
    SBATCH_OTHER_REQUEST_SWITCH,
    SBATCH_REQUEUE,
    SBATCH_NO_REQUEUE,
    SBATCH_OTHER_SWITCH,
    SBATCH_UNKNOWN
};

extern const struct sbatch_spelling {
    const char *names;   /* a comma list, without their dashes */
    const char *letters; /* their short forms */
} sbatch_spellings[SBATCH_UNKNOWN];

enum sbatch_option sbatch_option_by_letter(char letter);
enum sbatch_option sbatch_option_by_name(struct span name);
/* The same, where the name may be shortened as sbatch allows: `depend` for `dependency`. */
enum sbatch_option sbatch_option_by_prefix(struct span name);

static inline bool sbatch_needs_value(enum sbatch_option option)
{
    return option < SBATCH_EXCLUSIVE;
}

#endif
