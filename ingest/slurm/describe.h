/* What the readers of slurm.conf, scontrol and sinfo share. Each translates its records into
 * slurm.conf's Key=value pairs, and the functions here turn those into the site's nodes, partitions
 * and options. */
#ifndef INGEST_SLURM_DESCRIBE_H
#define INGEST_SLURM_DESCRIBE_H

#include "base/util/numbering.h"
#include "ingest/ingest.h"

struct conf_pair {
    struct span key, value;
};

/* Keys are compared ignoring case, and of two pairs with one key the first counts. */
typedef ARRAY(struct conf_pair) conf_pairs;

/* Adds a pair, unless the value's `at` is null. */
void pairs_add(conf_pairs *pairs, const char *key, struct span value);
/* The value, or a span whose `at` is null. `keys` is a comma list of spellings. */
struct span pairs_find(const conf_pairs *pairs, const char *keys);

/* What one input says of the site, while it is being read. */
struct site_description {
    struct input *input;
    struct site *site;
    size_t line;         /* of the current record; the reader updates it */
    const char *cluster; /* description_finish gives these two to every entry */
    double seen;

    struct site before; /* a copy, for its counts: this input's entries come after them */
    size_t hosts;       /* how many have been named so far, which is limited */
    struct numbering partition_places, option_places;
    ARRAY(struct gathered_partition) partitions;
};

void description_init(struct site_description *description, struct input *input);
/* Adds the partitions to the site, and releases the description. Returns `status` if that is a
 * failure; else fails if the input was past a limit. */
int description_finish(struct site_description *description, int status, struct error *error);
/* Reads the whole of a small input into memory, and calls `parse` between those two. */
int description_read(struct input *input,
                     void (*parse)(struct site_description *description, struct span text),
                     struct error *error);
void description_fault(struct site_description *description, enum severity severity,
                       struct span example, const char *cause);

/* Adds a node for each of `hosts`, and makes them members of any Partitions. With no Gres among the
 * pairs, their GPUs are unknown. */
void describe_nodes(struct site_description *description, struct span hosts,
                    const conf_pairs *pairs);
/* Adds to what is known of a partition. A * after its name marks the default one. */
void describe_partition(struct site_description *description, struct span name,
                        const conf_pairs *pairs);
/* Adds a scheduler setting. A later value replaces an earlier one. */
void describe_option(struct site_description *description, struct span key, struct span value);

#endif
