/* What tables of GPU telemetry have in common: a header of known names, and cells with units. */
#ifndef INGEST_TELEMETRY_GPU_TABLE_H
#define INGEST_TELEMETRY_GPU_TABLE_H

#include "ingest/io/blocks.h"
#include "ingest/table/split.h"

enum gpu_column {
    GPU_COLUMN_TIME,
    GPU_COLUMN_HOST,
    GPU_COLUMN_INDEX,
    GPU_COLUMN_UUID, /* some other name of the card: its UUID, serial number or bus */
    GPU_COLUMN_JOB,
    GPU_COLUMN_CLUSTER,
    GPU_COLUMN_UTIL,
    GPU_COLUMN_MEM_USED,
    GPU_COLUMN_MEM_TOTAL,
    GPU_COLUMN_OF_JOB_LOG, /* marks a log of jobs */
    GPU_COLUMN_IGNORED,    /* known, and of no use */
    GPU_COLUMN_UNKNOWN,
    GPU_COLUMN_COUNT
};

struct gpu_table {
    struct dialect dialect;
    size_t width;
    int columns[GPU_COLUMN_COUNT]; /* the first with each role, or -1 */
    double
        units[GPU_COLUMN_COUNT]; /* what the header says that 1 means: bytes, or 0.01; or missing */
    struct cell_list cells;      /* of the line in hand */
    struct arena scratch;
};

/* Finds a header with a column of GPU use among the first lines, or else in --input-columns.
 * Returns the table, to be freed with gpu_table_free, with the header as its cells, and where the
 * rows start; or null. */
struct gpu_table *gpu_table_open(const struct input *input, const char **header_end);
void gpu_table_free(struct gpu_table *table);

static inline bool gpu_table_has(const struct gpu_table *table, enum gpu_column column)
{
    return table->columns[column] >= 0;
}

/* Splits a line. False for an empty row, a comment, a row that it rejects, and a header, which from
 * then on names the columns. */
bool gpu_table_take_row(struct gpu_table *table, struct span line, struct batch *batch);
/* Trimmed; empty if there is no such column. */
struct span gpu_table_text(const struct gpu_table *table, enum gpu_column column);

struct gpu_reading {
    double number; /* missing for N/A, and with a fault for what cannot be read */
    double unit;   /* the cell's own, else its column's, else missing */
};

struct gpu_reading gpu_table_reading(const struct gpu_table *table, enum gpu_column column,
                                     struct batch *batch);

#endif
