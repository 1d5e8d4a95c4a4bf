/* Selecting nodes, by CPUs, memory and GPUs of each type. As in Slurm, the lightest nodes are tried
 * first, and backfill reserves whole nodes. */
#include "model/replay/sim/selector.h"

enum { WORD_BITS = 64 };
/* A pass makes reservations only until it has looked at this many nodes for them. */
enum { MOST_NODES_EXAMINED = 4000 };

struct amounts {
    double cpus, mem_bytes;
    float gpus[GPU_KINDS_PER_NODE];
};

/* A job's part of one node. */
struct piece {
    uint32_t at, next_of_job, next_on_node; /* on a node, by expected end */
    double end;
    struct amounts held;
};

/* A node as it is now. These are kept in the order in which nodes are tried. */
struct node_state {
    struct amounts free;
    const struct node *node;
    uint32_t pieces; /* the first of those on it */
    int closed;      /* how many outages it is in */
    uint64_t pass;   /* for which the next two hold */
    double reserved_from, reserved_to;
    double idle_since, awake_at;
    double counted_to;                 /* its time down and asleep */
    ARRAY(struct outage) reservations; /* made by the admin */
};

/* The nodes that some requests may use, a bit for each. */
struct usable {
    uint64_t *bits;
    size_t first_word, end_word;
    uint8_t *kinds; /* by node, a bit for each kind of GPU that serves; null if none is wanted */
    double count, most_cpus;
};

struct request_state {
    uint32_t usable;    /* plus one; 0 until it is first wanted */
    uint64_t failed_at; /* the count of releases at which it last found no room */
};

struct candidate {
    double time;
    uint32_t at;
};

struct nodes {
    const struct workload *workload;
    const struct cluster *cluster;
    struct evaluation *result;
    struct node_state *states;
    uint32_t *state_of_node;
    uint64_t *open; /* a bit for each node in service with a CPU free */
    size_t words;
    struct request_state *requests;
    struct numbering usable_numbers;
    ARRAY(struct usable) usable_sets;
    ARRAY(struct piece) pieces, found;
    ARRAY(struct candidate) candidates;
    uint32_t spare; /* the first unused piece */
    uint64_t pass, releases;
    double examined;
};

static void set_bit(uint64_t *bits, uint32_t index, bool on)
{
    uint64_t bit = UINT64_C(1) << index % WORD_BITS;
    bits[index / WORD_BITS] = on ? bits[index / WORD_BITS] | bit : bits[index / WORD_BITS] & ~bit;
}

static void note_open(struct nodes *nodes, uint32_t index)
{
    set_bit(nodes->open, index,
            !nodes->states[index].closed && nodes->states[index].free.cpus >= 1);
}

static void *open_nodes(const struct workload *workload, const struct cluster *cluster,
                        struct evaluation *result)
{
    size_t count = cluster->nodes.count;
    struct nodes *nodes = xmalloc(1, sizeof(*nodes));
    *nodes = (struct nodes){workload, cluster, result, .spare = NO_INDEX, .pass = 1, .releases = 1};
    nodes->words = count / WORD_BITS + 1;
    nodes->states = xcalloc(count, sizeof(*nodes->states));
    nodes->state_of_node = xmalloc(count, sizeof(*nodes->state_of_node));
    nodes->open = xcalloc(nodes->words, sizeof(*nodes->open));
    nodes->requests = xcalloc(workload->requests.count, sizeof(*nodes->requests));
    double *weights = xmalloc(count, sizeof(*weights));
    for (size_t i = 0; i < count; i++)
        weights[i] = cluster->nodes.items[i].weight;
    uint32_t *order = order_by(weights, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct node *node = &cluster->nodes.items[order[i]];
        union resources offer = node_offer(cluster, node, 0);
        nodes->states[i] = (struct node_state){.free = {offer.cpus, offer.mem_bytes, {0}},
                                               .node = node,
                                               .pieces = NO_INDEX,
                                               .idle_since = workload->jobs.items[0].ready};
        for (int k = 0; k < GPU_KINDS_PER_NODE && node->gpu_kinds[k].type; k++)
            nodes->states[i].free.gpus[k] = (float)node->gpu_kinds[k].count;
        nodes->state_of_node[order[i]] = i;
        note_open(nodes, i);
    }
    EACH (outage, cluster->outages)
        if (outage->reserved)
            PUSH(nodes->states[nodes->state_of_node[outage->unit]].reservations, *outage);
    free(order);
    free(weights);
    return nodes;
}

static bool is_asleep(const struct nodes *nodes, const struct node_state *state, double now)
{
    return state->pieces == NO_INDEX &&
           now - state->idle_since >= nodes->cluster->policy.power_down_s;
}

/* Adds the node's time down and asleep, up to `until`. */
static void count_unpowered(struct nodes *nodes, struct node_state *state, double until)
{
    size_t index = (size_t)(state->node - nodes->cluster->nodes.items);
    struct interval counted = node_present_within(state->node, nodes->workload->period);
    double asleep_from =
        greater(state->idle_since + nodes->cluster->policy.power_down_s, state->counted_to);
    if (state->closed)
        nodes->result->down_s[index] += overlap(state->counted_to, until, counted.from, counted.to);
    else if (state->pieces == NO_INDEX)
        nodes->result->off_s[index] += overlap(asleep_from, until, counted.from, counted.to);
    state->counted_to = until;
}

static void close_nodes(void *self)
{
    struct nodes *nodes = self;
    for (size_t i = 0; i < nodes->cluster->nodes.count; i++) {
        count_unpowered(nodes, &nodes->states[i], INFINITY);
        free(nodes->states[i].reservations.items);
    }
    EACH (usable_set, nodes->usable_sets) {
        free(usable_set->bits);
        free(usable_set->kinds);
    }
    numbering_release(&nodes->usable_numbers);
    free(nodes->usable_sets.items);
    free(nodes->pieces.items);
    free(nodes->found.items);
    free(nodes->candidates.items);
    free(nodes->requests);
    free(nodes->open);
    free(nodes->state_of_node);
    free(nodes->states);
    free(nodes);
}

static void apply_outage(void *self, const struct outage *outage, int sign)
{
    struct nodes *nodes = self;
    uint32_t index = nodes->state_of_node[outage->unit];
    count_unpowered(nodes, &nodes->states[index], sign > 0 ? outage->from : outage->to);
    nodes->states[index].closed += outage->reserved ? 0 : sign;
    nodes->releases++;
    note_open(nodes, index);
}

static void begin_pass(void *self)
{
    struct nodes *nodes = self;
    nodes->pass++;
    nodes->examined = 0;
}

static bool has_free_cpus(void *self, uint32_t partition)
{
    (void)partition;
    const struct nodes *nodes = self;
    for (size_t word = 0; word < nodes->words; word++)
        if (nodes->open[word])
            return true;
    return false;
}

static struct usable find_usable(const struct nodes *nodes, const struct job_request *request)
{
    const struct cluster *cluster = nodes->cluster;
    const index_array *members = &cluster->partitions.items[request->partition].nodes;
    const char *type = dataset_name(cluster->data, request->gpu_type);
    struct usable usable = {xcalloc(nodes->words, sizeof(uint64_t)), nodes->words, .most_cpus = 1};
    usable.kinds = request->amount.gpus > 0 ? xcalloc(cluster->nodes.count, 1) : NULL;
    EACH (member, *members) {
        const struct node *node = &cluster->nodes.items[*member];
        uint32_t index = nodes->state_of_node[*member];
        for (int k = 0; usable.kinds && k < GPU_KINDS_PER_NODE; k++)
            usable.kinds[index] |= (uint8_t)(gpu_kind_serves(&node->gpu_kinds[k], type) << k);
        if (!node_suits(cluster, node, request))
            continue;
        set_bit(usable.bits, index, true);
        if (index / WORD_BITS < usable.first_word)
            usable.first_word = index / WORD_BITS;
        if (index / WORD_BITS >= usable.end_word)
            usable.end_word = index / WORD_BITS + 1;
        usable.count++;
        usable.most_cpus = greater(usable.most_cpus, node->cpus);
    }
    return usable;
}

static const struct usable *usable_for(struct nodes *nodes, uint32_t index)
{
    if (!nodes->requests[index].usable) {
        const struct job_request *request = &nodes->workload->requests.items[index];
        uint64_t key = key_mix(key_pair(request->partition, request->constraints),
                               request->amount.gpus > 0 ? request->gpu_type : -1.0);
        nodes->requests[index].usable = numbering_add(&nodes->usable_numbers, key) + 1;
        if (nodes->requests[index].usable > nodes->usable_sets.count)
            PUSH(nodes->usable_sets, find_usable(nodes, request));
    }
    return &nodes->usable_sets.items[nodes->requests[index].usable - 1];
}

static double gpus_among(const struct amounts *amounts, unsigned kinds)
{
    double count = 0;
    for (; kinds; kinds &= kinds - 1)
        count += amounts->gpus[__builtin_ctz(kinds)];
    return count;
}

/* Whether a job would run into a backfill reservation, or an admin's that is not its own. */
static bool is_reserved(const struct nodes *nodes, const struct node_state *state,
                        const struct attempt *attempt)
{
    double end = attempt->now + greater(attempt->limit_s, 1);
    name_id own = nodes->workload->requests.items[attempt->request].reservation;
    EACH (outage, state->reservations)
        if (outage->from < end && attempt->now < outage->to && !(own && own == outage->reservation))
            return true;
    return state->pass == nodes->pass && end > state->reserved_from;
}

/* Adds the node to those found, if it can take a part of what the job still `lacks`. */
static void try_node(struct nodes *nodes, const struct job_request *request, unsigned kinds,
                     uint32_t index, union resources *lacks)
{
    const struct node_state *state = &nodes->states[index];
    bool exclusive = nodes->cluster->partitions.items[request->partition].exclusive;
    const union resources free = {
        {state->free.cpus, gpus_among(&state->free, kinds), state->free.mem_bytes}};
    union resources part = request_part(request, lacks, &free);
    if (!(part.cpus > 0) || (exclusive && state->pieces != NO_INDEX))
        return;
    resources_add(lacks, &part, -1);
    struct piece piece = {.at = index,
                          .held = {exclusive ? free.cpus : part.cpus, part.mem_bytes, {0}}};
    for (; kinds; kinds &= kinds - 1) {
        int k = __builtin_ctz(kinds);
        piece.held.gpus[k] = (float)lesser(part.gpus, state->free.gpus[k]);
        part.gpus -= piece.held.gpus[k];
    }
    PUSH(nodes->found, piece);
}

/* Fills `found`. Nodes that are awake come before those that must boot. */
static bool find(struct nodes *nodes, const struct attempt *attempt, bool avoid_reserved)
{
    const struct job_request *request = &nodes->workload->requests.items[attempt->request];
    const struct usable *usable = usable_for(nodes, attempt->request);
    union resources lacks = request->amount;
    nodes->found.count = 0;
    for (int asleep = 0; asleep <= (isfinite(nodes->cluster->policy.power_down_s) != 0); asleep++) {
        for (size_t word = usable->first_word; word < usable->end_word; word++) {
            for (uint64_t bits = usable->bits[word] & nodes->open[word]; bits; bits &= bits - 1) {
                uint32_t index = (uint32_t)(word * WORD_BITS) + (uint32_t)__builtin_ctzll(bits);
                const struct node_state *state = &nodes->states[index];
                if (is_asleep(nodes, state, attempt->now) != asleep ||
                    (avoid_reserved && is_reserved(nodes, state, attempt)))
                    continue;
                try_node(nodes, request, usable->kinds ? usable->kinds[index] : 0, index, &lacks);
                if (lacks.cpus <= 0 && lacks.gpus <= 0)
                    return true;
            }
        }
    }
    return false;
}

static bool has_room(void *self, const struct attempt *attempt)
{
    struct nodes *nodes = self;
    if (nodes->requests[attempt->request].failed_at == nodes->releases)
        return false;
    if (find(nodes, attempt, false))
        return true;
    nodes->requests[attempt->request].failed_at = nodes->releases;
    return false;
}

/* When the node is expected to have room for one part of a job; INFINITY for never. */
static double room_at(const struct nodes *nodes, const struct node_state *state,
                      union resources part, unsigned kinds)
{
    double time = 0, cpus = state->free.cpus, free_bytes = state->free.mem_bytes;
    double gpus = gpus_among(&state->free, kinds);
    for (uint32_t at = state->pieces;
         cpus < part.cpus || free_bytes < part.mem_bytes || gpus < part.gpus;
         at = nodes->pieces.items[at].next_on_node) {
        if (at == NO_INDEX)
            return INFINITY;
        const struct piece *piece = &nodes->pieces.items[at];
        cpus += piece->held.cpus;
        free_bytes += piece->held.mem_bytes;
        gpus += gpus_among(&piece->held, kinds);
        time = piece->end;
    }
    return state->pass == nodes->pass ? greater(time, state->reserved_to) : time;
}

static bool is_sooner(struct candidate a, struct candidate b)
{
    return a.time < b.time || (a.time == b.time && a.at < b.at);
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

static void reserve(void *self, const struct attempt *attempt)
{
    struct nodes *nodes = self;
    const struct job_request *request = &nodes->workload->requests.items[attempt->request];
    const struct usable *usable = usable_for(nodes, attempt->request);
    if (nodes->examined > MOST_NODES_EXAMINED)
        return;
    nodes->examined += usable->count;
    double count =
        request->spread ? ceil(request->amount.cpus / usable->most_cpus) : request->amount.nodes;
    union resources part = {{ceil(request->amount.cpus / count), ceil(request->amount.gpus / count),
                             request->amount.mem_bytes / count}};
    bool exclusive = nodes->cluster->partitions.items[request->partition].exclusive;
    nodes->candidates.count = 0;
    for (size_t word = usable->first_word; word < usable->end_word; word++) {
        for (uint64_t bits = usable->bits[word]; bits; bits &= bits - 1) {
            uint32_t index = (uint32_t)(word * WORD_BITS) + (uint32_t)__builtin_ctzll(bits);
            const struct node_state *state = &nodes->states[index];
            union resources here = part;
            here.cpus = greater(part.cpus, exclusive ? state->node->cpus : 0);
            double time = room_at(nodes, state, here, usable->kinds ? usable->kinds[index] : 0);
            EACH (outage, state->reservations)
                if (outage->from < greater(time, attempt->now) + attempt->limit_s)
                    time = greater(time, outage->to);
            if (!state->closed && isfinite(time))
                PUSH(nodes->candidates, (struct candidate){greater(time, attempt->now), index});
        }
    }
    if ((double)nodes->candidates.count < count)
        return;
    select_soonest(nodes->candidates.items, (long)nodes->candidates.count, (long)count);
    double start = nodes->candidates.items[(size_t)count - 1].time;
    for (size_t i = 0; i < (size_t)count; i++) {
        struct node_state *state = &nodes->states[nodes->candidates.items[i].at];
        /* Expected ends were rounded up, and Slurm rounds the start of a reservation down. */
        if (state->pass != nodes->pass)
            state->reserved_from = start - nodes->cluster->policy.resolution_s;
        state->reserved_to = start + attempt->limit_s;
        state->pass = nodes->pass;
    }
}

static void adjust(struct nodes *nodes, const struct piece *piece, float sign)
{
    struct amounts *free_now = &nodes->states[piece->at].free;
    free_now->cpus += sign * piece->held.cpus;
    free_now->mem_bytes += sign * piece->held.mem_bytes;
    for (int k = 0; k < GPU_KINDS_PER_NODE; k++)
        free_now->gpus[k] += sign * piece->held.gpus[k];
    note_open(nodes, piece->at);
}

static uint32_t add_piece(struct nodes *nodes, struct piece piece)
{
    uint32_t index = nodes->spare;
    if (index == NO_INDEX) {
        index = (uint32_t)nodes->pieces.count;
        PUSH(nodes->pieces, piece);
    } else {
        nodes->spare = nodes->pieces.items[index].next_of_job;
    }
    uint32_t *link = &nodes->states[piece.at].pieces;
    while (*link != NO_INDEX && nodes->pieces.items[*link].end < piece.end)
        link = &nodes->pieces.items[*link].next_on_node;
    piece.next_on_node = *link;
    nodes->pieces.items[index] = piece;
    *link = index;
    adjust(nodes, &piece, -1);
    return index;
}

static uint32_t allocate(void *self, const struct attempt *attempt, double *delay_s)
{
    struct nodes *nodes = self;
    const struct workload *workload = nodes->workload;
    const struct cluster *cluster = nodes->cluster;
    if (!find(nodes, attempt, true))
        return NO_INDEX;
    double start = attempt->now;
    for (size_t i = 0; i < nodes->found.count; i++) {
        struct node_state *state = &nodes->states[nodes->found.items[i].at];
        if (is_asleep(nodes, state, attempt->now)) {
            count_unpowered(nodes, state, attempt->now);
            state->awake_at = attempt->now + cluster->policy.boot_s;
        }
        start = greater(start, state->awake_at);
    }
    uint32_t handle = NO_INDEX;
    for (size_t i = 0; i < nodes->found.count; i++) {
        struct piece piece = nodes->found.items[i];
        uint32_t node = (uint32_t)(nodes->states[piece.at].node - cluster->nodes.items);
        piece.end = expected_end(&cluster->policy, start + attempt->limit_s);
        piece.next_of_job = handle;
        handle = add_piece(nodes, piece);
        nodes->result->busy_s[node] +=
            piece.held.cpus *
            overlap(start, start + attempt->run_s, workload->period.from, workload->period.to);
        if (workload->record_allocations)
            PUSH(nodes->result->allocations,
                 (struct allocation){
                     attempt->job,
                     node,
                     start,
                     start + attempt->run_s,
                     {{piece.held.cpus, gpus_among(&piece.held, 0xff), piece.held.mem_bytes}}});
    }
    *delay_s = start - attempt->now;
    return handle;
}

static void release(void *self, uint32_t handle, double now)
{
    struct nodes *nodes = self;
    nodes->releases++;
    while (handle != NO_INDEX) {
        struct piece *piece = &nodes->pieces.items[handle];
        uint32_t *link = &nodes->states[piece->at].pieces, next = piece->next_of_job;
        while (*link != handle)
            link = &nodes->pieces.items[*link].next_on_node;
        *link = piece->next_on_node;
        adjust(nodes, piece, 1);
        nodes->states[piece->at].idle_since = now;
        piece->next_of_job = nodes->spare;
        nodes->spare = handle;
        handle = next;
    }
}

const struct selector node_selector = {open_nodes, close_nodes,   apply_outage,
                                       begin_pass, has_free_cpus, has_room,
                                       reserve,    allocate,      release};
