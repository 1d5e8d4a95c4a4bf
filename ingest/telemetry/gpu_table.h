/* What the readers of GPU telemetry share: a delimited table whose columns are known by their
 * headings, and whose cells may have units. */
#ifndef INGEST_TELEMETRY_GPU_TABLE_H
#define INGEST_TELEMETRY_GPU_TABLE_H

#include "ingest/io/blocks.h"
#include "ingest/table/split.h"

enum gpu_column {
    GPU_COLUMN_TIME,
    GPU_COLUMN_HOST,
    GPU_COLUMN_INDEX,
    GPU_COLUMN_UUID, /* or the card's serial number or bus id */
    GPU_COLUMN_JOB,
    GPU_COLUMN_CLUSTER,
    GPU_COLUMN_UTIL,
    GPU_COLUMN_MEM_USED,
    GPU_COLUMN_MEM_TOTAL,
    GPU_COLUMN_OF_JOB_LOG, /* such as State, which shows that the table is a log of jobs */
    GPU_COLUMN_IGNORED,    /* known, and not needed */
    GPU_COLUMN_UNKNOWN,
    GPU_COLUMN_COUNT
};

struct gpu_table {
    struct dialect dialect;
    size_t width;                   /* how many cells the header has */
    int columns[GPU_COLUMN_COUNT];  /* the place of the first column of each kind, or -1 */
    double units[GPU_COLUMN_COUNT]; /* named in its heading: bytes, 0.01 for percent, or missing */
    const char *body;               /* where the rows start in the input's head */
    struct cell_list cells;         /* of the current line */
    struct arena scratch;
};

/* Finds a header with a column of GPU use among the first lines, or else in --input-columns.
 * Returns the table, with the header as its cells, for gpu_table_free; or null. */
struct gpu_table *gpu_table_open(const struct input *input);
void gpu_table_free(struct gpu_table *table);

static inline bool gpu_table_has(const struct gpu_table *table, enum gpu_column column)
{
    return table->columns[column] >= 0;
}

/* Splits a line into the cells. False for an empty row, a comment, a row that it rejects, and a new
 * header, which from then on names the columns. */
bool gpu_table_take_row(struct gpu_table *table, struct span line, struct batch *batch);
/* A cell of the current line, trimmed; empty if there is no such column. */
struct span gpu_table_text(const struct gpu_table *table, enum gpu_column column);

struct gpu_reading {
    double number; /* missing for N/A, and with a fault for what cannot be read */
    double unit;   /* the cell's own, else its column's, else missing */
};

/* A cell of use or memory. */
struct gpu_reading gpu_table_reading(const struct gpu_table *table, enum gpu_column column,
                                     struct batch *batch);

#endif
