/* A whole report: every analysis that the log allows, with its charts and findings. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "report/analysis.h"

#include <signal.h>

/* One table of a report: an analysis under one grouping. */
struct report_entry {
    const struct analysis *analysis;
    const char *name; /* of its CSV file and its anchor on the page */
    const char *title;
    struct query query; /* the report's, with this grouping */
    bool
        extra_grouping; /* it is not the analysis's default grouping, whose entry comes before it */
    bool csv_only;      /* the page shows the same table by a shorter period instead */
    const char *failure; /* why there is no table, or null */
    struct table table;
    size_t first_chart, chart_count; /* among the report's */
};

struct report {
    const struct query *query;
    const char *command; /* the command line, which the page records */
    const char *scope;   /* "12 jobs from 2025-03-01 to 2025-03-02 (UTC)", and the filters */
    const char *methods; /* a paragraph */
    ARRAY(struct report_entry) entries; /* in the order of the page */
    struct charts charts;
    struct findings findings;
    struct strbuf *svgs;      /* for each chart, its image once drawn; empty if it could not be */
    struct strbuf chart_note; /* why charts are missing, if any are */
    struct arena texts;
};

/* Runs every analysis. One that fails gets an entry with the reason. */
void report_init(struct report *report, const struct query *query, const char *command);
void report_release(struct report *report);
/* Or null. */
const struct report_entry *report_entry_named(const struct report *report, const char *name);

/* Writes index.html, report.md, tables/, charts/ and paper/ in `folder`. They replace an earlier
 * report's only once all are whole, and not if `*stop` gets set first. No other file is touched.
 * `formats` is a comma list of chart formats to make besides SVG. */
int report_write(struct report *report, const char *folder, const char *formats,
                 const volatile sig_atomic_t *stop, struct error *error);
/* Fails if report_write would have to replace what is not a report's. */
int report_check_folder(const char *folder, struct error *error);

#endif
