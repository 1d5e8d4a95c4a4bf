/* The state of the nodes in a simulation, which select_nodes.c, node_choice.c and node_reserve.c
 * share. Nodes are numbered here in the order in which Slurm tries them: by weight, then as
 * configured. */
#ifndef MODEL_REPLAY_SIM_NODES_H
#define MODEL_REPLAY_SIM_NODES_H

#include "model/replay/sim/selector.h"

enum { WORD_BITS = 64 };

struct node_amounts {
    double cpus, mem_bytes;
    float gpus[GPU_KINDS_PER_NODE];
};

/* A job's part of one node. */
struct piece {
    uint32_t at, job, partition;
    uint32_t next_of_job, next_on_node; /* on a node, by expected end */
    double from, end;                   /* its start, and the end of its time limit */
    double cpus; /* that it has; where they are oversubscribed, it holds less */
    struct node_amounts held;
};

struct node_state {
    struct node_amounts free;
    const struct node *node;
    uint32_t pieces; /* the first of those on it */
    int closed;      /* how many outages it is in */
    double idle_since, awake_at;
    double counted_to;              /* its time down and asleep */
    ARRAY(struct outage) reserved;  /* by the admin, in order of their starts */
    size_t reserved_over;           /* how many of the first of those have ended */
    ARRAY(struct interval) planned; /* backfill's reservations, in order */
    uint64_t planned_in;            /* the pass that made them */
};

/* The nodes that some requests may use, a bit for each. */
struct usable {
    uint64_t *bits;
    size_t first_word, end_word;
    uint8_t *kinds; /* by node, a bit for each kind of GPU that serves; null if none is wanted */
    double count, most_cpus;
};

struct request_state {
    uint32_t usable; /* plus one; 0 until it is first wanted */
    /* The count of releases at which it last found no room: as it is, and by preempting. */
    uint64_t failed_at, preempting_failed_at;
    uint32_t preemptor_kind;
    double reservation_end; /* of the last reservation with its name; 0 if there is none */
};

/* A node that could take a part of a job. */
struct candidate {
    uint32_t at;
    double key; /* its free CPUs; or when it has room; or the last job that must be preempted */
};

struct victim {
    const struct piece *piece;
    double order;
};

struct nodes {
    const struct workload *workload;
    const struct cluster *cluster;
    struct evaluation *result;
    struct node_state *states;
    uint32_t *state_of_node;
    size_t words;
    uint64_t *open;     /* a bit for each node in service with a CPU free */
    uint64_t *withheld; /* for each that the main scheduler withholds in this pass */
    bool any_withheld;
    struct request_state *requests;
    struct numbering usable_numbers;
    ARRAY(struct usable) usable_sets;
    ARRAY(struct piece) pieces, found;
    uint32_t spare;                            /* the first unused piece */
    ARRAY(struct candidate) candidates, rooms; /* the second has when each node will have room */
    ARRAY(struct victim) victims;
    ARRAY(struct node_run) runs;
    uint64_t pass, releases;
    double examined; /* nodes, for this pass's reservations */
};

/* A loop over the nodes whose bits are set in `mask`, an expression of `word`. */
#define EACH_USABLE(at, usable, word, mask)                                           \
    for (size_t word = (usable)->first_word; word < (usable)->end_word; word++)       \
        for (uint64_t bits = (usable)->bits[word] & (mask), at;                       \
             bits && (at = word * WORD_BITS + (uint64_t)__builtin_ctzll(bits), true); \
             bits &= bits - 1)

static inline double gpus_among(const struct node_amounts *amounts, unsigned kinds)
{
    double count = 0;
    for (; kinds; kinds &= kinds - 1)
        count += amounts->gpus[__builtin_ctz(kinds)];
    return count;
}

static inline void amounts_add(struct node_amounts *sum, const struct node_amounts *more,
                               float sign)
{
    sum->cpus += sign * more->cpus;
    sum->mem_bytes += sign * more->mem_bytes;
    for (int k = 0; k < GPU_KINDS_PER_NODE; k++)
        sum->gpus[k] += sign * more->gpus[k];
}

static inline bool is_asleep(const struct nodes *nodes, const struct node_state *state, double now)
{
    return state->pieces == NO_INDEX &&
           now - state->idle_since >= nodes->cluster->policy.power_down_s && !state->node->stays_on;
}

static inline bool needs_whole_nodes(const struct nodes *nodes, const struct job_request *request)
{
    return request->exclusive ||
           nodes->cluster->partitions.items[request->partition].policy.exclusive > 0;
}

/* select_nodes.c */
const struct usable *usable_for(struct nodes *nodes, uint32_t request);

/* node_choice.c: fills `found` with nodes for the job, and `victims` with the jobs to preempt for
 * them. With no `victims`, it only tells whether there is room, reservations aside. */
bool choose_nodes(struct nodes *nodes, const struct attempt *attempt, index_array *victims);
/* Fills `found` with the best fit among the candidates, whose keys are the CPUs that they will have
 * free. */
void choose_among(struct nodes *nodes, const struct attempt *attempt, union resources amount);

/* node_reserve.c: the first time from `from` at which no reservation keeps the job off the node. */
double unreserved_from(const struct nodes *nodes, struct node_state *state,
                       const struct attempt *attempt, double from);
bool reserve_nodes(void *self, const struct attempt *attempt);

#endif
