/* A change to a cluster, written KEY=VALUE. The site file's [scheduler] section and the scenarios
 * of `qwatt whatif` share these keys, which docs/replay.md lists. */
#ifndef CLUSTER_CHANGE_CHANGE_H
#define CLUSTER_CHANGE_CHANGE_H

#include "cluster/cluster.h"

enum value_kind {
    VALUE_NUMBER,   /* 0 or more */
    VALUE_LIMIT,    /* 1 or more, or none */
    VALUE_DURATION, /* 90m, 1-00:00:00, or none */
    VALUE_AMOUNT,   /* 12, +8, -2 or +20% */
    VALUE_CHOICE,
    VALUE_TEXT,
    VALUE_RULE, /* the key and the value are Slurm's own */
};

enum change_flag {
    CHANGE_ALONE = 1,        /* KEY */
    CHANGE_OF_PARTITION = 2, /* partition.NAME.KEY */
    CHANGE_OF_QOS = 4,       /* qos.NAME.KEY */
    CHANGE_OF_RESERVATION = 8,
    CHANGE_OF_ACCOUNT = 64,
    CHANGE_OF_USER = 128,
    CHANGE_OF_CONFIG = 256, /* slurm.KEY */
    CHANGE_NEEDS_NODES = 16,
    CHANGE_WHAT_IF = 32, /* it cannot describe the site as it is */
};

/* How a new node differs from the one that it is modelled on; 0 where it does not. */
struct node_differences {
    double cpus, gpus, mem_bytes, speed, idle_w;
};

/* Reads one of cpus, gpus, memory, speed and watts. Any other key, or a bad value, is misuse. */
int node_difference_parse(struct node_differences *differences, struct span key, struct span value,
                          struct error *error);

struct change {
    const struct change_kind *kind;
    const char *key, *value;
    const char
        *subject; /* the partition, QOS, account, user or reservation that the key names, or null */
    double number; /* the value, where it is a number, a duration or a choice */
    bool relative; /* it had a sign */
    bool percent;
    const char *rest; /* the node's name that follows the number and a colon, or "" */
    struct node_differences differences; /* what follows that, as in +2:g07:speed=1.5 */
    struct rule
        rule; /* of VALUE_RULE: its kind, key and value, as the cluster's rules spell them */
};

typedef int change_fn(struct cluster *cluster, const struct change *change, struct error *error);

struct change_kind {
    const char *key;
    unsigned flags;
    enum value_kind value;
    const char *example; /* of a choice, all of them: a|b */
    change_fn *apply;    /* null for one that changes only the jobs */
    size_t variant;      /* tells apart kinds that share `apply` */
    const char *help;
};

/* An unknown key, or a value that cannot be read, is misuse. The texts are kept in `arena`. */
int change_parse(struct change *change, struct span key, struct span value, struct arena *arena,
                 struct error *error);
/* Refuses a change that makes sense only as a what-if, such as more demand. */
int change_describes_site(const struct change *change, struct error *error);
/* Makes the part of the change that concerns the cluster. It fails if the cluster cannot take it.
 */
int change_apply(const struct change *change, struct cluster *cluster, struct error *error);
/* Misuse, with a suggestion, unless the log has a partition of this name. */
int check_partition(const struct cluster *cluster, struct span name, struct error *error);
/* Reads 90m, 1-00:00:00, or bare minutes. */
bool change_parse_duration(struct span text, double *seconds);
/* Appends a line of help for each key. */
void change_describe_keys(struct strbuf *out);

/* Whether its key, without any partition's name, is in a comma list. */
static inline bool change_is(const struct change *change, const char *keys)
{
    return list_has(keys, ',', span_of(change->kind->key));
}

/* Whether the change is about this partition: it names that one, or none. */
static inline bool change_covers(const struct cluster *cluster, const struct change *change,
                                 const struct partition *partition)
{
    return !change->subject ||
           !strcmp(change->subject, dataset_name(cluster->data, partition->name));
}

#endif
