/* Selecting nodes: what each has free, and taking and releasing jobs' parts of them. */
#include "model/replay/sim/nodes.h"

static void set_bit(uint64_t *bits, uint32_t index, bool on)
{
    uint64_t bit = UINT64_C(1) << index % WORD_BITS;
    bits[index / WORD_BITS] = on ? bits[index / WORD_BITS] | bit : bits[index / WORD_BITS] & ~bit;
}

static void note_open(struct nodes *nodes, uint32_t index)
{
    set_bit(nodes->open, index,
            !nodes->states[index].closed && nodes->states[index].free.cpus > 1e-6);
}

static int by_start(const void *first, const void *second)
{
    const struct outage *a = first, *b = second;
    return (a->from > b->from) - (a->from < b->from);
}

static void add_reservations(struct nodes *nodes)
{
    double *ends = xcalloc(names_limit(&nodes->cluster->data->names), sizeof(*ends));
    EACH (outage, nodes->cluster->outages) {
        if (outage->reserved) {
            PUSH(nodes->states[nodes->state_of_node[outage->unit]].reserved, *outage);
            ends[outage->reservation] =
                outage->reservation ? greater(ends[outage->reservation], outage->to) : 0;
        }
    }
    for (struct node_state *state = nodes->states;
         state < nodes->states + nodes->cluster->nodes.count; state++)
        if (state->reserved.count)
            qsort(state->reserved.items, state->reserved.count, sizeof(struct outage), by_start);
    for (size_t i = 0; i < nodes->workload->requests.count; i++)
        nodes->requests[i].reservation_end = ends[nodes->workload->requests.items[i].reservation];
    free(ends);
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
    nodes->withheld = xcalloc(nodes->words, sizeof(*nodes->withheld));
    nodes->requests = xcalloc(workload->requests.count, sizeof(*nodes->requests));
    double *weights = xmalloc(count, sizeof(*weights));
    /* A copy comes next to its model, so that the order in which copies were made does not matter.
     */
    for (size_t i = 0; i < count; i++)
        weights[i] = cluster->nodes.items[i].original;
    uint32_t *places = order_by(weights, count);
    for (size_t i = 0; i < count; i++)
        weights[i] = cluster->nodes.items[places[i]].weight;
    uint32_t *order = order_by(weights, count);
    for (size_t i = 0; i < count; i++)
        order[i] = places[order[i]];
    free(places);
    for (uint32_t i = 0; i < count; i++) {
        const struct node *node = &cluster->nodes.items[order[i]];
        union resources offer = node_offer(cluster, node, "");
        nodes->states[i] = (struct node_state){.free = {offer.cpus, offer.mem_bytes, {0}},
                                               .node = node,
                                               .pieces = NO_INDEX,
                                               .idle_since = workload->jobs.items[0].ready};
        for (int k = 0; k < GPU_KINDS_PER_NODE && node->gpu_kinds[k].type; k++)
            nodes->states[i].free.gpus[k] = (float)node->gpu_kinds[k].count;
        nodes->state_of_node[order[i]] = i;
        note_open(nodes, i);
    }
    add_reservations(nodes);
    free(order);
    free(weights);
    return nodes;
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
    else if (state->pieces == NO_INDEX && !state->node->stays_on)
        nodes->result->off_s[index] += overlap(asleep_from, until, counted.from, counted.to);
    state->counted_to = until;
}

/* Forgets which nodes each request may use. */
static void read_rules(void *self)
{
    struct nodes *nodes = self;
    EACH (usable, nodes->usable_sets) {
        free(usable->bits);
        free(usable->kinds);
    }
    numbering_release(&nodes->usable_numbers);
    nodes->usable_numbers = (struct numbering){0};
    nodes->usable_sets.count = 0;
    nodes->releases++;
    for (size_t i = 0; i < nodes->workload->requests.count; i++)
        nodes->requests[i].usable = 0;
}

static void close_nodes(void *self)
{
    struct nodes *nodes = self;
    for (struct node_state *state = nodes->states;
         state < nodes->states + nodes->cluster->nodes.count; state++) {
        count_unpowered(nodes, state, INFINITY);
        free(state->reserved.items);
        free(state->planned.items);
    }
    read_rules(nodes);
    void *const owned[] = {nodes->usable_sets.items,
                           nodes->pieces.items,
                           nodes->found.items,
                           nodes->candidates.items,
                           nodes->rooms.items,
                           nodes->runs.items,
                           nodes->victims.items,
                           nodes->requests,
                           nodes->open,
                           nodes->withheld,
                           nodes->state_of_node,
                           nodes->states,
                           nodes};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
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
    if (nodes->any_withheld)
        memset(nodes->withheld, 0, nodes->words * sizeof(*nodes->withheld));
    nodes->any_withheld = false;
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
    const char *type = request_gpu_type(cluster, request);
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

static uint32_t usable_number(struct nodes *nodes, const struct job_request *request)
{
    uint64_t key = key_pair(request->partition, request->constraints);
    if (request->amount.gpus > 0)
        key = key_mix(
            key_mix(key, 1) ^ span_hash(span_of(request_gpu_type(nodes->cluster, request))), 1);
    uint32_t number = numbering_add(&nodes->usable_numbers, key);
    if (number == nodes->usable_sets.count)
        PUSH(nodes->usable_sets, find_usable(nodes, request));
    return number;
}

const struct usable *usable_for(struct nodes *nodes, uint32_t request)
{
    if (!nodes->requests[request].usable)
        nodes->requests[request].usable =
            usable_number(nodes, &nodes->workload->requests.items[request]) + 1;
    return &nodes->usable_sets.items[nodes->requests[request].usable - 1];
}

static void withhold(void *self, uint32_t partition)
{
    struct nodes *nodes = self;
    uint32_t number = usable_number(nodes, &(struct job_request){.partition = partition});
    const struct usable *all = &nodes->usable_sets.items[number];
    for (size_t word = all->first_word; word < all->end_word; word++)
        nodes->withheld[word] |= all->bits[word];
    nodes->any_withheld = true;
}

static bool has_room(void *self, const struct attempt *attempt)
{
    return choose_nodes(self, attempt, NULL);
}

static bool select_nodes(void *self, const struct attempt *attempt, index_array *victims)
{
    return choose_nodes(self, attempt, victims);
}

/* sacct gives no split over nodes, so it is as even as what is free allows. */
static void select_recorded(void *self, const struct attempt *attempt, struct index_list where)
{
    struct nodes *nodes = self;
    const struct job_request *request = &nodes->workload->requests.items[attempt->request];
    const char *had_type = dataset_name(nodes->cluster->data, request->had_gpu_type);
    double share = 1 / nodes->cluster->partitions.items[request->partition].policy.jobs_per_cpu;
    double cpus = request->amount.cpus * share, gpus = request->amount.gpus, later_cpus = 0;
    double left = (double)where.count;
    if (!where.count) {
        index_array victims = {0};
        choose_nodes(nodes, attempt, &victims);
        free(victims.items);
        return;
    }
    nodes->found.count = 0;
    EACH (node, where)
        later_cpus += nodes->states[nodes->state_of_node[*node]].free.cpus;
    EACH (node, where) {
        struct piece piece = {nodes->state_of_node[*node], attempt->job, request->partition,
                              .cpus = 0};
        struct node_state *state = &nodes->states[piece.at];
        double own_gpus = ceil(gpus / left);
        later_cpus -= state->free.cpus;
        piece.held.cpus =
            needs_whole_nodes(nodes, request)
                ? state->free.cpus
                : lesser(greater(ceil(cpus / share / left) * share, cpus - later_cpus),
                         state->free.cpus);
        piece.held.mem_bytes =
            lesser(floor(request->amount.mem_bytes / (double)where.count), state->free.mem_bytes);
        /* The GPUs of its own type first, and then any. */
        for (int k = 0; k < 2 * GPU_KINDS_PER_NODE && own_gpus > 0; k++) {
            int kind = k % GPU_KINDS_PER_NODE;
            if (!gpu_kind_serves(&state->node->gpu_kinds[kind], k == kind ? had_type : ""))
                continue;
            double taken = lesser(own_gpus, state->free.gpus[kind] - piece.held.gpus[kind]);
            piece.held.gpus[kind] += (float)taken;
            own_gpus -= taken;
            gpus -= taken;
        }
        piece.cpus = piece.held.cpus / share;
        cpus = greater(cpus - piece.held.cpus, 0);
        left--;
        state->idle_since = attempt->now;
        PUSH(nodes->found, piece);
    }
}

static void adjust(struct nodes *nodes, const struct piece *piece, float sign)
{
    amounts_add(&nodes->states[piece->at].free, &piece->held, sign);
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

static uint32_t allocate(void *self, const struct attempt *attempt, double *start, float *speed)
{
    struct nodes *nodes = self;
    const struct policy *policy = &nodes->cluster->policy;
    uint32_t handle = NO_INDEX;
    *speed = INFINITY;
    EACH (piece, nodes->found) {
        struct node_state *state = &nodes->states[piece->at];
        *speed = (float)lesser(*speed, state->node->speed > 0 ? state->node->speed : 1);
        if (is_asleep(nodes, state, attempt->now)) {
            count_unpowered(nodes, state, attempt->now);
            state->awake_at = attempt->now + policy->boot_s;
        }
        *start = greater(*start, state->awake_at);
    }
    EACH (piece, nodes->found) {
        piece->from = *start;
        piece->end = expected_end(policy, *start + attempt->limit_s);
        piece->next_of_job = handle;
        handle = add_piece(nodes, *piece);
    }
    return handle;
}

static void release(void *self, uint32_t handle, double until, double now)
{
    struct nodes *nodes = self;
    const struct workload *workload = nodes->workload;
    nodes->releases++;
    while (handle != NO_INDEX) {
        struct piece *piece = &nodes->pieces.items[handle];
        struct node_state *state = &nodes->states[piece->at];
        uint32_t *link = &state->pieces, next = piece->next_of_job,
                 node = (uint32_t)(state->node - nodes->cluster->nodes.items);
        while (*link != handle)
            link = &nodes->pieces.items[*link].next_on_node;
        *link = piece->next_on_node;
        adjust(nodes, piece, 1);
        state->idle_since = now;
        nodes->result->busy_s[node] +=
            piece->cpus * overlap(piece->from, until, workload->period.from, workload->period.to);
        if (workload->record_allocations)
            PUSH(nodes->result->allocations,
                 (struct allocation){
                     piece->job,
                     node,
                     piece->from,
                     until,
                     {{piece->cpus, gpus_among(&piece->held, 0xff), piece->held.mem_bytes}}});
        piece->next_of_job = nodes->spare;
        nodes->spare = handle;
        handle = next;
    }
}

const struct selector node_selector = {
    open_nodes,   close_nodes,     read_rules, apply_outage, begin_pass,    has_free_cpus, has_room,
    select_nodes, select_recorded, allocate,   release,      reserve_nodes, withhold};
