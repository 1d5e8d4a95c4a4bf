/* Describes each array of struct site, but the rules, as a table with named columns, so that one
 * piece of code can sort, merge or store any of them. A row added here is also a column or table in
 * the store. */
#ifndef INGEST_MERGE_SITE_TABLES_H
#define INGEST_MERGE_SITE_TABLES_H

#include "base/data/site.h"
#include "base/text/strbuf.h"

/* The last two are stored as text. */
enum member_type { MEMBER_DOUBLE, MEMBER_FLOAT, MEMBER_BOOL, MEMBER_TEXT, MEMBER_GPU_KINDS };

struct site_member {
    const char *name; /* its column in the store; null ends the list */
    enum member_type type;
    size_t offset;
};

enum site_table_id {
    SITE_NODES,
    SITE_PARTITIONS,
    SITE_OUTAGES,
    SITE_GPU_SAMPLES,
    SITE_GPU_SUMMARIES,
    SITE_POWER_SAMPLES,
    SITE_LETTERS,
    SITE_TABLE_COUNT
};

struct site_table {
    const char *name; /* in the store */
    size_t array;     /* its offset in struct site */
    size_t row_size;
    /* The first `key_count` members identify what a row describes, and the next is its cluster. 0
     * if rows are never merged into one. */
    size_t key_count;
    size_t seen_offset; /* of `seen`, which is listed last; 0 if its rows bear no date */
    const struct site_member *members;
    /* Of `time`, in a table of samples, which are so many that only a period's are loaded; or 0. */
    size_t time_offset;
};

extern const struct site_table site_tables[SITE_TABLE_COUNT];

/* Any of the arrays, untyped. */
struct site_rows {
    char *items;
    size_t count, capacity;
};

struct site_rows site_rows_get(const struct site *site, const struct site_table *table);
void site_rows_set(struct site *site, const struct site_table *table, struct site_rows rows);

/* Drops the samples of every table whose times lie outside [from, to); missing sets no bound. */
void site_keep_samples(struct site *site, double from, double to);

static inline double sample_time(const struct site_table *table, struct site_rows rows, size_t row)
{
    return *(const double *)(rows.items + row * table->row_size + table->time_offset);
}

/* For a member that is a number or a bool. */
double member_number(const struct site_member *member, const void *row);
void member_set_number(const struct site_member *member, void *row, double value);

static inline const char *member_text(const struct site_member *member, const void *row)
{
    return *(const char *const *)((const char *)row + member->offset);
}

static inline void member_set_text(const struct site_member *member, void *row, const char *text)
{
    *(const char **)((char *)row + member->offset) = text;
}

/* In each dated table, sets the cluster and `seen` of the rows that were added since `before` was
 * copied from the site. New rules get them too, but keep a cluster of their own. */
void site_label_new(struct site *site, const struct site *before, const char *cluster, double seen);

/* Fills a node's `gpu_kinds` from a GRES list such as gpu:a100:2(S:0-1),shard:8, and returns how
 * many GPUs that is in all. */
double gpu_kinds_parse(struct gpu_kind *kinds, struct span list, struct site *site);
/* Replaces the buffer's text by them as such a list, and returns it. */
const char *gpu_kinds_format(const struct gpu_kind *kinds, struct strbuf *out);

#endif
