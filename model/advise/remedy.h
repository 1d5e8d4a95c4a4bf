/* The changes that are worth trying, found from what jobs waited for. */
#ifndef MODEL_ADVISE_REMEDY_H
#define MODEL_ADVISE_REMEDY_H

#include "features/queue/bottleneck.h"
#include "model/advise/prices.h"
#include "model/replay/experiment/experiment.h"

enum remedy_kind {
    REMEDY_BUY,
    REMEDY_SHARE,
    REMEDY_MOVE,
    REMEDY_LIMITS,
    REMEDY_HOURS,
    REMEDY_TIME_LIMITS,
    REMEDY_WEIGHTS,
    REMEDY_BACKFILL,
    REMEDY_PREEMPTION,
    REMEDY_REQUESTS,
    REMEDY_POWER,
    REMEDY_RETIRE,
    REMEDY_KINDS
};

/* Sets of kinds have a bit for each. */
#define EVERY_REMEDY ((1u << REMEDY_KINDS) - 1)
/* These work only if users change their jobs. */
#define REMEDIES_OF_USERS (1u << REMEDY_REQUESTS | 1u << REMEDY_TIME_LIMITS)

enum { MOST_REMEDIES = 48 };

/* A remedy at one strength. */
struct remedy_step {
    const char *changes; /* keys of --change, parted by ';' */
    const char *words;   /* "buy 2 nodes like g07" */
    double cost;
    double watts; /* what it adds where the replay cannot tell; or missing */
};

struct remedy {
    enum remedy_kind kind;
    ARRAY(struct remedy_step) steps; /* the mildest first */
    /* Of one that counts nodes: how many of its steps make a purchase of usual size, and a step
     * that is large enough to show. 0 for any other. */
    size_t usual_steps, stride;
    bool fits_cause;     /* it is aimed at a bottleneck that has much of the waiting */
    uint64_t subject;    /* no plan has two remedies with the same; or 0 */
    double life_years;   /* of what it buys; or missing */
    const char *assumes; /* a sentence, or null */
    const char *reason;  /* of a cap that was inferred: Slurm's, or null */
};

/* Set those up to `saves_energy`, and zero the rest, to start. */
struct remedies {
    const struct experiment *experiment;
    const struct price_list *prices;
    unsigned kinds;
    bool everywhere;               /* also for partitions in which jobs hardly wait */
    bool cuts_waits, saves_energy; /* what the remedies are for */
    ARRAY(struct remedy) all;
    struct strbuf unpriced; /* a node of each type that would be tried if it had a price */
    struct strbuf untested; /* the limits that jobs waited for, whose amounts are unknown */
    struct arena texts;
};

/* For the waiting of these jobs. */
void remedies_find(struct remedies *remedies, const struct selection *selection);
void remedies_release(struct remedies *remedies);

/* Reads a comma list of the kinds' names. */
int remedy_kinds_parse(const char *list, unsigned *kinds, struct error *error);
/* What cost is counted in when there are no prices: nodes, or where their size is unknown, CPUs and
 * GPUs. */
const char *unpriced_unit(const struct cluster *cluster, bool plural);

/* Appends one change that would relieve the bottleneck, if it is nodes or a limit that is known. */
void remedy_for(const struct cluster *cluster, const struct bottleneck *bottleneck,
                struct strbuf *out);
/* False if the scenario surely gives the bottleneck's jobs no more of what they waited for. */
bool scenario_relieves(const struct experiment *experiment, const struct scenario *scenario,
                       const struct bottleneck *bottleneck);

#endif
