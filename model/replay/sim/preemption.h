/* Which job may preempt which, as Slurm's preempt/partition_prio and preempt/qos decide it. */
#ifndef MODEL_REPLAY_SIM_PREEMPTION_H
#define MODEL_REPLAY_SIM_PREEMPTION_H

#include "cluster/request.h"

/* What the rules of preemption know of a job. */
struct preempt_party {
    const struct partition *partition;
    name_id qos;
};

struct preemption {
    const struct cluster *cluster;
    bool enabled;
    bool depends_on_time;     /* a job is exempt for a while, or priorities decide within a QOS */
    struct numbering numbers; /* of the QOS that jobs have */
    ARRAY(struct qos_preemption) qos;
    bool *preempts; /* by the preemptor's number, then the victim's */
};

void preemption_init(struct preemption *preemption, const struct cluster *cluster);
void preemption_release(struct preemption *preemption);

/* What becomes of a job that is preempted, how long it may go on first, and how long after its
 * start it is safe. */
struct victim_terms {
    enum preempt_mode mode;
    double grace_s, exempt_s;
    double rank; /* the lowest is preempted first */
};

struct victim_terms preemption_terms(const struct preemption *preemption,
                                     struct preempt_party victim);
/* `outranks` tells whether the preemptor has the higher priority, which counts within a QOS. */
bool may_preempt(const struct preemption *preemption, struct preempt_party preemptor,
                 struct preempt_party victim, bool outranks);
/* Whether some job could be preempted by this one, and whether some could preempt it. */
bool is_preemptor(const struct preemption *preemption, struct preempt_party job);
bool is_preemptable(const struct preemption *preemption, struct preempt_party job);
/* Slurm queues a job before those that its QOS can preempt. This is 0 for a QOS that none preempts,
 * and one less than its lowest preemptor's for any other. */
int preemption_level(const struct preemption *preemption, name_id qos);
/* Whether a job of the log ended by being preempted, as these rules allow. */
bool preemption_explains(const struct preemption *preemption, size_t job);

#endif
