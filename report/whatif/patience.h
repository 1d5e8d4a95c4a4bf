/* How long users put up with waiting: the Kaplan-Meier curve of the jobs that gave up. */
#ifndef REPORT_WHATIF_PATIENCE_H
#define REPORT_WHATIF_PATIENCE_H

#include "base/data/dataset.h"
#include "base/util/numbering.h"

struct patience {
    struct numbering partitions;
    double *staying; /* for each, the share still there at each step of a logarithmic scale */
    bool any;        /* some job gave up */
};

void patience_measure(struct patience *patience, const struct dataset *data);
/* The share of the partition's jobs that would still be there after this wait. */
double patience_at(const struct patience *patience, name_id partition, double wait_s);
void patience_release(struct patience *patience);

#endif
