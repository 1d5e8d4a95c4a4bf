/* The one change that a letter asks for. */
#ifndef REPORT_LETTERS_CHANGE_H
#define REPORT_LETTERS_CHANGE_H

#include "report/letters/outreach.h"

/* It is about the work that left the most unused: one user's jobs of one name and size. It would
 * have suited all of those, and not only the ones of low use. */
struct change {
    const char *part; /* of the template */
    const struct job *example;
    struct words peak;
    const char *suggestion;
};

/* `jobs` must have one of low use. */
struct change change_for(const struct outreach *outreach, const struct selection *jobs,
                         struct arena *arena);

#endif
