/* What the sources say of the machine, apart from its jobs: nodes, partitions, outages, the
 * scheduler's rules, telemetry, and the letters that were sent. */
#ifndef BASE_DATA_SITE_H
#define BASE_DATA_SITE_H

#include "base/util/names.h"

enum { GPU_KINDS_PER_NODE = 8 };

/* Texts belong to the site (site_text) and are "" when unknown; numbers are NaN. An unknown cluster
 * matches any. `seen` is when the description held, or 0 if it bears no date: the latest wins.
 * In a dataset there is one entry for each node, partition and outage. */
struct site_node {
    const char *cluster, *name;
    const char *features; /* a comma list */
    double cpus;          /* as Slurm counts them: hardware threads, as a rule */
    double cores, sockets;
    double mem_bytes;
    double weight; /* lighter nodes are allocated first */
    double gpus;   /* of all kinds */
    struct gpu_kind {
        const char *type; /* "" for untyped; null ends the list */
        double count;
    } gpu_kinds[GPU_KINDS_PER_NODE];
    /* What is set aside for the system, and not in `cpus` and `mem_bytes`; sinfo omits it. */
    double system_cpus, system_mem_bytes;
    double exists; /* 0 if its state is FUTURE */
    double seen;
};

struct site_partition {
    const char *cluster, *name;
    const char *nodes; /* a host list */
    double max_time_s, default_time_s;
    double priority_tier, priority_job_factor;
    double default_mem_per_cpu_bytes;
    bool is_default;
    bool exclusive; /* jobs get whole nodes */
    double seen;
};

/* An event of a node over [from, to), which node_state.h tells the kind of; `to` is missing while
 * it lasts. An entry with no node is a cluster event, which shows that the cluster's events were
 * read. */
struct site_outage {
    const char *cluster, *node, *state, *reason;
    double from, to;
};

/* One fact of the site's policy, from a dump made at the time `seen`, or 0 if it bears no date.
 * The rules of one cluster, kind and date are a snapshot: all that there was of that kind.
 *
 *   kind         subject                  keys
 *   config       ""                       those of slurm.conf, and SLURM_VERSION
 *   partition    its name                 those of slurm.conf; Nodes is a plain host list
 *   qos          its name                 sacctmgr's long names, such as MaxTRESPerUser
 *   association  ACCOUNT|USER|PARTITION   the same, and Parent for an account; its USER is empty
 *   usage        as for an association    sshare's RawUsage, Fairshare and Parent
 *   reservation  NAME|START               Start, End, Nodes, Flags, TRES, Users, Accounts,
 *                                         Groups, Partition; times are in epoch seconds
 *   slurmdbd     ""                       PrivateData of slurmdbd.conf
 *   header       ""                       MaxProcs and MaxNodes of an SWF file
 *
 * ingest/slurm/rule_keys.def has every key, in its one spelling. Every subject but "" has the key
 * Name. What is unset or unlimited has no rule; only OverTimeLimit and SuspendTime, whose defaults
 * may be finite, can be UNLIMITED. Values have been checked, and are spelled alike in all dumps:
 *
 *   - Every duration is [D-]HH:MM:SS, also KillWait, GraceTime and others that slurm.conf gives in
 *     bare seconds. Those inside SchedulerParameters stay as they are.
 *   - A flag is YES or NO, memory is in MB, and Fairshare is a number or "parent".
 *   - Lists of TRES, QOS, users, accounts and flags are sorted. PreemptMode is in capitals.
 *   - A partition's Shared, Exclusive, Priority and JobDefaults become the keys that they stand
 *     for, such as OverSubscribe=EXCLUSIVE.
 *   - An association has the Max limits, QOS and Priority that it inherits, as in `show assoc`. */
struct site_rule {
    const char *cluster, *kind, *subject, *key, *value;
    double seen;
};

/* Some neighbours in a site's rules. */
struct site_rules {
    const struct site_rule *items;
    size_t count;
};

/* One poll of one GPU. */
struct gpu_sample {
    const char *node;
    double time;
    float index;
    float util; /* 0 to 1 */
    float mem_used_bytes, mem_total_bytes;
};

/* One job's GPU use, as some other tool has summed it up. */
struct gpu_summary {
    const char *cluster, *job_id;
    double util;                            /* 0 to 1, per GPU */
    double mem_used_bytes, mem_total_bytes; /* over all its cards */
};

/* One reading of a meter outside Slurm: power, or a counter of energy. The other is missing. */
struct power_sample {
    const char *meter; /* "" if the source names none */
    double time, watts, joules;
};

/* A letter of `qwatt letters` that was sent. */
struct sent_letter {
    const char *name, *kind; /* of whoever got it; the kind is user, account or group */
    const char *topic;
    double judged_to; /* the end of the window that the letter was about */
    double sent;
};

/* Zero it to start. */
struct site {
    ARRAY(struct site_node) nodes;
    ARRAY(struct site_partition) partitions;
    ARRAY(struct site_outage) outages;
    /* In a dataset they are sorted by site_rule_order, and a snapshot that equals the one before it
     * is left out. The reservations of all dumps are one snapshot, dated 0. */
    ARRAY(struct site_rule) rules;
    ARRAY(struct gpu_sample) gpu_samples;
    ARRAY(struct gpu_summary) gpu_summaries;
    ARRAY(struct power_sample) power_samples; /* in a dataset, by meter and then time */
    ARRAY(struct sent_letter) letters;
    struct names texts;
};

/* A copy that lives as long as the site. Equal texts give the same pointer. */
const char *site_text(struct site *site, struct span text);
/* A node or partition of which nothing is known. */
struct site_node site_node_blank(void);
extern const struct site_partition site_partition_blank;
/* Adds to `hosts` the names of a cluster's nodes, from the site's node number `first` on. */
void site_add_all_nodes(const struct site *site, size_t first, const char *cluster,
                        struct names *hosts);

/* For qsort: by cluster, kind, seen, subject and key, with texts as strcmp has them. */
int site_rule_order(const void *a, const void *b);
/* The only named cluster that has rules of this kind; if there are several, the only one that has a
 * config; else "". */
const char *site_only_cluster(const struct site *site, const char *kind);
/* The snapshot of one kind that held at `time`: the last one dated up to then, or else the
 * earliest. INFINITY gives the latest. Snapshots of an unknown cluster serve any. The cluster ""
 * stands for site_only_cluster. */
struct site_rules site_rules_at(const struct site *site, const char *cluster, const char *kind,
                                double time);
/* Those of a snapshot's rules that have this subject. */
struct site_rules site_rules_of(struct site_rules snapshot, const char *subject);
/* The value of a subject's key, whatever the key's case, or null. */
const char *site_rule_value(struct site_rules snapshot, const char *subject, const char *key);
/* The rising dates at which a snapshot replaced another, in any cluster, for the caller to free.
 * Usage is no rule, and reservations have their own Start and End, so neither adds a date. */
double *site_rule_dates(const struct site *site, size_t *count);
/* The value of `key` in the latest config of any cluster, else in an SWF header, or null. */
const char *site_option(const struct site *site, const char *key);

/* The number of entries in all its arrays. */
size_t site_size(const struct site *site);
void site_release(struct site *site);

#endif
