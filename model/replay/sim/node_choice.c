/* Choosing a job's nodes as Slurm's select/cons_tres does, by CPUs, memory and GPUs of each type.
 */
#include "model/replay/sim/nodes.h"

/* On a large cluster, the best fit is sought only among this many nodes beyond those that are
 * enough. */
enum { SPARE_CANDIDATES = 64 };

struct search {
    struct nodes *nodes;
    const struct attempt *attempt;
    const struct job_request *request;
    const struct partition *partition;
    const struct usable *usable;
    bool heeds_reservations, whole_nodes;
    union resources lacks;
    bool is_for_later;
};

/* What the job may take of a node that has `free`. */
static inline union resources offer_of(const struct search *search, uint32_t at,
                                       const struct node_amounts *free)
{
    const struct nodes *nodes = search->nodes;
    const struct node_state *state = &nodes->states[at];
    double held_cpus = 0;
    if (search->whole_nodes && free->cpus < state->node->cpus - 1e-6)
        return (union resources){{0}};
    if (isfinite(search->partition->policy.cpus_per_node))
        for (uint32_t piece = state->pieces; piece != NO_INDEX;
             piece = nodes->pieces.items[piece].next_on_node)
            held_cpus += nodes->pieces.items[piece].partition == search->request->partition
                             ? nodes->pieces.items[piece].cpus
                             : 0;
    union resources offer = {
        {free->cpus, search->usable->kinds ? gpus_among(free, search->usable->kinds[at]) : 0,
         free->mem_bytes}};
    return partition_offer(search->partition, state->node, offer, held_cpus);
}

static bool is_available(const struct search *search, uint32_t at)
{
    const struct attempt *attempt = search->attempt;
    return !search->heeds_reservations || unreserved_from(search->nodes, &search->nodes->states[at],
                                                          attempt, attempt->now) <= attempt->now;
}

static uint64_t not_withheld(const struct search *search, size_t word)
{
    return search->heeds_reservations && search->nodes->any_withheld &&
                   !search->request->reservation
               ? ~search->nodes->withheld[word]
               : UINT64_MAX;
}

/* Without slurm.conf the nodes' weights are unknown, and the scheduler may not even be Slurm. A job
 * then takes the first nodes that have room. */
static bool seeks_best_fit(const struct nodes *nodes)
{
    return nodes->cluster->rules.count;
}

/* Lists the nodes that could take a part of the job, the lightest first and sleeping ones last,
 * until they are enough. Returns whether they are. */
static bool list_candidates(struct search *search)
{
    struct nodes *nodes = search->nodes;
    union resources found = {{0}};
    size_t enough_at = 0;
    nodes->candidates.count = 0;
    for (int asleep = 0;
         asleep <= (isfinite(nodes->cluster->policy.power_down_s) != 0) && !enough_at; asleep++) {
        EACH_USABLE (at, search->usable, word, nodes->open[word] & not_withheld(search, word)) {
            const struct node_state *state = &nodes->states[at];
            if (enough_at &&
                (!search->heeds_reservations || !seeks_best_fit(nodes) ||
                 nodes->candidates.count >= enough_at + SPARE_CANDIDATES ||
                 state->node->weight !=
                     nodes->states[nodes->candidates.items[enough_at - 1].at].node->weight))
                return true;
            union resources offer = offer_of(search, (uint32_t)at, &state->free);
            if (!(request_part(search->request, &search->request->amount, &offer).cpus > 0) ||
                is_asleep(nodes, state, search->attempt->now) != asleep ||
                !is_available(search, (uint32_t)at))
                continue;
            PUSH(nodes->candidates, (struct candidate){(uint32_t)at, offer.cpus});
            if (!enough_at && request_gather(search->request, &offer, &found))
                enough_at = nodes->candidates.count;
        }
    }
    return enough_at;
}

/* Takes the job's next part from the node, which has `free`. Returns whether the job now has it
 * all. */
static bool take_part(struct search *search, uint32_t at, const struct node_amounts *free)
{
    union resources offer = offer_of(search, at, free),
                    part = request_part(search->request, &search->lacks, &offer);
    if (part.cpus > 0) {
        resources_add(&search->lacks, &part, -1);
        double cpus = search->whole_nodes ? free->cpus : part.cpus;
        struct piece piece = {
            at, search->attempt->job, search->request->partition, .cpus = cpus,
            .held = {search->whole_nodes ? cpus : cpus / search->partition->policy.jobs_per_cpu,
                     part.mem_bytes,
                     {0}}};
        for (unsigned kinds = search->usable->kinds ? search->usable->kinds[at] : 0; kinds;
             kinds &= kinds - 1) {
            int k = __builtin_ctz(kinds);
            piece.held.gpus[k] =
                (float)(search->whole_nodes ? free->gpus[k] : lesser(part.gpus, free->gpus[k]));
            part.gpus -= piece.held.gpus[k];
        }
        PUSH(search->nodes->found, piece);
    }
    return search->lacks.cpus <= 0 && search->lacks.gpus <= 0;
}

/* Takes the candidate's part, and strikes it from the list. */
static bool take_candidate(struct search *search, struct candidate *candidate)
{
    candidate->key = 0;
    if (search->is_for_later) {
        PUSH(search->nodes->found, (struct piece){.at = candidate->at});
        search->lacks.cpus -= search->lacks.cpus / search->lacks.nodes;
        return --search->lacks.nodes <= 0;
    }
    return take_part(search, candidate->at, &search->nodes->states[candidate->at].free);
}

/* Neighbouring candidates of one weight. */
struct node_run {
    struct candidate *first, *end;
    double cpus, weight;
};

static void list_runs(const struct search *search)
{
    struct nodes *nodes = search->nodes;
    nodes->runs.count = 0;
    EACH (next, nodes->candidates) {
        const struct node_state *state = &nodes->states[next->at];
        double weight =
            is_asleep(nodes, state, search->attempt->now) ? INFINITY : state->node->weight;
        if (!nodes->runs.count || next->at != next[-1].at + 1 ||
            weight != nodes->runs.items[nodes->runs.count - 1].weight)
            PUSH(nodes->runs, (struct node_run){next, next, 0, weight});
        struct node_run *run = &nodes->runs.items[nodes->runs.count - 1];
        run->end++;
        run->cpus += next->key;
    }
}

/* The lightest wins; then the smallest that is enough, or else the largest. Null if none is left.
 */
static struct node_run *best_run(const struct search *search)
{
    struct node_run *best = NULL;
    bool best_is_enough = false;
    EACH (run, search->nodes->runs) {
        bool is_enough = run->cpus >= search->lacks.cpus &&
                         (double)(run->end - run->first) >= search->lacks.nodes;
        bool fits_better = best && (is_enough ? !best_is_enough || run->cpus < best->cpus
                                              : !best_is_enough && run->cpus > best->cpus);
        if (run->cpus > 0 &&
            (!best || run->weight < best->weight || (run->weight == best->weight && fits_better))) {
            best = run;
            best_is_enough = is_enough;
        }
    }
    return best;
}

static bool take_best_fit(struct search *search)
{
    list_runs(search);
    for (struct node_run *run; (run = best_run(search)); run->cpus = 0) {
        struct candidate *tightest = NULL;
        for (struct candidate *next = run->first; next < run->end && search->lacks.nodes <= 1;
             next++)
            if (next->key >= search->lacks.cpus && (!tightest || next->key < tightest->key))
                tightest = next;
        if (tightest && take_candidate(search, tightest))
            return true;
        for (struct candidate *next = run->first; next < run->end; next++)
            if (next->key > 0 && take_candidate(search, next))
                return true;
    }
    return false;
}

void choose_among(struct nodes *nodes, const struct attempt *attempt, union resources amount)
{
    nodes->found.count = 0;
    take_best_fit(&(struct search){nodes, attempt, .lacks = amount, .is_for_later = true});
}

static int by_key(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    return a->key != b->key ? (a->key < b->key ? -1 : 1) : (a->at > b->at) - (a->at < b->at);
}

/* LLN takes the nodes with the greatest share of their CPUs free; pack_serial_at_end takes the
 * last. */
static void sort_candidates(struct nodes *nodes, bool least_loaded)
{
    EACH (candidate, nodes->candidates)
        candidate->key = least_loaded ? -nodes->states[candidate->at].free.cpus /
                                            nodes->states[candidate->at].node->cpus
                                      : -(double)candidate->at;
    qsort(nodes->candidates.items, nodes->candidates.count, sizeof(struct candidate), by_key);
}

static bool take_in_order(struct search *search)
{
    EACH (candidate, search->nodes->candidates)
        if (take_candidate(search, candidate))
            return true;
    return false;
}

static int by_order(const void *first, const void *second)
{
    const struct victim *a = first, *b = second;
    return (a->order > b->order) - (a->order < b->order);
}

/* Lists the fewest first jobs, in the order of preemption, that must leave the node for the job to
 * fit, and gives what is then free. False if it would not fit without them all. */
static bool list_victims(struct search *search, uint32_t at, struct node_amounts *free)
{
    struct nodes *nodes = search->nodes;
    const struct attempt *attempt = search->attempt;
    nodes->victims.count = 0;
    *free = nodes->states[at].free;
    for (uint32_t next = nodes->states[at].pieces; next != NO_INDEX;
         next = nodes->pieces.items[next].next_on_node) {
        const struct piece *piece = &nodes->pieces.items[next];
        double order = attempt->victim_order(attempt->context, attempt, piece->job);
        if (known(order))
            PUSH(nodes->victims, (struct victim){piece, order});
    }
    if (nodes->victims.count > 1)
        qsort(nodes->victims.items, nodes->victims.count, sizeof(struct victim), by_order);
    for (size_t count = 0;; amounts_add(free, &nodes->victims.items[count++].piece->held, 1)) {
        union resources offer = offer_of(search, at, free);
        bool fits = request_part(search->request, &search->request->amount, &offer).cpus > 0;
        /* A job that spreads takes all that it can get of each node. */
        if (count == nodes->victims.count || (fits && !search->request->spread)) {
            nodes->victims.count = count;
            return fits;
        }
    }
}

/* As Slurm does, removes jobs in the order of preemption until the job fits, and preempts those of
 * them that are on the nodes which it then takes. */
static bool take_by_preemption(struct search *search, index_array *victims)
{
    struct nodes *nodes = search->nodes;
    struct node_amounts free;
    nodes->candidates.count = 0;
    EACH_USABLE (at, search->usable, word, not_withheld(search, word))
        if (!nodes->states[at].closed && is_available(search, (uint32_t)at) &&
            list_victims(search, (uint32_t)at, &free))
            PUSH(nodes->candidates,
                 (struct candidate){(uint32_t)at,
                                    nodes->victims.count
                                        ? nodes->victims.items[nodes->victims.count - 1].order
                                        : -INFINITY});
    if (nodes->candidates.count > 1)
        qsort(nodes->candidates.items, nodes->candidates.count, sizeof(struct candidate), by_key);
    EACH (candidate, nodes->candidates) {
        list_victims(search, candidate->at, &free);
        for (size_t i = 0; victims && i < nodes->victims.count; i++) {
            size_t seen = 0;
            while (seen < victims->count &&
                   victims->items[seen] != nodes->victims.items[i].piece->job)
                seen++;
            if (seen == victims->count)
                PUSH(*victims, nodes->victims.items[i].piece->job);
        }
        if (take_part(search, candidate->at, &free))
            return true;
    }
    return false;
}

bool choose_nodes(struct nodes *nodes, const struct attempt *attempt, index_array *victims)
{
    const struct policy *policy = &nodes->cluster->policy;
    const struct job_request *request = &nodes->workload->requests.items[attempt->request];
    struct request_state *last = &nodes->requests[attempt->request];
    struct search search = {nodes,
                            attempt,
                            request,
                            &nodes->cluster->partitions.items[request->partition],
                            usable_for(nodes, attempt->request),
                            victims,
                            needs_whole_nodes(nodes, request),
                            request->amount,
                            false};
    nodes->found.count = 0;
    if (victims)
        victims->count = 0;
    if (last->failed_at != nodes->releases && list_candidates(&search)) {
        bool least_loaded = policy->least_loaded + search.partition->policy.least_loaded > 0 ||
                            search.partition->policy.jobs_per_cpu > 1;
        if (victims && (least_loaded || (policy->serial_at_end > 0 && request->amount.cpus == 1)))
            sort_candidates(nodes, least_loaded);
        else if (victims && seeks_best_fit(nodes))
            return take_best_fit(&search);
        return !victims || take_in_order(&search);
    }
    last->failed_at = victims ? last->failed_at : nodes->releases;
    bool is_known =
        attempt->preemptor_kind != NO_INDEX && attempt->preemptor_kind == last->preemptor_kind;
    if (!attempt->victim_order || (is_known && last->preempting_failed_at == nodes->releases))
        return false;
    if (take_by_preemption(&search, victims))
        return true;
    if (!victims) {
        last->preempting_failed_at = nodes->releases;
        last->preemptor_kind = attempt->preemptor_kind;
    }
    return false;
}
