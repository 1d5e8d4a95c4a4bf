/* Reservations of whole nodes: the admin's, and those that backfill makes for waiting jobs. */
#include "model/replay/sim/nodes.h"

/* A pass makes reservations only until it has looked at this many nodes for them, as Slurm's has a
 * limit of time. Where backfill's settings are not stated, it is the second. */
enum { MOST_NODES_EXAMINED = 20000, FEW_NODES_EXAMINED = 4000 };

double unreserved_from(const struct nodes *nodes, struct node_state *state,
                       const struct attempt *attempt, double from)
{
    name_id own = nodes->workload->requests.items[attempt->request].reservation;
    /* A job runs only in its reservation, for as long as there is one. */
    bool confined = from < nodes->requests[attempt->request].reservation_end;
    size_t planned = state->planned_in == nodes->pass ? state->planned.count : 0;
    double length_s = greater(attempt->limit_s, 1);
    while (state->reserved_over < state->reserved.count &&
           state->reserved.items[state->reserved_over].to <= attempt->now)
        state->reserved_over++;
    for (double before = -INFINITY; from > before && isfinite(from);) {
        double inside = INFINITY;
        before = from;
        for (size_t i = state->reserved_over;
             i < state->reserved.count &&
             (confined || state->reserved.items[i].from < from + length_s);
             i++) {
            const struct outage *outage = &state->reserved.items[i];
            if (own && own == outage->reservation)
                inside = outage->to > from ? lesser(inside, outage->from) : inside;
            else if (outage->from < from + length_s)
                from = greater(from, outage->to);
        }
        from = confined ? greater(from, inside) : from;
        for (size_t i = 0; i < planned && state->planned.items[i].from < from + length_s; i++)
            from = greater(from, state->planned.items[i].to);
    }
    return from;
}

static bool is_victim(const struct attempt *attempt, const struct piece *piece)
{
    return attempt->victim_order &&
           known(attempt->victim_order(attempt->context, attempt, piece->job));
}

/* When the node is expected to have room for one part of a job; INFINITY for never. Jobs that it
 * may preempt do not count. */
static double room_at(const struct nodes *nodes, const struct node_state *state,
                      const struct attempt *attempt, union resources part, unsigned kinds)
{
    const struct piece *pieces = nodes->pieces.items;
    struct node_amounts free = state->free;
    double time = attempt->now;
    for (uint32_t at = state->pieces; attempt->victim_order && at != NO_INDEX;
         at = pieces[at].next_on_node)
        if (is_victim(attempt, &pieces[at]))
            amounts_add(&free, &pieces[at].held, 1);
    for (uint32_t at = state->pieces;
         free.cpus < part.cpus - 1e-6 || free.mem_bytes < part.mem_bytes ||
         gpus_among(&free, kinds) < part.gpus;
         at = pieces[at].next_on_node) {
        if (at == NO_INDEX)
            return INFINITY;
        if (is_victim(attempt, &pieces[at]))
            continue;
        amounts_add(&free, &pieces[at].held, 1);
        time = greater(time, pieces[at].end);
    }
    return time;
}

static bool is_sooner(struct candidate a, struct candidate b)
{
    return a.key < b.key || (a.key == b.key && a.at < b.at);
}

/* Moves the `wanted` soonest to the front, with the latest of them last (Hoare's selection). */
static void select_soonest(struct candidate *items, long count, long wanted)
{
    for (long low = 0, high = count - 1; low < high;) {
        struct candidate pivot = items[wanted - 1];
        long i = low, j = high;
        while (i <= j) {
            while (is_sooner(items[i], pivot))
                i++;
            while (is_sooner(pivot, items[j]))
                j--;
            if (i <= j) {
                struct candidate held = items[i];
                items[i++] = items[j];
                items[j--] = held;
            }
        }
        low = j < wanted - 1 ? i : low;
        high = wanted - 1 < i ? j : high;
    }
}

static void add_planned(struct nodes *nodes, struct node_state *state, struct interval time)
{
    size_t at = state->planned.count = state->planned_in == nodes->pass ? state->planned.count : 0;
    state->planned_in = nodes->pass;
    PUSH(state->planned, time);
    for (; at && state->planned.items[at - 1].from > time.from; at--)
        state->planned.items[at] = state->planned.items[at - 1];
    state->planned.items[at] = time;
}

/* The first time at which `count` of the candidates are all free for the job. They then come first.
 */
static double earliest_start(struct nodes *nodes, const struct attempt *attempt, size_t count,
                             double latest)
{
    for (double start = attempt->now;;) {
        select_soonest(nodes->candidates.items, (long)nodes->candidates.count, (long)count);
        if (nodes->candidates.items[count - 1].key == start || count == 1)
            return nodes->candidates.items[count - 1].key;
        start = nodes->candidates.items[count - 1].key;
        if (start > latest || isinf(start))
            return start;
        nodes->examined += (double)count;
        EACH (candidate, nodes->candidates)
            if (candidate->key < start)
                candidate->key =
                    unreserved_from(nodes, &nodes->states[candidate->at], attempt, start);
    }
}

/* Slurm does not look for the first moment at which the candidates have room. It takes the running
 * jobs away in batches, whose span of time doubles, and so finds the last end in the batch that has
 * `time`. */
static double end_of_batch(const struct nodes *nodes, const struct attempt *attempt, double time)
{
    const double first_span_s = 30, step_s = nodes->cluster->policy.window_step_s;
    const struct piece *pieces = nodes->pieces.items;
    double first = INFINITY, last = time;
    EACH (candidate, nodes->candidates) {
        uint32_t at = nodes->states[candidate->at].pieces;
        while (at != NO_INDEX && is_victim(attempt, &pieces[at]))
            at = pieces[at].next_on_node;
        first = at == NO_INDEX ? first : lesser(first, pieces[at].end);
    }
    double span_s = greater(time - first, first_span_s);
    span_s = step_s > 0 ? first_span_s + ceil((span_s - first_span_s) / step_s) * step_s
                        : first_span_s * exp2(ceil(log2(span_s / first_span_s)));
    EACH (candidate, nodes->candidates)
        for (uint32_t at = nodes->states[candidate->at].pieces;
             at != NO_INDEX && pieces[at].end <= first + span_s; at = pieces[at].next_on_node)
            last =
                pieces[at].end > last && !is_victim(attempt, &pieces[at]) ? pieces[at].end : last;
    return last;
}

static double cpus_free_at(const struct nodes *nodes, const struct node_state *state,
                           const struct attempt *attempt, double time)
{
    const struct piece *pieces = nodes->pieces.items;
    double cpus = state->free.cpus;
    for (uint32_t at = state->pieces; at != NO_INDEX; at = pieces[at].next_on_node)
        cpus +=
            pieces[at].end <= time || is_victim(attempt, &pieces[at]) ? pieces[at].held.cpus : 0;
    return cpus;
}

/* Lists the nodes that no reservation keeps from the job at `from`, and returns when Slurm would
 * expect enough of them to have room; INFINITY for never. `next` gets the time at which another is
 * free of reservations. */
static double expected_room(struct nodes *nodes, const struct attempt *attempt, size_t count,
                            double from, double *next)
{
    *next = INFINITY;
    nodes->candidates.count = 0;
    nodes->examined += (double)nodes->rooms.count;
    EACH (room, nodes->rooms) {
        double unreserved = unreserved_from(nodes, &nodes->states[room->at], attempt, from);
        if (unreserved > from)
            *next = lesser(*next, unreserved);
        else
            PUSH(nodes->candidates, *room);
    }
    if (nodes->candidates.count < count)
        return INFINITY;
    select_soonest(nodes->candidates.items, (long)nodes->candidates.count, (long)count);
    double time = nodes->candidates.items[count - 1].key;
    return time > attempt->now && isfinite(time) ? end_of_batch(nodes, attempt, time) : time;
}

/* The start that Slurm's backfill would plan, which is at `from` or later, with its nodes in
 * `found`. */
static double planned_start(struct nodes *nodes, const struct attempt *attempt,
                            union resources amount, double from, double latest)
{
    for (double next; from <= latest && isfinite(from); from = next) {
        double room = expected_room(nodes, attempt, (size_t)amount.nodes, from, &next),
               start = greater(room, from);
        if (start > next || isinf(start))
            continue;
        nodes->candidates.count = 0;
        EACH (node, nodes->rooms)
            if (node->key <= room &&
                unreserved_from(nodes, &nodes->states[node->at], attempt, from) <= from)
                PUSH(nodes->candidates,
                     (struct candidate){
                         node->at, cpus_free_at(nodes, &nodes->states[node->at], attempt, room)});
        choose_among(nodes, attempt, amount);
        bool overlaps = false;
        EACH (piece, nodes->found)
            overlaps |= unreserved_from(nodes, &nodes->states[piece->at], attempt, start) > start;
        if (!overlaps)
            return start;
        next = start;
    }
    return INFINITY;
}

bool reserve_nodes(void *self, const struct attempt *attempt)
{
    struct nodes *nodes = self;
    const struct policy *policy = &nodes->cluster->policy;
    const struct job_request *request = &nodes->workload->requests.items[attempt->request];
    const struct usable *usable = usable_for(nodes, attempt->request);
    bool as_slurm = isinf(policy->reservations); /* otherwise, its settings are not stated */
    if (nodes->examined > (as_slurm ? MOST_NODES_EXAMINED : FEW_NODES_EXAMINED))
        return false;
    nodes->examined += usable->count;
    double count =
        request->spread ? ceil(request->amount.cpus / usable->most_cpus) : request->amount.nodes;
    double latest = attempt->now + policy->window_s;
    union resources part = {
        {ceil(request->amount.cpus / count) /
             nodes->cluster->partitions.items[request->partition].policy.jobs_per_cpu,
         ceil(request->amount.gpus / count), request->amount.mem_bytes / count}};
    bool whole_nodes = needs_whole_nodes(nodes, request);
    nodes->candidates.count = nodes->rooms.count = 0;
    EACH_USABLE (at, usable, word, UINT64_MAX) {
        struct node_state *state = &nodes->states[at];
        union resources here = part;
        here.cpus = whole_nodes ? greater(part.cpus, state->node->cpus) : part.cpus;
        double time = state->closed ? INFINITY
                                    : room_at(nodes, state, attempt, here,
                                              usable->kinds ? usable->kinds[at] : 0);
        if (!state->closed && as_slurm)
            PUSH(nodes->rooms, (struct candidate){(uint32_t)at, time});
        if (time <= latest && isfinite(time))
            PUSH(nodes->candidates,
                 (struct candidate){(uint32_t)at, unreserved_from(nodes, state, attempt, time)});
    }
    double start = (double)nodes->candidates.count < count
                       ? INFINITY
                       : earliest_start(nodes, attempt, (size_t)count, latest);
    nodes->found.count = 0;
    if (as_slurm)
        start = planned_start(nodes, attempt,
                              (union resources){.cpus = request->amount.cpus, .nodes = count},
                              start, latest);
    else
        for (size_t i = 0; i < (size_t)count && isfinite(start); i++)
            PUSH(nodes->found, (struct piece){.at = nodes->candidates.items[i].at});
    if (start > latest || isinf(start))
        return false;
    /* Expected ends were rounded up, and Slurm rounds the start of a reservation down. */
    EACH (piece, nodes->found)
        add_planned(nodes, &nodes->states[piece->at],
                    (struct interval){start - policy->resolution_s, start + attempt->limit_s});
    return true;
}
