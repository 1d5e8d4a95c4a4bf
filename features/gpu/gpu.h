/* Each job's GPU use. No GPU, not measured and measured at zero are never confused. */
#ifndef FEATURES_GPU_GPU_H
#define FEATURES_GPU_GPU_H

#include "base/data/dataset.h"

/* Where a measurement comes from, from the worst source to the best. */
enum gpu_source {
    GPU_UNMEASURED,
    GPU_PEAKS, /* gres/gpuutil: a sum of peaks, and so an upper bound */
    GPU_JOBSTATS,
    GPU_SUMMARY,
    GPU_POLLS,
    GPU_SOURCE_COUNT
};

/* Why telemetry that there was for a job was not used. */
enum gpu_gap {
    GAP_NONE,
    GAP_FEW_POLLS,
    GAP_WHICH_CARD, /* its node was polled, but its cards cannot be told from the others */
    GAP_DAMAGED,    /* its Jobstats comment */
    GAP_DISPUTED,   /* two per-job rows disagree */
    GAP_COUNT
};

/* Why a reading may be too low. It is then shown, but nobody is flagged for it. */
enum gpu_caveat {
    CAVEAT_NONE,
    CAVEAT_ALL_ZERO,  /* its GPU type never reads anything else */
    CAVEAT_LAST_CARD, /* this Slurm may record one card of several, as before 24.05.1 */
};

struct gpu_use {
    const char *type;                       /* the job's, else its nodes' only one, else "" */
    double util;                            /* 0 to 1 for each allocated GPU */
    double util_ceiling;                    /* the most that can be, if steps ran side by side */
    double mem_used_bytes, mem_total_bytes; /* the sum of the cards' peaks, and of their memory */
    double card_peak_bytes;                 /* no card held more than this */
    double idle_cards;                      /* at zero throughout; missing if only a sum is known */
    uint8_t source;                         /* enum gpu_source, of `util` */
    uint8_t gap, caveat;
    bool slice; /* MIG slices, not whole cards */
};

static inline struct gpu_use gpu_use_blank(enum gpu_source source)
{
    return (struct gpu_use){"", NAN, NAN, NAN, NAN, NAN, NAN, source, GAP_NONE, CAVEAT_NONE, false};
}

/* A type that jobs ran on, and whose memory is known. */
struct gpu_model {
    const char *type;
    name_id cluster;
    double mem_bytes;
    double compute; /* the part of a card: 1, or a slice's sevenths */
};

struct gpu_uses {
    uint32_t *slots; /* for each job, 1 + its index in `all`; 0 unless it ran on GPUs */
    ARRAY(struct gpu_use) all;
    ARRAY(struct gpu_model) models;
    size_t unmatched_rows; /* per-job rows that are of no GPU job */
};

const struct gpu_uses *gpu_uses_of(const struct dataset *data);

/* Null unless the job ran on GPUs. */
static inline const struct gpu_use *gpu_use_at(const struct gpu_uses *uses, size_t job)
{
    return uses->slots[job] ? &uses->all.items[uses->slots[job] - 1] : NULL;
}

/* The type with the least memory, less than the job's own, on which it would have fitted; or null.
 * A slice must also have the compute that the job used. */
const struct gpu_model *gpu_smaller_model(const struct dataset *data, const struct gpu_uses *uses,
                                          const struct job *job);

/* The type in the job's record; else that of its nodes, if they have only one; else "". */
const char *job_gpu_type(const struct dataset *data, const struct job *job);

/* 0 to 1 for each allocated GPU, from the best source; missing with no GPU or no measurement. */
double job_gpu_util(const struct dataset *data, const struct job *job);

#endif
