/* How a sentence names a partition, after "in": "gpu"; "partition 10" if its name is a number; or
 * "the cluster" if it has none. */
#ifndef REPORT_PARTITION_PHRASE_H
#define REPORT_PARTITION_PHRASE_H

#include "base/data/dataset.h"

#include <stdio.h>

static inline const char *partition_phrase_in(struct words *room, const char *name)
{
    if (name[strspn(name, "0123456789")])
        return name;
    snprintf(room->text, sizeof(room->text), "partition %s", name);
    return *name ? room->text : "the cluster";
}

/* By name or by id. The text lasts until the end of the caller's block. */
#define PARTITION_PHRASE(name) partition_phrase_in(&(struct words){""}, name)
#define PARTITION_PHRASE_OF(data, id) PARTITION_PHRASE(dataset_name(data, id))

#endif
