/* What was in use at each moment of the log, and so what was free. It moves forward through the
 * recorded starts and ends. */
#ifndef CLUSTER_OCCUPANCY_H
#define CLUSTER_OCCUPANCY_H

#include "base/util/heap.h"
#include "cluster/events.h"
#include "cluster/rules/limits.h"

/* The most that one user had running in one partition in one week. */
struct weekly_peak {
    uint32_t partition, user, week; /* the user is their counter in that partition */
    union resources most;
};

struct occupancy {
    const struct cluster *cluster;
    const struct request_set *set;
    job_events events;
    size_t applied; /* how many of them */
    double now;
    rule_set rules; /* that hold now */
    double rules_until;
    struct running_totals totals;
    ARRAY(const struct outage *) reservations; /* by their ends */
    size_t reservations_over;
    const struct outage **reserved; /* by node, for the job in hand; null where there is none */
    union resources *on_node;       /* null in a log without node lists */
    double *in_partition;           /* CPUs */
    double *in_pool;
    double *jobs_in_cluster;       /* by the cluster's name */
    size_t *next_down;             /* by node: its first period of down time that has not ended */
    struct numbering peak_numbers; /* of user and week */
    ARRAY(struct weekly_peak) peaks;
    size_t weeks;
    double *pool_peaks;          /* by pool, then week */
    event_heap inferred_changes; /* the beginnings and ends of inferred outages that are to come */
    double *inferred_out;        /* the share that those take out, by node or by pool */
    size_t downtimes_over;

    /* What the last job that did not fit was short of. */
    const char
        *blocking_reservation; /* with ROOM_DOWN: the `name` of one that had its nodes, or null */
    enum pool_kind blocking_pool;
};

/* Goes through the log once to find the weekly peaks, and is then ready to start again. */
void occupancy_init(struct occupancy *occupancy, const struct cluster *cluster);
void occupancy_release(struct occupancy *occupancy);
/* Applies the next start or end and returns it; or null, if there is none up to `time`. */
const struct job_event *occupancy_step(struct occupancy *occupancy, double time);
/* Applies every start and end up to and including `time`, which must not go back. */
void occupancy_advance(struct occupancy *occupancy, double time);
/* Goes back to before the first job. */
void occupancy_rewind(struct occupancy *occupancy);

/* Whether a job would have fitted at the present moment, limits aside. */
enum room {
    ROOM_FITS,
    ROOM_FULL,    /* under a twentieth of some resource that it needs is free */
    ROOM_NO_FIT,  /* more is free, but not in the amounts or on the nodes that it needs */
    ROOM_DOWN,    /* it would fit if the nodes that are down or reserved were not */
    ROOM_UNKNOWN, /* nothing is known of its partition's size */
};

enum room occupancy_room(struct occupancy *occupancy, size_t job);
/* These two ask about what is inferred, which occupancy_room leaves out, and cannot be used after a
 * rewind. Whether the job would not have fitted in what seems
 * to have been in service that day: */
bool occupancy_in_inferred_outage(struct occupancy *occupancy, size_t job);
/* and whether its cluster was in a downtime, or was draining for one that the job would run into.
 */
bool occupancy_in_downtime(struct occupancy *occupancy, size_t job);

/* This week's entry in `peaks` for the job's user. It is added if they ran nothing this week. */
uint32_t occupancy_weekly_peak(struct occupancy *occupancy, size_t job);
/* Whether starting the job would take its user above that peak in this resource. */
bool occupancy_exceeds_peak(const struct occupancy *occupancy, size_t job, uint32_t peak,
                            enum resource resource);

static inline const struct job_request *occupancy_request(const struct occupancy *occupancy,
                                                          size_t job)
{
    return &occupancy->set->requests.items[occupancy->set->request_of_job[job]];
}

static inline const struct association *occupancy_association(const struct occupancy *occupancy,
                                                              size_t job)
{
    return &occupancy->set->associations.items[occupancy->set->association_of_job[job]];
}

/* As binding_limit, for one of the log's jobs at the present moment. */
enum basis occupancy_binding_limit(struct occupancy *occupancy, size_t job, struct binding *which);

#endif
