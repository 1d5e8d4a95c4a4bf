/* What the objects in Slurm's JSON mean. */
#ifndef INGEST_SLURM_JSON_OBJECTS_H
#define INGEST_SLURM_JSON_OBJECTS_H

#include "ingest/io/json_lookup.h"
#include "ingest/slurm/describe.h"
#include "ingest/table/columns.h"

enum { JSON_TEXT_COLUMNS = 11 };

/* The columns of sacct's text that also read a job's strings. Threads may share it. */
struct json_columns {
    const struct input_column *items[JSON_TEXT_COLUMNS];
};

struct json_columns json_columns_find(void);
/* One of sacct's `jobs`, with its steps. */
void json_read_job(json_object *job, const struct json_columns *columns, struct batch *batch);

/* One of `nodes`, from sinfo up to 22.05 or from scontrol. */
void json_read_node(json_object *node, struct site_description *description);
/* One of `sinfo`, from 23.02: some alike nodes of one partition. */
void json_read_node_group(json_object *group, struct site_description *description);
/* One of `partitions`. */
void json_read_partition(json_object *partition, struct site_description *description);

#endif
