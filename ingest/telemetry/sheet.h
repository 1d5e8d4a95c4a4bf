/* What tables of GPU telemetry have in common: a header of known names, and cells with units. */
#ifndef INGEST_TELEMETRY_SHEET_H
#define INGEST_TELEMETRY_SHEET_H

#include "ingest/blocks.h"
#include "ingest/split.h"

enum role {
    ROLE_TIME,
    ROLE_HOST,
    ROLE_INDEX,
    ROLE_CARD, /* some other name of the card: its UUID, serial number or bus */
    ROLE_JOB,
    ROLE_CLUSTER,
    ROLE_UTIL,
    ROLE_MEM_USED,
    ROLE_MEM_TOTAL,
    ROLE_OF_LOG,  /* marks a log of jobs */
    ROLE_IGNORED, /* known, and of no use */
    ROLE_UNKNOWN,
    ROLE_COUNT
};

struct sheet {
    struct dialect dialect;
    size_t width;
    int columns[ROLE_COUNT];  /* the first with each role, or -1 */
    double units[ROLE_COUNT]; /* what the header says that 1 means: bytes, or 0.01; or missing */
    struct cells cells;       /* of the line in hand */
    struct arena scratch;
};

/* Finds a header with a column of GPU use among the first lines, or else in --input-columns.
 * Returns the sheet, to be freed with sheet_free, with the header as its cells, and where the rows
 * start; or null. */
struct sheet *sheet_open(const struct input *input, const char **header_end);
void sheet_free(struct sheet *sheet);

static inline bool sheet_has(const struct sheet *sheet, enum role role)
{
    return sheet->columns[role] >= 0;
}

/* Splits a line. False for an empty row, a comment, a row that it rejects, and a header, which from
 * then on names the columns. */
bool sheet_take_row(struct sheet *sheet, struct span line, struct batch *batch);
/* Trimmed; empty if there is no such column. */
struct span sheet_text(const struct sheet *sheet, enum role role);

struct measure {
    double number; /* missing for N/A, and with a fault for what cannot be read */
    double unit;   /* the cell's own, else its column's, else missing */
};

struct measure sheet_measure(const struct sheet *sheet, enum role role, struct batch *batch);

#endif
