/* What a report says first: plain sentences with numbers, most important at the top. */
#ifndef REPORT_FINDINGS_H
#define REPORT_FINDINGS_H

#include "base/text/strbuf.h"
#include "base/util/memory.h"

struct finding {
    /* What it is worth, 0 to 1, as a share of the cluster's energy, hours or waiting. */
    double weight;
    const char *text;
    const char *advice;   /* what to try, or null */
    const char *evidence; /* the name of the table that shows it */
};

/* Zero it to start. */
struct findings {
    ARRAY(struct finding) all;
    const char *evidence; /* for the findings to come */
    struct arena texts;
};

void findings_add(struct findings *findings, double weight, const char *format, ...) PRINTF_LIKE(3);
/* Gives the last finding its advice. */
void findings_advise(struct findings *findings, const char *format, ...) PRINTF_LIKE(2);
/* Weightiest first. */
void findings_rank(struct findings *findings);
void findings_release(struct findings *findings);

#endif
