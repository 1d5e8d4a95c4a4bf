/* Reading each kind of object in the JSON of sacct, sinfo and scontrol. */
#ifndef INGEST_SLURM_JSON_OBJECTS_H
#define INGEST_SLURM_JSON_OBJECTS_H

#include "ingest/io/json_lookup.h"
#include "ingest/slurm/describe.h"
#include "ingest/table/columns.h"

enum { JSON_TEXT_COLUMNS = 12 };

/* A job's strings are parsed by the columns of sacct's text. This looks those up, once. */
void json_find_columns(const struct input_column *columns[JSON_TEXT_COLUMNS]);
/* One of sacct's `jobs`, with its steps. */
void json_read_job(json_object *job, const struct input_column *const *columns,
                   struct batch *batch);

/* One of `nodes`, from sinfo up to 22.05 or from scontrol. */
void json_read_node(json_object *node, struct site_description *description);
/* One of `sinfo`, from 23.02: a group of similar nodes in one partition. */
void json_read_node_group(json_object *group, struct site_description *description);
/* One of `partitions`. */
void json_read_partition(json_object *partition, struct site_description *description);

#endif
