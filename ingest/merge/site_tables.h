/* The arrays of a site as tables of named members, so that one piece of code can sort, merge or
 * store any of them. */
#ifndef INGEST_MERGE_SITE_TABLES_H
#define INGEST_MERGE_SITE_TABLES_H

#include "base/data/site.h"
#include "base/text/strbuf.h"

enum member_type { MEMBER_TEXT, MEMBER_DOUBLE, MEMBER_FLOAT, MEMBER_BOOL, MEMBER_GPU_KINDS };

struct site_member {
    const char *name; /* its column in the store; null ends the list */
    enum member_type type;
    size_t offset;
};

enum site_table_id {
    SITE_NODES,
    SITE_PARTITIONS,
    SITE_OPTIONS,
    SITE_OUTAGES,
    SITE_GPU_SAMPLES,
    SITE_GPU_SUMMARIES,
    SITE_TABLE_COUNT
};

struct site_table {
    const char *name; /* in the store */
    size_t array;     /* its offset in struct site */
    size_t row_size;
    /* These many members tell what a row describes, and the next is its cluster. 0 for rows that
     * are never folded into one. */
    size_t key_count;
    bool dated; /* the last member is `seen` */
    const struct site_member *members;
};

extern const struct site_table site_tables[SITE_TABLE_COUNT];

struct site_rows {
    char *items;
    size_t count, capacity;
};

struct site_rows site_rows_get(const struct site *site, const struct site_table *table);
void site_rows_set(struct site *site, const struct site_table *table, struct site_rows rows);

/* Of a member that is a number or a truth. */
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

/* Sets the node's GPUs from a GRES list such as gpu:a100:2(S:0-1),shard:8. */
void node_set_gres(struct site *site, struct site_node *node, struct span list);
/* Appends its kinds of GPU as such a list. */
void node_add_gres(struct strbuf *out, const struct site_node *node);

#endif
