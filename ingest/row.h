/* The values of one input row. Every format's reader fills a parsed_row, so that the rules that
 * turn a row into a job record or a step are written once, in row.c. */
#ifndef INGEST_ROW_H
#define INGEST_ROW_H

#include "base/data/job.h"
#include "base/time/timestamp.h"

/* Values that logs have and jobs do not. Wherever a `field` is an int, it may be one of these. */
enum extra_field {
    EXTRA_NTASKS = 64, /* processes; FIELD_MEM_USED is then the largest one's */
    EXTRA_USAGE_MEM,   /* these four are from TRESUsageInTot */
    EXTRA_USAGE_CPU,
    EXTRA_GPU_UTIL,
    EXTRA_GPU_MEM,
    EXTRA_MEM_PER_CPU, /* requests that are not for the whole job */
    EXTRA_MEM_PER_NODE,
    EXTRA_GPUS_PER_NODE,
    EXTRA_SUBMIT_TO_START, /* seconds; FIELD_WAIT counts from eligible instead */
    EXTRA_WAIT_CPU,        /* PlannedCPU: the wait times the requested CPUs */
    EXTRA_ARRAY_JOB,       /* the parts of a job id, where a log has a column for each */
    EXTRA_ARRAY_TASK,
    EXTRA_HET_JOB,
    EXTRA_HET_OFFSET,
    ROW_FIELD_COUNT
};

struct parsed_row {
    const struct zone *zone; /* these three say how to read values, and outlast row_clear */
    enum date_order date_order;
    bool from_database; /* it is a row of slurmdbd's job table */

    /* Sets of fields: [0] of a job's, and [1] of the extra ones. */
    uint64_t have[2], inexact[2];   /* inexact: rounded, truncated or inferred */
    uint64_t repeated_hour;         /* times in the hour that repeats when summer time ends */
    double values[ROW_FIELD_COUNT]; /* numbers, and the state */
    double again[FIELD_COUNT];      /* the later instant that such a time could mean */
    struct span texts[FIELD_COUNT];
    char gpu_types[2][96], id[64], exit_code[48]; /* storage for texts that are put together */
};

static inline void row_clear(struct parsed_row *row)
{
    row->have[0] = row->have[1] = row->inexact[0] = row->inexact[1] = row->repeated_hour = 0;
}

static inline bool row_has(const struct parsed_row *row, int field)
{
    return row->have[field >> 6] & FIELD_BIT(field & 63);
}

static inline bool row_is_inexact(const struct parsed_row *row, int field)
{
    return row->inexact[field >> 6] & FIELD_BIT(field & 63);
}

static inline double row_get(const struct parsed_row *row, int field)
{
    return row_has(row, field) ? row->values[field] : MISSING;
}

static inline struct span row_text(const struct parsed_row *row, enum field field)
{
    return row_has(row, field) ? row->texts[field] : span_of("");
}

/* Its elapsed time, else from start to end. */
static inline double row_ran_s(const struct parsed_row *row)
{
    return or_else(row_get(row, FIELD_ELAPSED),
                   row_get(row, FIELD_END) - row_get(row, FIELD_START));
}

/* A missing value changes nothing. */
static inline void row_set(struct parsed_row *row, int field, double value)
{
    if (known(value)) {
        row->values[field] = value;
        row->have[field >> 6] |= FIELD_BIT(field & 63);
        row->inexact[field >> 6] &= ~FIELD_BIT(field & 63);
    }
}

/* The same for a value that may be inexact. If it is, it does not replace an exact one. */
static inline void row_set_inexact(struct parsed_row *row, int field, double value, bool inexact)
{
    if (!known(value) || (inexact && row_has(row, field) && !row_is_inexact(row, field)))
        return;
    row_set(row, field, value);
    row->inexact[field >> 6] |= inexact ? FIELD_BIT(field & 63) : 0;
}

/* The text must last until the row is added to a batch. An empty one changes nothing. */
static inline void row_set_text(struct parsed_row *row, enum field field, struct span text)
{
    if (text.length) {
        row->texts[field] = text;
        row->have[0] |= FIELD_BIT(field);
    }
}

/* Makes a set of a job's fields missing. */
static inline void row_unset(struct parsed_row *row, uint64_t fields)
{
    row->have[0] &= ~fields;
}

/* Sets the exit code as sacct prints it, code:signal, unless either is missing. */
void row_set_exit(struct parsed_row *row, double code, double signal);
/* Works out what the row implies: its id, whether it ran, its requests for the whole job, and which
 * instant a time in a repeated hour means. Returns null, or why the row cannot be a job. */
const char *row_infer(struct parsed_row *row);
struct step row_as_step(const struct parsed_row *row, int32_t id);

#endif
