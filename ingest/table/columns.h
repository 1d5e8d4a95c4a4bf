/* The columns that qwatt knows in a table of jobs: the headings that each may have, its parser, and
 * the field that it fills. The jobcomp and JSON readers use the same parsers. */
#ifndef INGEST_TABLE_COLUMNS_H
#define INGEST_TABLE_COLUMNS_H

#include "ingest/batch.h"

enum cell_status {
    CELL_READ,
    CELL_UNREADABLE,
    CELL_OVER_LIMIT,
    CELL_NO_DATE, /* this and the next stop the reading of the whole file */
    CELL_AMBIGUOUS_DATE
};

enum column_trait {
    COLUMN_ESSENTIAL = 1, /* if it is unreadable the row is rejected, and not just the value */
    COLUMN_STEP = 2,      /* read on step rows too */
    COLUMN_FREE_TEXT = 4, /* users' own text, which may hold the delimiter or a line break */
    COLUMN_LIST = 8,      /* may hold commas */
    COLUMN_JOB_ONLY = 16, /* blank on step rows */
    COLUMN_FILLED = 32,   /* never blank in sacct's output */
    COLUMN_UNUSED = 64,   /* not read, but its form helps to realign a row with extra delimiters */
    COLUMN_AMBIGUOUS = 128, /* tables differ on what a number with no unit means in it */
    COLUMN_LAZY = 256, /* no other field depends on it, so it is read only when it is asked for */
};

struct input_column {
    const char *spellings; /* a comma list, sacct's own first; a final * matches anything */
    enum cell_status (*parse)(struct parsed_row *row, const struct input_column *column,
                              struct span text);
    int field;   /* for a TRES list, its tres_kind instead */
    double unit; /* of a bare number, in seconds or bytes. A count may be 0 only if this is 0 */
    unsigned traits;
};

/* Of two columns that fill the same field, the later in this list wins. */
extern const struct input_column input_columns[];
extern const size_t input_column_count;

/* Whether a heading is this spelling, ignoring case, blanks, hyphens and underscores. */
bool column_spelled(struct span name, struct span spelling);
/* The column with this heading, or null. `rank`, if not null, gets the spelling's place in the
 * column's list: if a table has two headings for one column, the lower rank is read. */
const struct input_column *column_find(struct span name, int *rank);
/* sacct's spelling. */
struct span column_name(const struct input_column *column);
bool column_is_time(const struct input_column *column);
bool column_is_state(const struct input_column *column);
/* Whether they fill the same field. */
bool columns_compete(const struct input_column *a, const struct input_column *b);
/* Splits --map's FIELD=COLUMN into the column that reads FIELD and the log's own name for it. */
int column_of_map(const char *map, const struct input_column **column, struct span *theirs,
                  struct error *error);

/* Reads one cell into the batch's row, and records any fault. False if the row is rejected.
 * `truncated`: fixed-width output cut the text, and ended it with '+'. */
bool column_read(struct batch *batch, const struct input_column *column, struct span text,
                 bool truncated);
/* The same for a cell that --map names, which replaces whatever else gave its field. */
bool column_read_mapped(struct batch *batch, const struct input_column *column, struct span text,
                        bool truncated);

#endif
