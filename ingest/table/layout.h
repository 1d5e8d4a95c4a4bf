/* How a table of text is laid out: its delimiter or fixed widths, and what its columns are. */
#ifndef INGEST_TABLE_LAYOUT_H
#define INGEST_TABLE_LAYOUT_H

#include "ingest/table/columns.h"
#include "ingest/table/split.h"

/* The columns to read from a row, in the order in which they override each other. */
struct column_list {
    size_t count;
    struct {
        const struct input_column *column;
        size_t at; /* its place in the row */
    } items[MOST_COLUMNS];
};

struct table_layout {
    struct dialect dialect;
    size_t count;                                     /* of columns */
    const struct input_column *columns[MOST_COLUMNS]; /* null where we know nothing of one */
    struct span header;                               /* empty if there is none */
    const char *body;                                 /* where the rows start in the head */
    const char *format;                               /* its name, for people */
    enum date_order date_order;                       /* as the first rows prove it */
    struct column_list job_columns, step_columns;
    int id_at;                /* JobID, else JobIDRaw, else -1 */
    bool foreign_ids;         /* they are not sure to be sacct's, which tell all jobs apart */
    bool ids_have_point;      /* 12.0 is then job 12, and not its step */
    uint64_t times_and_state; /* its times and its state, of which a job has at least one */
    int name_at;              /* JobName, or -1 */
    int hosts_at;             /* NodeList, or -1 */
    uint64_t ambiguous;       /* fields that were given as bare numbers in a COLUMN_AMBIGUOUS */
    bool from_database; /* it is slurmdbd's job table, which has numbers for states and TRES */
};

/* Works out the layout from the input's head and the options: 1 if it is a table of jobs, 0 if it
 * is not, and -1 if the options do not fit it. The layout points into the head. */
int layout_detect(struct table_layout *layout, const struct input *input, struct error *error);
/* Whether layout_detect would answer anything but 0. */
bool layout_is_likely(const struct input *input);
/* Whether a line names enough known columns to be a header in this dialect. */
bool layout_is_header(const struct dialect *dialect, struct span line);

static inline unsigned layout_traits(const struct table_layout *layout, size_t at)
{
    return layout->columns[at] ? layout->columns[at]->traits : 0;
}

#endif
