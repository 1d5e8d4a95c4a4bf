/* The layout of a table of jobs: its delimiter or fixed widths, and which column is where. */
#ifndef INGEST_TABLE_LAYOUT_H
#define INGEST_TABLE_LAYOUT_H

#include "ingest/table/columns.h"
#include "ingest/table/split.h"

/* The columns to read from a row, in the order of input_columns. */
struct column_list {
    size_t count;
    struct {
        const struct input_column *column;
        size_t at;   /* its place in the row */
        bool mapped; /* --map names it */
    } items[MOST_COLUMNS];
};

struct table_layout {
    struct dialect dialect;
    size_t count;                                     /* of columns */
    const struct input_column *columns[MOST_COLUMNS]; /* null for one that qwatt does not know */
    struct span header;                               /* empty if there is none */
    const char *body;                                 /* where the rows start in the input's head */
    const char *format;                               /* its name, for people */
    enum date_order date_order;                       /* as the first rows show it */
    struct column_list job_columns, step_columns;
    int id_at;                     /* the place of JobID, else JobIDRaw, else -1 */
    int name_at;                   /* JobName, or -1 */
    int hosts_at;                  /* NodeList, or -1 */
    int submit_at, start_at;       /* Submit and Start, or -1 */
    bool marks_jobs[MOST_COLUMNS]; /* steps leave this column blank, and some job fills it */
    bool own_states;     /* it is not plain sacct, and may have words of its own for states */
    bool foreign_ids;    /* the ids may not be sacct's, and so may not be unique */
    bool ids_have_point; /* a spreadsheet made them decimals: 12.0 is job 12, and not its step 0 */
    bool from_database;  /* it is slurmdbd's job table, which has numbers for states and TRES */
    uint64_t
        times_and_state; /* those of these fields that it has; a job's row fills at least one */
    uint64_t ambiguous;  /* fields that it gives as bare numbers in a COLUMN_AMBIGUOUS */
};

/* Works out the layout from the input's head and the options. Returns 1 if it is a table of jobs, 0
 * if it is not, and -1 if the options do not fit it. The layout points into the head. */
int layout_detect(struct table_layout *layout, const struct input *input, struct error *error);
/* Whether layout_detect would return anything but 0; cheaper than calling it. */
bool layout_is_likely(const struct input *input);
/* Whether a line names enough known columns to be a header in this dialect. */
bool layout_is_header(const struct dialect *dialect, struct span line);
/* sacct escapes nothing, so a job name with the delimiter in it gives a row too many cells. This
 * joins cells until there is one for each column. False if no column could hold the delimiter. */
bool layout_realign(const struct table_layout *layout, struct cell_list *cells);

static inline unsigned layout_traits(const struct table_layout *layout, size_t at)
{
    return layout->columns[at] ? layout->columns[at]->traits : 0;
}

#endif
