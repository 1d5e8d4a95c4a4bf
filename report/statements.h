/* One printable statement for each account, group or user, which names nobody outside it. */
#ifndef REPORT_STATEMENTS_H
#define REPORT_STATEMENTS_H

#include "report/query.h"

/* Who gets a page, and by which period its rows go. */
struct statement_keys {
    enum key owner, period;
};

/* `by` has one or both of those keys, or is null: account and month. */
int statement_keys_parse(struct statement_keys *keys, const char *by, struct error *error);
/* Writes NAME.html for each. A file that qwatt did not make is never replaced. */
int statements_write(const struct query *query, struct statement_keys keys, const char *folder,
                     size_t *count, struct error *error);

#endif
