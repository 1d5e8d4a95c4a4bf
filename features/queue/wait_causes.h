/* Why each job was not running, through each stretch of its wait. */
#ifndef FEATURES_QUEUE_WAIT_CAUSES_H
#define FEATURES_QUEUE_WAIT_CAUSES_H

#include "base/data/dataset.h"

enum wait_cause {
    CAUSE_HELD,   /* not yet eligible */
    CAUSE_LIMIT,  /* on a user, account or QOS */
    CAUSE_OUTAGE, /* or a reservation */
    CAUSE_FULL,
    CAUSE_NO_FIT, /* there was room, but not for this job */
    CAUSE_UNKNOWN,
    CAUSE_COUNT
};

struct wait_causes;

const struct wait_causes *wait_causes_of(const struct dataset *data);
/* Adds the seconds that the job spent queued within [from, to) to `seconds`, by cause. */
void wait_causes_add(const struct wait_causes *causes, const struct dataset *data,
                     const struct job *job, double from, double to, double seconds[CAUSE_COUNT]);

#endif
