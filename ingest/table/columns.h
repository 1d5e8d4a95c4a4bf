/* The input columns that qwatt knows: how each is spelled, how it is read, and where it goes. */
#ifndef INGEST_TABLE_COLUMNS_H
#define INGEST_TABLE_COLUMNS_H

#include "ingest/batch.h"

enum cell_status {
    CELL_READ,
    CELL_UNREADABLE,
    CELL_OVER_LIMIT,
    CELL_NO_DATE, /* these two condemn the whole file */
    CELL_AMBIGUOUS_DATE
};

enum column_trait {
    COLUMN_ESSENTIAL =
        1,           /* a row is rejected if this is unreadable; otherwise only the value is lost */
    COLUMN_STEP = 2, /* read on step rows too */
    COLUMN_FREE_TEXT = 4,   /* users' own text, which may hold the delimiter or a line break */
    COLUMN_LIST = 8,        /* may hold commas */
    COLUMN_JOB_ONLY = 16,   /* blank on step rows */
    COLUMN_FILLED = 32,     /* never blank in sacct's output */
    COLUMN_UNUSED = 64,     /* known only so that a row with extra delimiters can be divided */
    COLUMN_AMBIGUOUS = 128, /* a bare number in it means other things in some tables */
};

struct input_column {
    const char *spellings; /* a comma list, sacct's own first; * ends a prefix */
    enum cell_status (*parse)(struct parsed_row *row, const struct input_column *column,
                              struct span text);
    int field;
    double unit; /* of a bare number, in seconds or bytes */
    unsigned traits;
};

/* A later column overrides an earlier one with the same field. */
extern const struct input_column input_columns[];
extern const size_t input_column_count;

/* Whether a heading is this spelling, but for case, blanks and underscores. */
bool column_spelled(struct span name, struct span spelling);
/* By any of its spellings; null if there is none. `rank`, if not
 * null, gets the spelling's place in the list: of two columns that match, the lower is meant. */
const struct input_column *column_find(struct span name, int *rank);
/* sacct's spelling. */
struct span column_name(const struct input_column *column);
/* Whether only these fields' values depend on it, so that it can be left unread with them. */
bool column_feeds_only(const struct input_column *column, uint64_t fields);
bool column_is_time(const struct input_column *column);

/* Reads one cell into the batch's row, and records any fault. False when the row is lost. `cut`
 * tells that fixed-width output cut the text short. */
bool column_read(struct batch *batch, const struct input_column *column, struct span text,
                 bool cut);

#endif
