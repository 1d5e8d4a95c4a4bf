/* The findings at the top of a report: sentences with numbers, ranked by importance. */
#ifndef REPORT_FINDINGS_H
#define REPORT_FINDINGS_H

#include "base/text/strbuf.h"
#include "base/util/memory.h"

struct finding {
    /* Its importance: as a rule the share, 0 to 1, of the cluster's energy, hours or waiting that
     * it concerns. */
    double weight;
    const char *text;
    const char *advice;   /* what to try, or null */
    const char *evidence; /* the name of the table that shows it */
};

/* Zero it to start. */
struct findings {
    ARRAY(struct finding) all;
    const char *evidence; /* given to each finding that is added */
    struct arena texts;
};

void findings_add(struct findings *findings, double weight, const char *format, ...) PRINTF_LIKE(3);
/* Gives the last finding its advice. */
void findings_advise(struct findings *findings, const char *format, ...) PRINTF_LIKE(2);
/* Sorts by falling weight. Ties keep their order. */
void findings_rank(struct findings *findings);
void findings_release(struct findings *findings);

#endif
