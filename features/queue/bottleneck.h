/* A bottleneck is one thing, with a name, that a partition's jobs waited for. */
#ifndef FEATURES_QUEUE_BOTTLENECK_H
#define FEATURES_QUEUE_BOTTLENECK_H

#include "cluster/rules/limits.h"

enum bottleneck_kind {
    BOTTLENECK_NODES,      /* the nodes, or the pool, that the jobs could run on were busy */
    BOTTLENECK_LIMIT,      /* on a user, an account or a QOS */
    BOTTLENECK_WIDE_JOB,   /* what was free was being kept for a larger job */
    BOTTLENECK_TIME_LIMIT, /* likewise, but with a truer time limit they would have run meanwhile */
    BOTTLENECK_RESERVATION, /* or the hours in which the partition is closed */
    BOTTLENECK_OUTAGE,
    BOTTLENECK_UNKNOWN,
    BOTTLENECK_KINDS
};

struct bottleneck {
    enum bottleneck_kind kind;
    uint32_t partition; /* its index in the cluster */
    bool inferred;      /* from the recorded waits, and not stated by any source */
    const char *subject;
    const char *detail; /* a sentence, or "" */

    /* Of nodes. */
    index_array nodes;   /* that could serve the jobs; none where only pools are known */
    bool scarce;         /* the partition has others, which could not */
    uint32_t request;    /* one of the requests that waited for them */
    enum pool_kind pool; /* where only pools are known */
    /* Of wide jobs: how often they were seen to have from 2^i CPUs up to twice as many. */
    float widths[32];
    /* Of a limit. */
    struct binding limit;   /* as it was last seen; `most` is missing if only a Reason shows it */
    double lowest, highest; /* that its `most` has been */
    name_id reason;         /* Slurm's, if that is what shows it */
};

/* Set `cluster`, and zero the rest, to start. */
struct bottlenecks {
    const struct cluster *cluster;
    ARRAY(struct bottleneck) all;
    struct numbering numbers;
    uint32_t *of_request; /* 1 + the bottleneck of its nodes, or 0 until that is known */
    struct arena texts;
};

/* Each of these returns the bottleneck's index, and adds it if it is new. */

/* The nodes that can serve one of the log's requests; or, where only pools are known, that pool. */
uint32_t bottleneck_of_nodes(struct bottlenecks *set, uint32_t request, enum pool_kind pool);
uint32_t bottleneck_of_limit(struct bottlenecks *set, uint32_t partition, struct binding limit,
                             bool inferred, name_id reason);
/* `cpus` are those of the job that resources were kept for. If it came `later`, it is inferred to
 * have had the higher priority. */
uint32_t bottleneck_of_wide_job(struct bottlenecks *set, uint32_t partition, double cpus,
                                bool later);
/* Any other. Its subject ends at any '|', and its detail must outlive the set. */
uint32_t bottleneck_named(struct bottlenecks *set, struct bottleneck bottleneck);

/* Words the details that depend on everything that was seen. Call it last. */
void bottlenecks_finish(struct bottlenecks *set);
void bottlenecks_release(struct bottlenecks *set);

/* A limit's amount as sacctmgr writes it: cpu=128, gres/gpu:a100=4, mem=512G, or 50 for jobs. */
void binding_amount(const struct dataset *data, const struct binding *limit, double most,
                    struct strbuf *out);

#endif
