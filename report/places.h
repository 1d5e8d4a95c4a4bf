/* Partitions in sentences. */
#ifndef REPORT_PLACES_H
#define REPORT_PLACES_H

#include "base/data/dataset.h"

/* What can follow "in": "gpu", "partition 10" for one named by a number, or "the cluster" for 0. */
const char *place_of(const struct dataset *data, name_id partition);
/* The same from a table's cell. */
const char *place_named(const struct dataset *data, const char *partition);

#endif
