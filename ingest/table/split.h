/* Dividing a line of a table into cells. Nothing here knows what the cells mean. */
#ifndef INGEST_TABLE_SPLIT_H
#define INGEST_TABLE_SPLIT_H

#include "base/text/span.h"
#include "base/util/memory.h"

enum { MOST_COLUMNS = 256, MOST_CELLS = 1024 };

struct dialect {
    struct span delimiter; /* empty for fixed widths */
    bool quoted;           /* a cell may be in double quotes, as in CSV */
    size_t width_count;    /* fixed widths, which a line of dashes gives */
    uint16_t starts[MOST_COLUMNS], widths[MOST_COLUMNS];
};

struct cell_list {
    size_t count;  /* all that the line has, though only MOST_CELLS are kept */
    bool unclosed; /* it ended inside quotes */
    struct span items[MOST_CELLS];
};

/* Cells keep their blanks, and lose their quotes. Those in which a quote was doubled are copied to
 * `scratch`. A fixed-width line has as many cells as it reaches. */
void split_line(const struct dialect *dialect, struct span line, struct cell_list *cells,
                struct arena *scratch);
/* How often a byte occurs. */
size_t count_byte(struct span text, char byte);
/* Sets fixed widths from the line of dashes under a header; false if it is no such line. */
bool dialect_from_dashes(struct dialect *dialect, struct span line);
/* Finds the delimiter of a header line: what stands between its names. */
bool dialect_from_header(struct dialect *dialect, struct span line);

#endif
