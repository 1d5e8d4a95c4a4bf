/* Chooses the one change that a letter suggests. It is for the series that left the most unused,
 * a series being one user's jobs of one name and size, and must suit every run of that series. */
#ifndef REPORT_LETTERS_ADVICE_H
#define REPORT_LETTERS_ADVICE_H

#include "report/letters/underuse_rule.h"

struct letter_advice {
    const char *part;          /* the part of the template that words it: change_cpu... */
    const struct job *example; /* one run of the series */
    struct words peak;         /* the most that any run used */
    const char *suggestion;    /* what to ask for instead */
};

/* `jobs` must include one of low use. */
struct letter_advice advice_for(const struct underuse_rule *rule, const struct selection *jobs,
                                struct arena *arena);

#endif
