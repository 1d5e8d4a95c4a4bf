/* One row's values, as a reader finds them. Every format fills a draft, and the rules that turn it
 * into a job or a step are applied here, once. */
#ifndef INGEST_DRAFT_H
#define INGEST_DRAFT_H

#include "base/data/job.h"
#include "base/time/timestamp.h"

/* A slot is a job's field, or one of these, which logs hold but jobs do not. */
enum slot {
    SLOT_NTASKS = FIELD_COUNT, /* processes; FIELD_MEM_USED is then the largest one's */
    SLOT_USAGE_MEM,            /* these four are from TRESUsageInTot */
    SLOT_USAGE_CPU,
    SLOT_GPU_UTIL,
    SLOT_GPU_MEM,
    SLOT_MEM_PER_CPU, /* requests that are not for the whole job */
    SLOT_MEM_PER_NODE,
    SLOT_GPUS_PER_NODE,
    SLOT_QUEUED,    /* seconds from submit to start; FIELD_WAIT counts from eligible */
    SLOT_WAIT_CPU,  /* the wait times the requested CPUs */
    SLOT_ARRAY_JOB, /* the parts of a job id, where a log has them apart */
    SLOT_ARRAY_TASK,
    SLOT_HET_JOB,
    SLOT_HET_OFFSET,
    SLOT_COUNT
};

struct draft {
    const struct zone *zone; /* set these two once */
    enum date_order date_order;

    uint64_t have;             /* a bit for each slot that is filled */
    uint64_t rough;            /* ... and that was rounded or cut */
    uint64_t twice;            /* ... and that is a time in an hour that the clocks repeated */
    double values[SLOT_COUNT]; /* numbers, and the state */
    double again[FIELD_COUNT]; /* a repeated time's later reading */
    struct span texts[FIELD_COUNT];
    char gpu_types[96], id[64]; /* room for texts that are put together */
};

static inline void draft_clear(struct draft *draft)
{
    draft->have = draft->rough = draft->twice = 0;
}

static inline bool draft_has(const struct draft *draft, int slot)
{
    return draft->have & FIELD_BIT(slot);
}

static inline double draft_get(const struct draft *draft, int slot)
{
    return draft_has(draft, slot) ? draft->values[slot] : MISSING;
}

static inline struct span draft_text(const struct draft *draft, enum field field)
{
    return draft_has(draft, field) ? draft->texts[field] : span_of("");
}

/* Its elapsed time, else from start to end. */
static inline double draft_ran_s(const struct draft *draft)
{
    return or_else(draft_get(draft, FIELD_ELAPSED),
                   draft_get(draft, FIELD_END) - draft_get(draft, FIELD_START));
}

/* A missing value changes nothing. */
static inline void draft_set(struct draft *draft, int slot, double value)
{
    if (known(value)) {
        draft->values[slot] = value;
        draft->have |= FIELD_BIT(slot);
        draft->rough &= ~FIELD_BIT(slot);
    }
}

/* A rough value does not replace an exact one. */
static inline void draft_set_rough(struct draft *draft, int slot, double value, bool rough)
{
    if (!known(value) || (rough && (draft->have & ~draft->rough & FIELD_BIT(slot))))
        return;
    draft_set(draft, slot, value);
    draft->rough |= rough ? FIELD_BIT(slot) : 0;
}

/* The text must last until the draft is added to a batch. An empty one changes nothing. */
static inline void draft_set_text(struct draft *draft, enum field field, struct span text)
{
    if (text.length) {
        draft->texts[field] = text;
        draft->have |= FIELD_BIT(field);
    }
}

/* Works out what the row implies: its id, whether it ran, whole-job requests, and which reading of
 * a repeated hour is meant. Returns null, or why the row cannot be a job. */
const char *draft_complete(struct draft *draft);
struct step draft_step(const struct draft *draft, int32_t id);

#endif
