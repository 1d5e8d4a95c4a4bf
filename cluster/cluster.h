/* The one description of the hardware and its rules over time. Tables, forecasts and the simulator
 * all ask it, and a scenario is a changed copy of it. A log of several Slurm clusters has one
 * description, in which each node, partition and pool names its cluster. */
#ifndef CLUSTER_CLUSTER_H
#define CLUSTER_CLUSTER_H

#include "cluster/gpu_type.h"
#include "cluster/rules/policy.h"

enum scope { SCOPE_USER, SCOPE_ACCOUNT, SCOPE_COUNT };

/* The most that one user or one account may have running, as the site file or a scenario says.
 * INFINITY for no limit. Slurm's own limits are among the cluster's rules. */
struct limits {
    union resources most[SCOPE_COUNT];
};

/* A limit that was inferred from the log. It holds in one partition for one week. */
struct cap {
    uint32_t partition;
    uint32_t user; /* their counter in that partition (request.h), or NO_INDEX for every user */
    uint32_t week;
    enum resource resource;
    double most;
    /* The user waited at their peak, but the partition had no room either. Their fair share would
     * explain that as well as a limit does. */
    bool soft;
};

typedef ARRAY(struct interval) interval_array;

struct node {
    const char *name;
    name_id cluster;
    bool described; /* some source describes it; otherwise it is known only from jobs' node lists */
    /* As stated; otherwise the most that jobs held at once, which is a lower bound; or missing. */
    double cpus, gpus, mem_bytes;
    enum basis basis[RESOURCE_NODES];              /* of those three */
    struct gpu_kind gpu_kinds[GPU_KINDS_PER_NODE]; /* as stated, or the type that its jobs had */
    const char *features;                          /* a comma list; "" if unknown */
    double cores;                                  /* physical; missing unless stated */
    bool stays_on;                                 /* it is exempt from power saving */
    double weight;                                 /* lighter nodes are allocated first */
    /* When it was part of the cluster. An end is infinite, unless the node was added or retired
     * within the log. */
    struct interval present;
    bool presence_stated;   /* by its events as a FUTURE node; otherwise such an end is inferred */
    interval_array down;    /* down or drained, as stated; rising and disjoint */
    interval_array asleep;  /* powered down to save energy, and so idle; apart from `down` */
    struct index_list jobs; /* that ran on it at known times, by start */
    double first_job, last_job; /* their first start and last end; missing if there are none */
    uint32_t original;          /* its own index or, if a scenario added it, that of its model */
    /* Of one that a scenario added; 0 where it is like its model. */
    double speed;  /* how many times as fast jobs run on it */
    double idle_w; /* what it draws when idle */
};

/* Where the nodes are unknown, jobs draw on pools of interchangeable CPUs or GPUs: the CPUs of
 * their cluster, their partition's part of those, and the GPUs of their cluster. */
enum pool_kind { POOL_CLUSTER, POOL_PARTITION, POOL_GPUS, POOL_KINDS };

struct pool {
    enum pool_kind kind;
    double size;
    enum basis basis;
};

struct partition {
    name_id cluster;
    name_id name; /* a job that never started may name several, with commas, as one partition */
    const struct site_partition *stated; /* what a source says of it; never null */
    index_array nodes;                   /* as stated, and any others that its jobs ran on */
    uint32_t pools[POOL_KINDS];          /* NO_INDEX for a kind that does not bound it */
    struct partition_policy policy;
    uint32_t closed_hours; /* a bit for each hour of the day in which no job starts */
    enum basis hours_basis;
    struct limits limits;
    /* A bit for each resource on which `limits` replace both the stated limits and the caps. */
    unsigned limits_replaced[SCOPE_COUNT];
    /* Only a scenario changes these. */
    double growth;     /* its CPUs over those that it had; soft caps grow with it */
    uint32_t original; /* its own index, or that of the partition that it was split from */
};

/* A node, or a share of a pool, that jobs cannot use over [from, to). */
struct outage {
    double from, to;
    uint32_t unit; /* the node or the pool */
    enum basis basis;
    float share; /* 1 for a node */
    /* Of a pool: the share that was seen in use meanwhile, which `policy.usable` cannot lower. */
    float seen_in_use;
    bool reserved;       /* it is known in advance, so no job starts that could run into it */
    name_id reservation; /* whose own jobs may still use the node; 0 if no job named it */
    const char *name;    /* of the reservation, up to any '|'; or null */
};

/* A whole cluster starts nothing over [from, to). From `drain_from`, it starts only the jobs whose
 * time limits end by `deadline`. */
struct downtime {
    double drain_from, deadline, from, to;
    name_id cluster;
};

/* If no job was running during more of the waiting than this, the log does not show what its jobs
 * waited for. */
#define MOST_EMPTY_SHARE (1.0 / 3)

struct cluster {
    const struct dataset *data;
    bool textbook;   /* see cluster_textbook */
    bool on_nodes;   /* nearly every job's partition has nodes of known size; otherwise use pools */
    bool has_events; /* down time is stated, so idle time can be told from it */
    ARRAY(struct node) nodes; /* by cluster, then name */
    ARRAY(struct partition) partitions;
    size_t used_partitions; /* those in which some job started come first */
    ARRAY(struct pool) pools;
    double cpus_per_node; /* where only pools are known; or missing */
    ARRAY(struct outage) outages;
    ARRAY(struct downtime) downtimes; /* rising within each cluster */
    struct limits limits;             /* over all partitions */
    ARRAY(struct cap) caps;
    /* If the caps show that a limit changed within the log: those of today, for every week. */
    bool caps_changed;
    ARRAY(struct cap) todays_caps;
    rule_set rules;       /* the latest that are stated, with the site file's and a scenario's */
    struct policy policy; /* what follows from them, and what was fitted */
    bool follows_dates;   /* each moment of the log has the rules that held then, and not these */
    bool has_accounts;    /* the tree of associations is stated */
    bool has_core_reservations;
    enum basis limits_basis;                /* stated if both the QOS and the associations are */
    enum basis order_basis, backfill_basis; /* of the priority weights and the backfill settings */
    double week_origin;                     /* the midnight at which week 0 starts */
    double empty_share; /* inferred: the part of all waiting during which no job was running */
    /* Why a rule in the site file's [scheduler] section was left out; "" if none was. */
    struct error rule_error;
    struct arena texts; /* of the rules that this copy changed; a copy of it must not outlive it */

    /* Where each of the dataset's jobs ran. Copies share this with the original. */
    struct {
        uint32_t *partition_of_job;
        uint32_t *list_of_job;          /* an index into `lists`, or NO_INDEX */
        ARRAY(struct index_list) lists; /* the distinct node lists */
        struct names node_names;
        struct numbering node_numbers; /* of cluster and node name: its index among the nodes */
        index_array clusters;          /* the names of those that jobs ran on */
        ARRAY(double) rule_dates;      /* rising: when the stated rules changed */
        bool reservations_read;
        struct arena arena;
    } record;
};

/* What the sources and the site file state, with sizes inferred where they are not stated. */
const struct cluster *cluster_of(const struct dataset *data);
/* The same, with what the recorded waits show as well: closed hours, downtimes, caps on users, and
 * days of reduced capacity. That takes several passes over the jobs. */
const struct cluster *cluster_inferred(const struct dataset *data);
/* One pool of CPUs for each cluster, and no rules but the site file's: for textbook policies. */
const struct cluster *cluster_textbook(const struct dataset *data);

/* A copy may be changed. It must not outlive the dataset. */
void cluster_copy(struct cluster *copy, const struct cluster *cluster);
void cluster_release(struct cluster *copy);

/* The CPUs that the scheduler has in all, and those that a partition's jobs can use. */
double cluster_cpus(const struct cluster *cluster);
double partition_cpus(const struct cluster *cluster, const struct partition *partition);
/* Whether two partitions share a node, or draw on one cluster's pool. */
bool partitions_overlap(const struct cluster *cluster, const struct partition *a,
                        const struct partition *b);
/* Whether the CPUs of some node or pool are a peak of use, which may be too low. */
bool cluster_size_is_inferred(const struct cluster *cluster);

/* The index of the node with this name, or NO_INDEX. A `cluster_id` of 0 stands for any cluster. */
uint32_t cluster_find_node(const struct cluster *cluster, name_id cluster_id, struct span name);
/* Whether a job's Reason says that a limit held it. */
bool reason_names_limit(const char *reason);

/* Seconds of [from, to) for which the node was down or drained; or powered down. */
double node_down_s(const struct node *node, double from, double to);
double node_asleep_s(const struct node *node, double from, double to);
/* Its GPUs that serve a request for this type; "" asks for any. */
double node_gpus(const struct node *node, const char *type);
/* The same for nodes with the same CPUs, memory, GPUs and features. */
uint64_t node_type(const struct node *node);
/* Appends some nodes' names as a host list. */
void cluster_list_nodes(const struct cluster *cluster, struct index_list nodes, struct strbuf *out);
/* From its first job to its last, if it was in regular use and ran nothing for weeks before or
 * after them. An end with no such silence is infinite. */
struct interval node_active_period(const struct cluster *cluster, const struct node *node);

static inline bool partition_has_node(const struct partition *partition, uint32_t node)
{
    EACH (member, partition->nodes)
        if (*member == node)
            return true;
    return false;
}

static inline bool node_size_is_stated(const struct node *node)
{
    return node->basis[RESOURCE_CPUS] == BASIS_STATED;
}

/* The part of a period in which the node was in the cluster; `to` is not before `from`. */
static inline struct interval node_present_within(const struct node *node, struct interval period)
{
    double from = lesser(greater(period.from, node->present.from), period.to);
    return (struct interval){from, greater(lesser(period.to, node->present.to), from)};
}

static inline bool gpu_kind_serves(const struct gpu_kind *kind, const char *type)
{
    return kind->type && gpu_type_serves(kind->type, type);
}

/* The nodes that a job ran on; none if the log does not say. */
static inline struct index_list cluster_job_nodes(const struct cluster *cluster, size_t job)
{
    uint32_t list = cluster->record.list_of_job[job];
    return list == NO_INDEX ? (struct index_list){0} : cluster->record.lists.items[list];
}

/* sacct gives no split over nodes, so a job's resources are taken to be spread evenly. */
static inline double per_node(const struct cluster *cluster, size_t job, double amount)
{
    return amount / (double)cluster_job_nodes(cluster, job).count;
}

static inline const struct partition *cluster_job_partition(const struct cluster *cluster,
                                                            size_t job)
{
    return &cluster->partitions.items[cluster->record.partition_of_job[job]];
}

static inline uint32_t cluster_week(const struct cluster *cluster, double time)
{
    return (uint32_t)(lesser(greater(time - cluster->week_origin, 0), LAST_INSTANT) / WEEK_S);
}

/* The hour of the day, from 0 to 23, and the time at which the next one begins. */
static inline int cluster_hour(const struct cluster *cluster, double time)
{
    return (int)fmod(fmod(zone_local(&cluster->data->context->zone, time) / HOUR_S, 24) + 24, 24);
}

static inline double cluster_next_hour(const struct cluster *cluster, double time)
{
    return time - fmod(zone_local(&cluster->data->context->zone, time) + DAY_S, HOUR_S) + HOUR_S;
}

static inline bool partition_is_closed(const struct cluster *cluster,
                                       const struct partition *partition, double time)
{
    return partition->closed_hours && partition->closed_hours >> cluster_hour(cluster, time) & 1;
}

#endif
