/* A whole report: every analysis that the log allows, with its charts and findings. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "report/analysis.h"

#include <signal.h>

/* One analysis under one grouping. */
struct exhibit {
    const struct analysis *analysis;
    const char *name; /* of its CSV file and its place on the page */
    const char *title;
    bool regrouped;     /* it is one of the analysis's other groupings */
    bool filed;         /* it is only a CSV file, as a finer grouping takes its place on the page */
    const char *absent; /* why there is no table, or null */
    struct table table;
    size_t first_chart, chart_count; /* among the report's */
};

struct report {
    const struct query *query;
    const char *command;            /* that made it, for the record */
    ARRAY(struct exhibit) exhibits; /* in the order of the page */
    struct charts charts;
    struct findings findings;
    struct strbuf *pictures;  /* each chart's SVG, once drawn; empty if it could not be */
    struct strbuf chart_note; /* why charts are missing, if any are */
    struct arena texts;
};

void report_init(struct report *report, const struct query *query, const char *command);
void report_release(struct report *report);

/* Writes index.html, report.md, tables/ and charts/ in `folder`. They replace an earlier report's
 * only once all are whole, and not if `*stop` gets set first. `formats` is a comma list of chart
 * formats to make besides SVG. */
int report_write(struct report *report, const char *folder, const char *formats,
                 const volatile sig_atomic_t *stop, struct error *error);
/* Fails if report_write would have to replace what is not a report's. */
int report_check_folder(const char *folder, struct error *error);

#endif
