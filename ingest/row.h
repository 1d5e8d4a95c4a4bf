/* One row's values, as a reader finds them. Every format fills a row, and the rules that turn it
 * into a job or a step are applied here, once. */
#ifndef INGEST_ROW_H
#define INGEST_ROW_H

#include "base/data/job.h"
#include "base/time/timestamp.h"

/* A field is a job's field, or one of these, which logs hold but jobs do not. */
enum extra_field {
    EXTRA_NTASKS = FIELD_COUNT, /* processes; FIELD_MEM_USED is then the largest one's */
    EXTRA_USAGE_MEM,            /* these four are from TRESUsageInTot */
    EXTRA_USAGE_CPU,
    EXTRA_GPU_UTIL,
    EXTRA_GPU_MEM,
    EXTRA_MEM_PER_CPU, /* requests that are not for the whole job */
    EXTRA_MEM_PER_NODE,
    EXTRA_GPUS_PER_NODE,
    EXTRA_SUBMIT_TO_START, /* seconds from submit to start; FIELD_WAIT counts from eligible */
    EXTRA_WAIT_CPU,        /* the wait times the requested CPUs */
    EXTRA_ARRAY_JOB,       /* the parts of a job id, where a log has them apart */
    EXTRA_ARRAY_TASK,
    EXTRA_HET_JOB,
    EXTRA_HET_OFFSET,
    ROW_FIELD_COUNT
};

struct parsed_row {
    const struct zone *zone; /* set these two once */
    enum date_order date_order;

    uint64_t have;                  /* a bit for each field that is filled */
    uint64_t inexact;               /* ... and that was rounded or cut */
    uint64_t repeated_hour;         /* ... and that is a time in an hour that the clocks repeated */
    double values[ROW_FIELD_COUNT]; /* numbers, and the state */
    double again[FIELD_COUNT];      /* a repeated time's later reading */
    struct span texts[FIELD_COUNT];
    char gpu_types[96], id[64]; /* room for texts that are put together */
};

static inline void row_clear(struct parsed_row *row)
{
    row->have = row->inexact = row->repeated_hour = 0;
}

static inline bool row_has(const struct parsed_row *row, int field)
{
    return row->have & FIELD_BIT(field);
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
        row->have |= FIELD_BIT(field);
        row->inexact &= ~FIELD_BIT(field);
    }
}

/* A inexact value does not replace an exact one. */
static inline void row_set_inexact(struct parsed_row *row, int field, double value, bool inexact)
{
    if (!known(value) || (inexact && (row->have & ~row->inexact & FIELD_BIT(field))))
        return;
    row_set(row, field, value);
    row->inexact |= inexact ? FIELD_BIT(field) : 0;
}

/* The text must last until the row is added to a batch. An empty one changes nothing. */
static inline void row_set_text(struct parsed_row *row, enum field field, struct span text)
{
    if (text.length) {
        row->texts[field] = text;
        row->have |= FIELD_BIT(field);
    }
}

/* Works out what the row implies: its id, whether it ran, whole-job requests, and which reading of
 * a repeated hour is meant. Returns null, or why the row cannot be a job. */
const char *row_infer(struct parsed_row *row);
struct step row_as_step(const struct parsed_row *row, int32_t id);

#endif
