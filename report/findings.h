/* What analyses find: sentences with numbers, ranked by importance, and the actions that follow. */
#ifndef REPORT_FINDINGS_H
#define REPORT_FINDINGS_H

#include "base/text/strbuf.h"
#include "base/util/memory.h"
#include "features/energy/cost.h"

struct finding {
    /* Its importance: as a rule the share, 0 to 1, of the cluster's energy, hours or waiting that
     * it concerns. */
    double weight;
    const char *text;
    const char *advice;   /* what to try, or null */
    const char *evidence; /* the name of the table that shows it */
};

enum gain_measure {
    GAIN_WAITING,
    GAIN_ENERGY,
    GAIN_FAILURES,
    GAIN_CPU_HOURS,
    GAIN_GPU_HOURS,
    GAIN_MEMORY_HOURS
};

enum certainty {
    CERTAINTY_SIMULATED,
    CERTAINTY_AT_MOST,  /* the gain is all that was lost to the cause */
    CERTAINTY_UNTESTED, /* likewise, for waits; it is dropped if they can be simulated */
};

struct action {
    enum gain_measure measure;
    enum certainty certainty;
    double share;                /* of all the waiting, energy, failures or hours, that it saves */
    double amount;               /* in hours or jobs; not used for energy */
    double low, high;            /* of a simulated amount */
    struct energy_figure energy; /* saved; negative if it adds some, and 0 if that is not known */
    const char *caveat;          /* sentences on how sure the gain is */
    const char *changes;         /* keys of --change, parted by ';'; or null */
    const char *text, *evidence; /* set by findings_act */
};

/* Zero it to start. */
struct findings {
    ARRAY(struct finding) all;
    ARRAY(struct action) actions;
    const char *evidence; /* given to each finding that is added */
    struct arena texts;
};

void findings_add(struct findings *findings, double weight, const char *format, ...) PRINTF_LIKE(3);
/* Gives the last finding its advice. */
void findings_advise(struct findings *findings, const char *format, ...) PRINTF_LIKE(2);
/* Adds an action, with what to do as a sentence. Its analysis must have ANALYSIS_ACTIONS. */
void findings_act(struct findings *findings, struct action action, const char *format, ...)
    PRINTF_LIKE(3);
/* Sorts by falling weight. Ties keep their order. */
void findings_rank(struct findings *findings);
void findings_release(struct findings *findings);

#endif
