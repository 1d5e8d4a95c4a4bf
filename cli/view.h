/* Printing some columns of a wide table, for people. */
#ifndef CLI_VIEW_H
#define CLI_VIEW_H

#include "cli/run.h"

struct view {
    const char *title;   /* or null */
    const char *columns; /* a comma list; each may have a label of its own after a colon */
};

/* The table's keys from `first_key` on come first. `shown` says which rows; null is all. */
void view_print(const struct run *run, const struct table *table, const struct view *view,
                size_t first_key, const bool *shown);

#endif
