/* Splitting a line of a table into cells, by a delimiter or by fixed widths. Nothing here knows
 * what the cells mean. */
#ifndef INGEST_TABLE_SPLIT_H
#define INGEST_TABLE_SPLIT_H

#include "base/text/span.h"
#include "base/util/memory.h"

enum { MOST_COLUMNS = 256, MOST_CELLS = 1024 };

struct dialect {
    struct span delimiter; /* empty for fixed widths */
    bool quoted;           /* a cell may be in double quotes, as in CSV */
    size_t width_count;    /* for fixed widths, the number of columns; else 0 */
    uint16_t starts[MOST_COLUMNS], widths[MOST_COLUMNS];
};

struct cell_list {
    size_t count;  /* all that the line has, though only MOST_CELLS are kept */
    bool unclosed; /* the line ended inside quotes */
    struct span items[MOST_CELLS];
};

/* Cells keep their blanks, and lose their quotes. Those in which a quote was doubled are copied to
 * `scratch`. A fixed-width line has as many cells as it reaches, unless it is delimited instead. */
void split_line(const struct dialect *dialect, struct span line, struct cell_list *cells,
                struct arena *scratch);
/* How often a delimiter occurs in the text, quoted or not. */
size_t count_delimiters(struct span text, struct span delimiter);
/* Sets fixed widths from the line of dashes that sacct prints under its header. False if it is no
 * such line. */
bool dialect_from_dashes(struct dialect *dialect, struct span line);
/* Works out the dialect of a table from its header: by the dashes that start `rest`, which are then
 * taken off it, or else by what stands between the names. False if it has only one column. */
bool dialect_from_header(struct dialect *dialect, struct span header, struct span *rest);

#endif
