/* What the readers of slurm.conf, scontrol, sinfo, sacctmgr and sshare share. Each translates its
 * records into Key=value pairs, and the functions here turn those into the site's nodes, partitions
 * and rules. */
#ifndef INGEST_SLURM_DESCRIBE_H
#define INGEST_SLURM_DESCRIBE_H

#include "base/util/numbering.h"
#include "ingest/ingest.h"
#include "ingest/slurm/rule_values.h"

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
    size_t line;               /* of the current record; the reader updates it */
    const char *cluster;       /* description_finish gives it to every entry that has none */
    const char *rules_cluster; /* of the next rules, where a dump has several clusters; else "" */
    double seen;               /* the date that the text states, or 0 */
    double not_before;         /* the latest time that the text mentions, or 0 */

    struct site before; /* a copy, for its counts: this input's entries come after them */
    size_t hosts;       /* how many have been named so far, which is limited */
    struct numbering partition_places, rule_places;
    ARRAY(struct gathered_partition) partitions;
};

void description_init(struct site_description *description, struct input *input);
/* Adds the partitions to the site, dates every entry, and releases the description. Returns
 * `status` if that is a failure; else fails if the input was past a limit. */
int description_finish(struct site_description *description, int status, struct error *error);
/* Reads the whole of a small stream into its buffer. */
int description_text(struct stream *stream, struct span *text, struct error *error);
/* Calls `parse` with the input's whole text, between description_init and description_finish. */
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
/* The same for a record that has all of the partition's keys, which also become rules. */
void describe_whole_partition(struct site_description *description, struct span name,
                              const conf_pairs *pairs);

/* What some rules are about. The texts belong to the site. */
struct rule_subject {
    const char *kind, *name;
};

/* Starts the rules of a partition or a QOS; or of a kind that has no subjects, if `name` is empty.
 */
struct rule_subject describe_subject(struct site_description *description, const char *kind,
                                     struct span name);
/* The same for an association, or its usage. An account has no user. */
struct rule_subject describe_association(struct site_description *description, const char *kind,
                                         struct span account, struct span user,
                                         struct span partition);
/* Checks the value and adds it as a rule, or records a fault. It replaces an earlier value of the
 * key in this description. */
void describe_rule(struct site_description *description, struct rule_subject subject,
                   struct rule_key key, struct span value);
/* The same, with no check. An empty value unsets the key. */
void description_set(struct site_description *description, struct rule_subject subject,
                     struct span key, struct span value);
/* The value that this description has given a key so far, or "". */
const char *description_get(struct site_description *description, struct rule_subject subject,
                            struct span key);
/* Adds a setting of slurm.conf. False if its manual has no such key. */
bool describe_setting(struct site_description *description, struct span key, struct span value);
/* Adds a reservation. Keys that are not a reservation's are passed over. */
void describe_reservation(struct site_description *description, struct span name, struct span start,
                          struct span end, const conf_pairs *pairs);

#endif
