/* The state of the queue, built by telling it of each event in turn. It holds nothing but the past,
 * so what a job sees in it cannot leak. It knows names by their hashes and holds no pointers but to
 * its own arrays, so it can be saved and used without the log. */
#ifndef FEATURES_QUEUE_QUEUE_H
#define FEATURES_QUEUE_QUEUE_H

#include "base/text/span.h"
#include "base/time/zone.h"
#include "base/util/memory.h"
#include "base/util/numbering.h"
#include "base/util/stats.h"

enum sight {
    NO_SIGHT,
    SIGHT_MEM,
    SIGHT_GPUS,
    SIGHT_CPUS,
    SIGHT_NODES,
    SIGHT_TIMELIMIT,
#define SIGHT(id, ...) SIGHT_##id,
#include "features/queue/sights.def"
    SIGHT_COUNT,
    FIRST_HISTORY_SIGHT = SIGHT_USER_LAST_ENERGY
};

/* A job as it joins the queue. Names are by name_key; any number but `time` may be missing. */
struct ask {
    uint64_t cluster, partition, user, account, qos, name;
    double time, held_s;
    double cpus, nodes, gpus, mem_bytes, timelimit_s;
    double priority; /* missing unless it is the value at submission */
    double array_index;
    double tasks; /* how many the record stands for: 1 or more */
};

static inline uint64_t name_key(const char *name)
{
    return *name ? span_hash(span_of(name)) : 0;
}

/* How a job ended; each may be missing. */
struct ending {
    double elapsed_s, joules, watts, failed;
};

/* Each job is in one circle of each kind. */
enum circle_kind {
    CIRCLE_CLUSTER,
    CIRCLE_PARTITION, /* those up to here also have a floor */
    CIRCLE_USER,
    CIRCLE_ACCOUNT,
    CIRCLE_QOS,
    CIRCLE_CARDS,  /* partition and GPUs */
    CIRCLE_MEMORY, /* partition, and rough memory for each node */
    CIRCLE_SIZE, /* partition, and rough size and length. From here on a circle may be forgotten */
    CIRCLE_TWIN, /* user, partition and exact request */
    CIRCLE_NAME, /* user and job name */
    CIRCLE_KINDS,
    FLOOR_KINDS = CIRCLE_PARTITION + 1,
    PASSING_CIRCLES = 1 << 15 /* the slots that forgettable circles share */
};

/* Sums of whole numbers, so that adding and taking away is exact. */
struct load {
    double jobs, cpus, gpus, mem_bytes;
};

struct circle {
    uint64_t key;  /* 0 in an unused slot */
    uint64_t born; /* the number of the arrival that took the slot */
    uint32_t code; /* among those of its kind, in order of first sight */
    uint32_t floor;
    struct load queued, running;
    double queued_times, queued_work; /* sums of arrival times, and of CPUs times limits */
    double likely_cpus, likely_work;  /* what the queued jobs will probably hold and use */
    double last_arrival, last_start, burst_began, peak_began;
    float peak_cpus[2], peak_gpus[2]; /* of this month and the last */
    float delayed_cpus;               /* in use when a job that had waited last started */
    float start_rate, burst_place, priority, allocated_cpus;
    /* Logarithms, but for failures; most are moving averages. */
    float last_wait, recent_wait, usual_wait;
    float elapsed, last_energy, energy, watts, last_failed, failures;
};

enum {
    RELEASE_STEP_S = 300,
    RELEASE_STEPS = 4096,
    RELEASE_BLOCK = 64,
    SIZE_CLASSES = 16,
    LENGTH_CLASSES = 8,
    PRIORITY_CLASSES = 2048
};

/* The CPUs that running jobs should free at each step of the coming two weeks, in a ring. */
struct releases {
    int64_t first_step;
    float steps[RELEASE_STEPS], blocks[RELEASE_STEPS / RELEASE_BLOCK];
};

struct floor {
    struct releases by_limit, likely;
    struct floor_cell {
        double queued, queued_times, last_prompt_start;
    } cells[SIZE_CLASSES][LENGTH_CLASSES];
    double cpus_by_priority[PRIORITY_CLASSES]; /* queued, as a Fenwick tree from the highest */
};

struct queue {
    ARRAY(struct circle) circles; /* the passing ones first */
    ARRAY(struct floor) floors;
    struct numbering lasting; /* a key's place after the passing circles */
    uint32_t codes[CIRCLE_KINDS];
    uint64_t arrivals;
};

/* What the queue needs to be told again at a job's later events. */
struct ticket {
    uint32_t circles[CIRCLE_KINDS];
    uint64_t number;
    double time;
    struct load load; /* requested, and once started, held */
    double timelimit_s, likely_cpus, likely_s;
    int size, length, priority; /* its classes */
    int64_t limit_step, likely_step;
};

void queue_init(struct queue *queue);
void queue_release(struct queue *queue);

/* Events must come in order of time. A job that arrives then leaves or starts. One that starts with
 * `held` also stops; null says that the log cannot tell how long it ran. */
void queue_arrive(struct queue *queue, const struct ask *ask, struct ticket *ticket);
void queue_leave(struct queue *queue, const struct ticket *ticket);
void queue_start(struct queue *queue, struct ticket *ticket, double time, double wait_s,
                 const struct load *held);
void queue_stop(struct queue *queue, const struct ticket *ticket);
void queue_learn(struct queue *queue, const struct ticket *ticket, const struct ending *ending);

/* Writes the SIGHT_COUNT sights of a job that would arrive now. */
void queue_observe(const struct queue *queue, const struct ask *ask, const struct zone *zone,
                   float *sights);
/* Null if no job of the ask's circle of this kind has been seen. */
const struct circle *queue_circle(const struct queue *queue, const struct ask *ask,
                                  enum circle_kind kind);

/* For queue_observe. `circles` are the ask's, with `circle_blank` for one never seen. */
extern const struct circle circle_blank;
struct ticket ticket_for(const struct ask *ask, const struct circle *const *circles);
double priority_for(const struct ask *ask, const struct circle *const *circles);
bool continues_burst(const struct circle *twins, double time);

#endif
