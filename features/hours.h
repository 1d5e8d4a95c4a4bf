/* A job's resource-hours within a window. Each is 0 for a job that never ran. */
#ifndef FEATURES_HOURS_H
#define FEATURES_HOURS_H

#include "base/dataset.h"

struct hours {
    double cpu; /* allocated, not used; without suspension, as in sreport */
    double gpu; /* the others go on during suspension */
    double mem_gb;
    double node; /* its share of described nodes' CPUs, and otherwise whole nodes */
};

struct hours job_hours(const struct selection *window, const struct job *job);

#endif
