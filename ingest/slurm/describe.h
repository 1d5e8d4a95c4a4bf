/* What the readers of node descriptions share. Each puts a record into slurm.conf's keys, and this
 * turns those into the site's nodes, partitions and options. */
#ifndef INGEST_SLURM_DESCRIBE_H
#define INGEST_SLURM_DESCRIBE_H

#include "base/util/numbering.h"
#include "ingest/ingest.h"

struct conf_pair {
    struct span key, value;
};

/* Of two pairs with one key, whatever its case, the first counts. */
typedef ARRAY(struct conf_pair) conf_pairs;

/* The value, or a span whose `at` is null. `keys` is a comma list of spellings. */
struct span pairs_find(const conf_pairs *pairs, const char *keys);

/* One input's description, as it is read. */
struct site_description {
    struct input *input;
    struct site *site;
    size_t line;         /* of the record in hand: the reader keeps it up */
    const char *cluster; /* these two are given to every entry at the end */
    double seen;

    size_t first_node, first_option;
    size_t hosts; /* named so far, which is limited */
    struct numbering partition_places, option_places;
    ARRAY(struct gathered_partition) partitions;
};

void description_init(struct site_description *description, struct input *input);
/* Hands everything to the site, and releases the rest. Fails if the input was past a limit. */
int description_finish(struct site_description *description, struct error *error);
void description_fault(struct site_description *description, enum severity severity,
                       struct span example, const char *cause);

/* Adds a node for each of `hosts`, and makes them members of any Partitions. With no Gres among the
 * pairs, their GPUs are unknown. */
void describe_nodes(struct site_description *description, struct span hosts,
                    const conf_pairs *pairs);
/* Adds to what is known of a partition. A * after its name marks the default one. */
void describe_partition(struct site_description *description, struct span name,
                        const conf_pairs *pairs);
/* A later value replaces an earlier one. */
void describe_option(struct site_description *description, struct span key, struct span value);

/* Reads the rest of a small input into `out`. */
int input_read_whole(struct input *input, struct strbuf *out, struct error *error);

#endif
