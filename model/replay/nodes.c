/* Packing jobs on nodes, by CPUs, memory and GPUs of each type. As in Slurm, the lightest nodes are
 * tried first, and a place is kept on whole nodes. */
#include "model/replay/placer.h"

enum { WORD_BITS = 64 };
/* After the first, a pass keeps places only until it has looked at this many nodes for them. */
enum { KEEPING_BUDGET = 4000 };

struct amounts {
    double cpus, mem_bytes;
    float gpus[GPU_KINDS_PER_NODE];
};

/* A job's part of one node. */
struct piece {
    uint32_t slot, next_of_job, next_on_node; /* on a node, by expected end */
    double end;
    struct amounts held;
};

/* A host, in the order of trying. */
struct slot {
    struct amounts free;
    const struct host *host;
    uint32_t pieces;
    int closed;
    uint64_t pass; /* for which the next two hold */
    double kept_from, kept_to;
    double idle_since, awake_at;
    double counted_to; /* its time down and asleep */
    ARRAY(const struct closure *) planned;
};

/* The slots that some shapes may use. */
struct choice {
    uint64_t *bits;
    size_t first_word, end_word;
    uint8_t *kinds; /* by slot, a bit for each kind of GPU that serves; null if none is wanted */
    double count, most_cpus;
};

struct shape_state {
    uint32_t choice;    /* plus one; 0 until it is first wanted */
    uint64_t failed_at; /* the count of releases at which it last found no room */
};

struct candidate {
    double time;
    uint32_t slot;
};

struct nodes {
    const struct plan *plan;
    const struct trial *trial;
    struct result *result;
    struct slot *slots;
    uint32_t *slot_of_host;
    uint64_t *open; /* a bit for each slot in service with a CPU free */
    size_t words;
    struct shape_state *shapes;
    struct numbering choice_numbers;
    ARRAY(struct choice) choices;
    ARRAY(struct piece) pieces, found;
    ARRAY(struct candidate) candidates;
    uint32_t spare;
    uint64_t pass, releases;
    double looked_at;
};

static void set_bit(uint64_t *bits, uint32_t index, bool on)
{
    uint64_t bit = UINT64_C(1) << index % WORD_BITS;
    bits[index / WORD_BITS] = on ? bits[index / WORD_BITS] | bit : bits[index / WORD_BITS] & ~bit;
}

static void note_open(struct nodes *nodes, uint32_t slot)
{
    set_bit(nodes->open, slot, !nodes->slots[slot].closed && nodes->slots[slot].free.cpus >= 1);
}

static void *open_nodes(const struct plan *plan, const struct trial *trial, struct result *result)
{
    size_t count = plan->hosts.count;
    struct nodes *nodes = xmalloc(1, sizeof(*nodes));
    *nodes = (struct nodes){plan, trial, result, .spare = NO_INDEX, .pass = 1, .releases = 1};
    nodes->words = count / WORD_BITS + 1;
    nodes->slots = xcalloc(count, sizeof(*nodes->slots));
    nodes->slot_of_host = xmalloc(count, sizeof(*nodes->slot_of_host));
    nodes->open = xcalloc(nodes->words, sizeof(*nodes->open));
    nodes->shapes = xcalloc(plan->shapes.count, sizeof(*nodes->shapes));
    double *weights = xmalloc(count, sizeof(*weights));
    for (size_t i = 0; i < count; i++)
        weights[i] = plan->hosts.items[i].weight;
    uint32_t *order = order_by(weights, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct host *host = &plan->hosts.items[order[i]];
        nodes->slots[i] = (struct slot){.free = {host->cpus, host->mem_bytes, {0}},
                                        .host = host,
                                        .pieces = NO_INDEX,
                                        .idle_since = plan->tasks.items[trial->first].ready};
        for (int k = 0; k < GPU_KINDS_PER_NODE && host->gpus[k].type; k++)
            nodes->slots[i].free.gpus[k] = (float)host->gpus[k].count;
        nodes->slot_of_host[order[i]] = i;
        note_open(nodes, i);
    }
    for (size_t i = 0; i < plan->closures.count; i++) {
        const struct closure *closure = &plan->closures.items[i];
        struct slot *slot = &nodes->slots[nodes->slot_of_host[closure->unit]];
        if (closure->planned) {
            slot->planned.items = array_reserve(slot->planned.items, &slot->planned.capacity,
                                                slot->planned.count + 1, sizeof(void *));
            slot->planned.items[slot->planned.count++] = closure;
        }
    }
    free(order);
    free(weights);
    return nodes;
}

static bool is_asleep(const struct nodes *nodes, const struct slot *slot, double now)
{
    return slot->pieces == NO_INDEX && now - slot->idle_since >= nodes->plan->policy.power_down_s;
}

static void count_unpowered(struct nodes *nodes, struct slot *slot, double until)
{
    const struct plan *plan = nodes->plan;
    const struct host *host = slot->host;
    double asleep_from = greater(slot->idle_since + plan->policy.power_down_s, slot->counted_to);
    if (slot->closed)
        nodes->result->down_s[host - plan->hosts.items] +=
            overlap(slot->counted_to, until, host->from, host->to);
    else if (slot->pieces == NO_INDEX)
        nodes->result->off_s[host - plan->hosts.items] +=
            overlap(asleep_from, until, host->from, host->to);
    slot->counted_to = until;
}

static void close_nodes(void *state)
{
    struct nodes *nodes = state;
    for (size_t i = 0; i < nodes->plan->hosts.count; i++) {
        count_unpowered(nodes, &nodes->slots[i], INFINITY);
        free((void *)nodes->slots[i].planned.items);
    }
    for (size_t i = 0; i < nodes->choices.count; i++) {
        free(nodes->choices.items[i].bits);
        free(nodes->choices.items[i].kinds);
    }
    numbering_release(&nodes->choice_numbers);
    free(nodes->choices.items);
    free(nodes->pieces.items);
    free(nodes->found.items);
    free(nodes->candidates.items);
    free(nodes->shapes);
    free(nodes->open);
    free(nodes->slot_of_host);
    free(nodes->slots);
    free(nodes);
}

static void change(void *state, const struct closure *closure, int sign)
{
    struct nodes *nodes = state;
    uint32_t slot = nodes->slot_of_host[closure->unit];
    count_unpowered(nodes, &nodes->slots[slot], sign > 0 ? closure->from : closure->to);
    nodes->slots[slot].closed += closure->planned ? 0 : sign;
    nodes->releases++;
    note_open(nodes, slot);
}

static void begin_pass(void *state)
{
    struct nodes *nodes = state;
    nodes->pass++;
    nodes->looked_at = 0;
}

static bool has_any(void *state, uint32_t queue)
{
    (void)queue;
    const struct nodes *nodes = state;
    for (size_t word = 0; word < nodes->words; word++)
        if (nodes->open[word])
            return true;
    return false;
}

static struct choice make_choice(const struct nodes *nodes, const struct shape *shape)
{
    const struct plan *plan = nodes->plan;
    const index_array *hosts = &plan->queues.items[shape->queue].hosts;
    const char *type = dataset_name(plan->data, shape->gpu_type);
    struct choice choice = {xcalloc(nodes->words, sizeof(uint64_t)), nodes->words, .most_cpus = 1};
    choice.kinds = shape->gpus > 0 ? xcalloc(plan->hosts.count, 1) : NULL;
    for (size_t i = 0; i < hosts->count; i++) {
        const struct host *host = &plan->hosts.items[hosts->items[i]];
        uint32_t slot = nodes->slot_of_host[hosts->items[i]];
        for (int k = 0; choice.kinds && k < GPU_KINDS_PER_NODE; k++)
            choice.kinds[slot] |= (uint8_t)(gpu_kind_serves(&host->gpus[k], type) << k);
        if (!host_suits(plan, host, shape) || (choice.kinds && !(host_gpus(host, type) > 0)))
            continue;
        set_bit(choice.bits, slot, true);
        if (slot / WORD_BITS < choice.first_word)
            choice.first_word = slot / WORD_BITS;
        if (slot / WORD_BITS >= choice.end_word)
            choice.end_word = slot / WORD_BITS + 1;
        choice.count++;
        choice.most_cpus = greater(choice.most_cpus, host->cpus);
    }
    return choice;
}

static const struct choice *choice_of(struct nodes *nodes, uint32_t index)
{
    if (!nodes->shapes[index].choice) {
        const struct shape *shape = &nodes->plan->shapes.items[index];
        uint64_t key = key_mix(key_pair(shape->queue, shape->constraints),
                               shape->gpus > 0 ? shape->gpu_type : -1.0);
        nodes->shapes[index].choice = numbering_add(&nodes->choice_numbers, key) + 1;
        if (nodes->shapes[index].choice > nodes->choices.count)
            PUSH(nodes->choices, make_choice(nodes, shape));
    }
    return &nodes->choices.items[nodes->shapes[index].choice - 1];
}

static double gpus_among(const struct amounts *amounts, unsigned kinds)
{
    double count = 0;
    for (; kinds; kinds &= kinds - 1)
        count += amounts->gpus[__builtin_ctz(kinds)];
    return count;
}

/* Whether a job would run into a kept place, or a closure that is not its own. */
static bool is_spoken_for(const struct nodes *nodes, const struct slot *slot,
                          const struct claim *claim)
{
    double end = claim->now + greater(claim->limit_s, 1);
    name_id own = nodes->plan->shapes.items[claim->shape].reservation;
    for (size_t i = 0; i < slot->planned.count; i++) {
        const struct closure *closure = slot->planned.items[i];
        if (closure->from < end && claim->now < closure->to &&
            !(own && own == closure->reservation))
            return true;
    }
    return slot->pass == nodes->pass && end > slot->kept_from;
}

/* What a job still lacks. */
struct want {
    double cpus, gpus, nodes;
};

/* Adds the slot to those found, if it can take a part of the job. */
static void try_slot(struct nodes *nodes, const struct shape *shape, unsigned kinds, uint32_t index,
                     struct want *want)
{
    const struct slot *slot = &nodes->slots[index];
    bool exclusive = nodes->plan->queues.items[shape->queue].exclusive;
    double cpus, gpus, mem_bytes, free_gpus = gpus_among(&slot->free, kinds);
    if (shape->spread) {
        double each = shape->mem_bytes / shape->cpus;
        cpus = floor(lesser(slot->free.cpus, slot->free.mem_bytes / each));
        cpus = cpus < 1 ? 0 : lesser(cpus, greater(want->cpus, 1));
        gpus = lesser(free_gpus, want->gpus);
        mem_bytes = floor(cpus * each);
        if (cpus < 1 || (!(want->cpus > 0) && !(gpus > 0)))
            return;
    } else {
        cpus = ceil(want->cpus / want->nodes);
        gpus = ceil(want->gpus / want->nodes);
        mem_bytes = ceil(shape->mem_bytes / shape->nodes);
        if (slot->free.cpus < cpus || slot->free.mem_bytes < mem_bytes || free_gpus < gpus)
            return;
    }
    if (exclusive && slot->pieces != NO_INDEX)
        return;
    *want = (struct want){want->cpus - cpus, want->gpus - gpus, want->nodes - 1};
    struct piece piece = {.slot = index,
                          .held = {exclusive ? slot->free.cpus : cpus, mem_bytes, {0}}};
    for (; kinds; kinds &= kinds - 1) {
        int k = __builtin_ctz(kinds);
        piece.held.gpus[k] = (float)lesser(gpus, slot->free.gpus[k]);
        gpus -= piece.held.gpus[k];
    }
    PUSH(nodes->found, piece);
}

/* Fills `found`. Nodes that are awake come before those that must boot. */
static bool find(struct nodes *nodes, const struct claim *claim, bool heed_others)
{
    const struct shape *shape = &nodes->plan->shapes.items[claim->shape];
    const struct choice *choice = choice_of(nodes, claim->shape);
    struct want want = {shape->cpus, shape->gpus, shape->nodes};
    nodes->found.count = 0;
    for (int asleep = 0; asleep <= (isfinite(nodes->plan->policy.power_down_s) != 0); asleep++) {
        for (size_t word = choice->first_word; word < choice->end_word; word++) {
            for (uint64_t bits = choice->bits[word] & nodes->open[word]; bits; bits &= bits - 1) {
                uint32_t index = (uint32_t)(word * WORD_BITS) + (uint32_t)__builtin_ctzll(bits);
                const struct slot *slot = &nodes->slots[index];
                if (is_asleep(nodes, slot, claim->now) != asleep ||
                    (heed_others && is_spoken_for(nodes, slot, claim)))
                    continue;
                try_slot(nodes, shape, choice->kinds ? choice->kinds[index] : 0, index, &want);
                if (want.cpus <= 0 && want.gpus <= 0)
                    return true;
            }
        }
    }
    return false;
}

static bool has_room(void *state, const struct claim *claim)
{
    struct nodes *nodes = state;
    if (nodes->shapes[claim->shape].failed_at == nodes->releases)
        return false;
    if (find(nodes, claim, false))
        return true;
    nodes->shapes[claim->shape].failed_at = nodes->releases;
    return false;
}

/* When the slot is expected to have room for one part of a job; INFINITY for never. */
static double room_at(const struct nodes *nodes, const struct slot *slot, struct want part,
                      double mem_bytes, unsigned kinds)
{
    double time = 0, cpus = slot->free.cpus, free_bytes = slot->free.mem_bytes;
    double gpus = gpus_among(&slot->free, kinds);
    for (uint32_t at = slot->pieces; cpus < part.cpus || free_bytes < mem_bytes || gpus < part.gpus;
         at = nodes->pieces.items[at].next_on_node) {
        if (at == NO_INDEX)
            return INFINITY;
        const struct piece *piece = &nodes->pieces.items[at];
        cpus += piece->held.cpus;
        free_bytes += piece->held.mem_bytes;
        gpus += gpus_among(&piece->held, kinds);
        time = piece->end;
    }
    return slot->pass == nodes->pass ? greater(time, slot->kept_to) : time;
}

static bool is_sooner(struct candidate a, struct candidate b)
{
    return a.time < b.time || (a.time == b.time && a.slot < b.slot);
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

static void keep(void *state, const struct claim *claim)
{
    struct nodes *nodes = state;
    const struct shape *shape = &nodes->plan->shapes.items[claim->shape];
    const struct choice *choice = choice_of(nodes, claim->shape);
    if (nodes->looked_at > KEEPING_BUDGET)
        return;
    nodes->looked_at += choice->count;
    double count = shape->spread ? ceil(shape->cpus / choice->most_cpus) : shape->nodes;
    struct want part = {ceil(shape->cpus / count), ceil(shape->gpus / count), 1};
    bool exclusive = nodes->plan->queues.items[shape->queue].exclusive;
    nodes->candidates.count = 0;
    for (size_t word = choice->first_word; word < choice->end_word; word++) {
        for (uint64_t bits = choice->bits[word]; bits; bits &= bits - 1) {
            uint32_t index = (uint32_t)(word * WORD_BITS) + (uint32_t)__builtin_ctzll(bits);
            const struct slot *slot = &nodes->slots[index];
            struct want here = {greater(part.cpus, exclusive ? slot->host->cpus : 0), part.gpus, 1};
            double time = room_at(nodes, slot, here, shape->mem_bytes / count,
                                  choice->kinds ? choice->kinds[index] : 0);
            for (size_t i = 0; i < slot->planned.count; i++)
                if (slot->planned.items[i]->from < greater(time, claim->now) + claim->limit_s)
                    time = greater(time, slot->planned.items[i]->to);
            if (!slot->closed && isfinite(time))
                PUSH(nodes->candidates, (struct candidate){greater(time, claim->now), index});
        }
    }
    if ((double)nodes->candidates.count < count)
        return;
    select_soonest(nodes->candidates.items, (long)nodes->candidates.count, (long)count);
    double start = nodes->candidates.items[(size_t)count - 1].time;
    for (size_t i = 0; i < (size_t)count; i++) {
        struct slot *slot = &nodes->slots[nodes->candidates.items[i].slot];
        /* Expected ends were rounded up, and Slurm rounds the start of a kept place down. */
        if (slot->pass != nodes->pass)
            slot->kept_from = start - nodes->plan->policy.resolution_s;
        slot->kept_to = start + claim->limit_s;
        slot->pass = nodes->pass;
    }
}

static void adjust(struct nodes *nodes, const struct piece *piece, float sign)
{
    struct amounts *free_now = &nodes->slots[piece->slot].free;
    free_now->cpus += sign * piece->held.cpus;
    free_now->mem_bytes += sign * piece->held.mem_bytes;
    for (int k = 0; k < GPU_KINDS_PER_NODE; k++)
        free_now->gpus[k] += sign * piece->held.gpus[k];
    note_open(nodes, piece->slot);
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
    uint32_t *link = &nodes->slots[piece.slot].pieces;
    while (*link != NO_INDEX && nodes->pieces.items[*link].end < piece.end)
        link = &nodes->pieces.items[*link].next_on_node;
    piece.next_on_node = *link;
    nodes->pieces.items[index] = piece;
    *link = index;
    adjust(nodes, &piece, -1);
    return index;
}

static uint32_t take(void *state, const struct claim *claim, double *delay_s)
{
    struct nodes *nodes = state;
    const struct plan *plan = nodes->plan;
    if (!find(nodes, claim, true))
        return NO_INDEX;
    double start = claim->now;
    for (size_t i = 0; i < nodes->found.count; i++) {
        struct slot *slot = &nodes->slots[nodes->found.items[i].slot];
        if (is_asleep(nodes, slot, claim->now)) {
            count_unpowered(nodes, slot, claim->now);
            slot->awake_at = claim->now + plan->policy.boot_s;
        }
        start = greater(start, slot->awake_at);
    }
    uint32_t handle = NO_INDEX;
    for (size_t i = 0; i < nodes->found.count; i++) {
        struct piece piece = nodes->found.items[i];
        uint32_t host = (uint32_t)(nodes->slots[piece.slot].host - plan->hosts.items);
        piece.end = expected_end(&plan->policy, start + claim->limit_s);
        piece.next_of_job = handle;
        handle = add_piece(nodes, piece);
        nodes->result->busy_s[host] +=
            piece.held.cpus * overlap(start, start + claim->run_s, plan->from, plan->to);
        if (nodes->trial->watch)
            nodes->trial->watch(nodes->trial->context,
                                &(struct holding){claim->task, host, start, start + claim->run_s,
                                                  piece.held.cpus, gpus_among(&piece.held, 0xff),
                                                  piece.held.mem_bytes});
    }
    *delay_s = start - claim->now;
    return handle;
}

static void give_back(void *state, uint32_t handle, double now)
{
    struct nodes *nodes = state;
    nodes->releases++;
    while (handle != NO_INDEX) {
        struct piece *piece = &nodes->pieces.items[handle];
        uint32_t *link = &nodes->slots[piece->slot].pieces, next = piece->next_of_job;
        while (*link != handle)
            link = &nodes->pieces.items[*link].next_on_node;
        *link = piece->next_on_node;
        adjust(nodes, piece, 1);
        nodes->slots[piece->slot].idle_since = now;
        piece->next_of_job = nodes->spare;
        nodes->spare = handle;
        handle = next;
    }
}

const struct placer node_placer = {open_nodes, close_nodes, change, begin_pass, has_any,
                                   has_room,   keep,        take,   give_back};
