#include "features/idleness.h"

#include "features/node_pool.h"

typedef ARRAY(uint32_t) indices;

void node_each_gap(const struct dataset *data, const struct node *node, struct interval window,
                   node_gap_fn *visit, void *context)
{
    enum { AHEAD = 16 };
    double free_from = window.from;
    for (size_t i = 0; i < node->jobs.count; i++) {
        const struct job *job = &data->jobs[node->jobs.items[i]];
        if (i + AHEAD < node->jobs.count) {
            __builtin_prefetch(&data->jobs[node->jobs.items[i + AHEAD]].start);
            __builtin_prefetch(&data->jobs[node->jobs.items[i + AHEAD]].stop);
        }
        if (job->start >= window.to || free_from >= window.to)
            break;
        if (job->start > free_from)
            visit(context, node, (struct interval){free_from, job->start});
        free_from = greater(free_from, job->stop);
    }
    if (free_from < window.to)
        visit(context, node, (struct interval){free_from, window.to});
}

/* Times alternate between the start of an idle stretch and its end. */
static void add_idle(void *context, const struct node *node, struct interval gap)
{
    struct idle_ledger *ledger = context;
    for (size_t i = 0; i <= node->outages.count && gap.from < gap.to; i++) {
        struct interval down =
            i < node->outages.count ? node->outages.items[i] : (struct interval){gap.to, gap.to};
        if (down.from > gap.from) {
            PUSH(ledger->times, gap.from);
            PUSH(ledger->times, lesser(down.from, gap.to));
        }
        gap.from = greater(gap.from, down.to);
    }
}

void idle_ledger_init(struct idle_ledger *ledger, const struct dataset *data,
                      struct index_list nodes)
{
    const struct machine *machine = machine_of(data);
    *ledger = (struct idle_ledger){.node_count = nodes.count,
                                   .cluster = machine->nodes[nodes.items[0]].cluster};
    RESERVE(ledger->times, 1);
    for (size_t i = 0; i < nodes.count; i++)
        node_each_gap(data, &machine->nodes[nodes.items[i]],
                      (struct interval){data->first, data->last}, add_idle, ledger);
    size_t count = ledger->times.count;
    uint32_t *order = order_by(ledger->times.items, count);
    double *times = xmalloc(count, sizeof(*times)), idle = 0;
    ledger->totals_s = xmalloc(count, sizeof(*ledger->totals_s));
    for (size_t i = 0; i < count; i++) {
        times[i] = ledger->times.items[order[i]];
        ledger->totals_s[i] = i ? ledger->totals_s[i - 1] + idle * (times[i] - times[i - 1]) : 0;
        idle += order[i] % 2 ? -1 : 1;
    }
    free(ledger->times.items);
    ledger->times.items = times;
    ledger->times.capacity = count;
    free(order);
}

void idle_ledger_release(struct idle_ledger *ledger)
{
    free(ledger->times.items);
    free(ledger->totals_s);
}

static double idle_until_s(const struct idle_ledger *ledger, double time)
{
    const double *times = ledger->times.items, *totals = ledger->totals_s;
    size_t next = count_below(times, ledger->times.count, time);
    if (!next || next == ledger->times.count)
        return next ? totals[next - 1] : 0;
    double idle = (totals[next] - totals[next - 1]) / (times[next] - times[next - 1]);
    return totals[next - 1] + idle * (time - times[next - 1]);
}

double idle_ledger_s(const struct idle_ledger *ledger, struct interval within)
{
    return idle_until_s(ledger, within.to) - idle_until_s(ledger, within.from);
}

static indices partitions_of_jobs(const struct dataset *data)
{
    indices partitions = {0};
    bool *seen = xcalloc(names_limit(&data->names), sizeof(*seen));
    for (size_t i = 0; i < data->count; i++) {
        if (!seen[data->jobs[i].partition])
            PUSH(partitions, data->jobs[i].partition);
        seen[data->jobs[i].partition] = true;
    }
    free(seen);
    return partitions;
}

/* Numbers the sets from 0, by splitting them with one partition after another. */
static uint32_t *divide_nodes(const struct dataset *data, const indices *partitions)
{
    const struct machine *machine = machine_of(data);
    uint32_t *sets = xmalloc(machine->count, sizeof(*sets));
    bool *marks = xcalloc(machine->count, sizeof(*marks));
    for (size_t i = 0; i < machine->count; i++)
        sets[i] = machine->nodes[i].cluster;
    for (size_t at = 0; at <= partitions->count; at++) {
        struct numbering split = {0};
        if (at < partitions->count)
            mark_partition_nodes(data, span_of(dataset_name(data, partitions->items[at])), marks);
        for (size_t i = 0; i < machine->count; marks[i++] = false)
            sets[i] = numbering_add(&split, key_pair(sets[i], marks[i]));
        numbering_release(&split);
    }
    free(marks);
    return sets;
}

static void *build_idleness(const struct dataset *data, const void *unused)
{
    (void)unused;
    size_t node_count = machine_of(data)->count, count = 0;
    struct idleness *idleness = xcalloc(1, sizeof(*idleness));
    indices partitions = partitions_of_jobs(data), *members = xcalloc(node_count, sizeof(indices));
    uint32_t *sets = divide_nodes(data, &partitions);
    for (uint32_t i = 0; i < node_count; i++) {
        count += !members[sets[i]].count;
        PUSH(members[sets[i]], i);
    }
    RESERVE(idleness->ledgers, count);
    idleness->ledgers.count = count;
#pragma omp parallel for num_threads(data->context->threads) schedule(dynamic)
    for (size_t set = 0; set < count; set++)
        idle_ledger_init(&idleness->ledgers.items[set], data,
                         (struct index_list){members[set].items, members[set].count});
    idleness->by_partition = xcalloc(names_limit(&data->names), sizeof(struct index_list));
    for (size_t at = 0; at < partitions.count; at++) {
        bool *marks = xcalloc(node_count, sizeof(*marks));
        uint32_t *own = arena_alloc(&idleness->arena, count * sizeof(*own));
        size_t found = 0;
        mark_partition_nodes(data, span_of(dataset_name(data, partitions.items[at])), marks);
        for (uint32_t set = 0; set < count; set++)
            if (marks[members[set].items[0]])
                own[found++] = set;
        idleness->by_partition[partitions.items[at]] = (struct index_list){own, found};
        free(marks);
    }
    for (size_t set = 0; set < count; set++)
        free(members[set].items);
    free(members);
    free(sets);
    free(partitions.items);
    return idleness;
}

static void free_idleness(void *result)
{
    struct idleness *idleness = result;
    for (size_t i = 0; i < idleness->ledgers.count; i++)
        idle_ledger_release(&idleness->ledgers.items[i]);
    free(idleness->ledgers.items);
    free(idleness->by_partition);
    arena_release(&idleness->arena);
    free(idleness);
}

const struct idleness *idleness_of(const struct dataset *data)
{
    static const struct derivation derivation = {build_idleness, free_idleness};
    return dataset_derived(data, &derivation, 0, NULL);
}
