#include "features/energy/meters.h"

#include "cluster/capacity.h"

#define WHOLE_CLUSTER_NAMES "total,cluster,room,all,site,facility,machine"
/* A step between readings that is this many times the usual one is a gap. */
#define GAP_STEPS 2.5
/* A counter that stands still for this long has stopped; a coarse one may do so for hours. */
#define STUCK_COUNTER_S DAY_S
/* A counter is reset seldom. Amounts that fall this often are each of one interval. */
#define MOST_RESET_SHARE 0.25
/* Real nodes have drawn from a seventh to three times their nominal watts. A mistaken unit is off
 * by a thousand or more. */
#define LEAST_NOMINAL_SHARE 0.02
#define MOST_NOMINAL_SHARE 20
/* The least nominal watts of a node, whose size may be known only from a few small jobs. */
#define LEAST_NODE_W 100

/* The samples of one meter. */
struct readings {
    const struct power_sample *items;
    size_t count;
};

static const char *listed_nodes(const struct settings *settings, const char *name)
{
    EACH (line, settings->meters)
        if (!strcmp(line->key, name))
            return line->value;
    return NULL;
}

/* Prometheus names a node as node01.example.org:9100. */
static uint32_t node_named(const struct cluster *cluster, const char *name)
{
    struct span host = {name, strcspn(name, ".:")};
    uint32_t node = cluster_find_node(cluster, 0, (struct span){name, strcspn(name, ":")});
    node = node != NO_INDEX ? node : cluster_find_node(cluster, 0, host);
    for (uint32_t i = 0; node == NO_INDEX && i < cluster->nodes.count; i++)
        node = span_is_nocase(host, cluster->nodes.items[i].name) ? i : NO_INDEX;
    return node;
}

static bool names_whole_cluster(const char *name)
{
    bool found = !*name;
    for (struct span rest = span_of(WHOLE_CLUSTER_NAMES); rest.length;)
        found |= span_is_nocase(span_take(&rest, ','), name);
    return found;
}

static void find_nodes(const struct cluster *cluster, const char *name, const char *listed,
                       struct meter *meter)
{
    uint32_t own = listed ? NO_INDEX : node_named(cluster, name);
    if (own != NO_INDEX) {
        PUSH(meter->nodes, own);
        return;
    }
    bool *marks = xcalloc(cluster->nodes.count, sizeof(*marks));
    mark_named_nodes(cluster, listed ? listed : names_whole_cluster(name) ? "*" : name, marks);
    for (uint32_t i = 0; i < cluster->nodes.count; i++)
        if (marks[i])
            PUSH(meter->nodes, i);
    free(marks);
}

static double usual_step_s(struct readings readings)
{
    double *steps = xmalloc(readings.count, sizeof(*steps));
    for (size_t i = 0; i < readings.count; i++)
        steps[i] = i && readings.items[i].time > readings.items[i - 1].time
                       ? readings.items[i].time - readings.items[i - 1].time
                       : MISSING;
    double median = percentile_of(steps, readings.count, 0.5);
    free(steps);
    return median;
}

/* The energy between two readings. A meter that fails often reads 0 W, and how much a counter held
 * when it was reset is unknown, so both are missing. */
static double joules_between(const struct power_sample *first, const struct power_sample *second)
{
    if (first->watts > 0 && second->watts > 0)
        return (first->watts + second->watts) / 2 * (second->time - first->time);
    return second->joules >= first->joules ? second->joules - first->joules : MISSING;
}

/* Keeps the part of the open period that lies within `covered`, and starts another at its end. */
static void close_period(struct meter *meter, struct meter_period *open, struct interval covered)
{
    double from = greater(open->from, covered.from), to = lesser(open->to, covered.to);
    bool shows_power = open->joules > 0;
    if (shows_power && to > from)
        PUSH(meter->periods,
             (struct meter_period){from, to, open->joules * (to - from) / (open->to - open->from)});
    *open = (struct meter_period){open->to, open->to, 0};
}

static void find_periods(struct meter *meter, struct readings readings, struct interval covered)
{
    double step_s = usual_step_s(readings);
    struct meter_period open = {readings.items->time, readings.items->time, 0};
    for (const struct power_sample *next = readings.items + 1;
         next < readings.items + readings.count; next++) {
        double joules = joules_between(next - 1, next), passed_s = next->time - next[-1].time;
        bool stuck = open.joules == 0 && open.to - open.from >= STUCK_COUNTER_S;
        if (passed_s == 0)
            continue;
        if (!known(joules) || passed_s > GAP_STEPS * step_s || stuck) {
            close_period(meter, &open, covered);
            open.from = open.to = next->time;
            continue;
        }
        open.to = next->time;
        open.joules += joules;
        meter->last_reading = joules > 0 ? next->time : meter->last_reading;
        if (joules > 0 && open.to - open.from >= METER_PERIOD_S)
            close_period(meter, &open, covered);
    }
    close_period(meter, &open, covered);
}

static bool is_no_counter(struct readings readings)
{
    enum { FEWEST_FALLS = 4 };
    size_t falls = 0;
    for (size_t i = 1; i < readings.count; i++)
        falls += readings.items[i].joules < readings.items[i - 1].joules;
    return falls >= FEWEST_FALLS && (double)falls > MOST_RESET_SHARE * (double)readings.count;
}

static const char *doubt_unit(const struct cluster *cluster, const struct meter *meter,
                              struct arena *texts)
{
    struct fraction power = {0};
    double nominal_w = 0;
    EACH (period, meter->periods)
        fraction_add(&power, period->joules, period->to - period->from);
    EACH (node, meter->nodes)
        nominal_w +=
            greater(node_nominal_w(dataset_settings(cluster->data), &cluster->nodes.items[*node]),
                    LEAST_NODE_W);
    double share = fraction_value(power) / nominal_w;
    if (!(share < LEAST_NOMINAL_SHARE || share > MOST_NOMINAL_SHARE))
        return NULL;
    return arena_format(texts,
                        "its unit cannot be right, or its nodes are not: it reads %s W on average "
                        "for %s, which would draw about %s W",
                        say_number(fraction_value(power)).text,
                        say_counted((double)meter->nodes.count, "node").text,
                        say_count(round(nominal_w)).text);
}

static const char *find_problem(const struct cluster *cluster, const struct node_use *uses,
                                const struct meter *meter, struct readings readings,
                                struct arena *texts)
{
    const struct dataset *data = cluster->data;
    const struct zone *zone = &data->context->zone;
    if (is_no_counter(readings))
        return "its energy often falls, so it is no counter; give the power, or a running total";
    const char *problem = doubt_unit(cluster, meter, texts);
    double late_s = problem ? 0 : meter_clock_error_s(cluster, uses, meter);
    if (late_s == 0)
        return problem;
    return arena_format(
        texts,
        "its clock cannot be right: its power rises and falls %s %s the jobs start and end. "
        "Times with no zone are read in --log-tz, and shown in %s; write the zone after the "
        "meter's",
        say_seconds(fabs(late_s)).text, late_s > 0 ? "after" : "before", zone->name);
}

static int by_size(const void *first, const void *second)
{
    const struct meter *a = first, *b = second;
    int order = (a->nodes.count > b->nodes.count) - (a->nodes.count < b->nodes.count);
    if (!order && a->nodes.count)
        order = memcmp(a->nodes.items, b->nodes.items, a->nodes.count * sizeof(uint32_t));
    return order ? order : strverscmp(a->name, b->name);
}

/* Two meters of the same nodes at the same time may be two feeds, or one measurement made twice. */
static void doubt_twins(struct meters *meters)
{
    for (struct meter *b = meters->all.items + 1; b < meters->all.items + meters->all.count; b++) {
        struct meter *a = b - 1;
        if (!a->periods.count || !b->periods.count || a->nodes.count != b->nodes.count ||
            memcmp(a->nodes.items, b->nodes.items, a->nodes.count * sizeof(uint32_t)) != 0 ||
            overlap(a->periods.items->from, a->last_reading, b->periods.items->from,
                    b->last_reading) == 0)
            continue;
        a->problem = b->problem =
            arena_format(&meters->texts,
                         "'%s' and '%s' are behind the same nodes; add two feeds up first, or "
                         "leave one out with `NAME = none` under [meters]",
                         a->name, b->name);
    }
}

/* One meter may be of a login node, or have been fitted later; but some meter must be of use. */
static void doubt_all(const struct dataset *data, struct meters *meters)
{
    const struct zone *zone = &data->context->zone;
    struct meter *placed = NULL;
    struct interval read = {MISSING, MISSING};
    EACH (meter, meters->all) {
        if (meter->periods.count || meter->problem)
            return;
        placed = meter->nodes.count ? meter : placed;
    }
    EACH (sample, data->site.power_samples)
        read = (struct interval){lesser(read.from, sample->time), greater(read.to, sample->time)};
    if (!placed)
        meters->all.items->problem = "it is named after no node of the log; list its nodes in the "
                                     "site file, as in `rack1 = c[01-12]` under [meters]";
    else if (read.from >= data->complete_to || read.to < data->complete_from)
        placed->problem = arena_format(&meters->texts,
                                       "its clock cannot be right, or it is of another time: the "
                                       "readings are from %s to %s, and the log from %s to %s",
                                       say_time(zone, read.from).text, say_time(zone, read.to).text,
                                       say_time(zone, data->complete_from).text,
                                       say_time(zone, data->complete_to).text);
    else
        placed->problem = "no two readings in a row show any power";
}

static void add_meter(struct meters *meters, const struct cluster *cluster,
                      const struct node_use *uses, struct readings readings)
{
    const struct dataset *data = cluster->data;
    const char *name = readings.items->meter;
    struct meter meter = {.name = *name ? name : "total", .last_reading = MISSING};
    const char *listed = listed_nodes(dataset_settings(data), meter.name);
    if (listed && !strcmp(listed, "none"))
        return;
    find_nodes(cluster, name, listed, &meter);
    if (meter.nodes.count) {
        find_periods(&meter, readings, (struct interval){data->complete_from, data->complete_to});
        meter.problem = find_problem(cluster, uses, &meter, readings, &meters->texts);
    } else if (listed) {
        meter.problem = "its line under [meters] names no node of the log";
    }
    PUSH(meters->all, meter);
}

static void *find_meters(const struct dataset *data, const void *unused)
{
    (void)unused;
    struct meters *meters = xcalloc(1, sizeof(*meters));
    const struct power_sample *samples = data->site.power_samples.items;
    size_t count = data->site.power_samples.count;
    if (!count || !energy_can_be_divided(data))
        return meters;
    struct node_use *uses = node_uses_of(data);
    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && !strcmp(samples[to].meter, samples[from].meter))
            to++;
        add_meter(meters, cluster_of(data), uses, (struct readings){samples + from, to - from});
    }
    free(uses);
    if (!meters->all.count)
        return meters;
    qsort(meters->all.items, meters->all.count, sizeof(struct meter), by_size);
    doubt_twins(meters);
    doubt_all(data, meters);
    EACH (meter, meters->all) {
        meter->periods.count = meter->problem ? 0 : meter->periods.count;
        meters->usable += meter->periods.count > 0;
    }
    return meters;
}

static void free_meters(void *result)
{
    struct meters *meters = result;
    EACH (meter, meters->all) {
        free(meter->nodes.items);
        free(meter->periods.items);
    }
    free(meters->all.items);
    arena_release(&meters->texts);
    free(meters);
}

const struct meters *meters_of(const struct dataset *data)
{
    static const struct derivation derivation = {find_meters, free_meters};
    return dataset_derived(data, &derivation, 0, NULL);
}

int meters_check(const struct dataset *data, struct error *error)
{
    const char *file = NULL;
    size_t files = 0;
    EACH (source, data->provenance.sources)
        if (list_has(POWER_CSV_FORMAT "," POWER_JSON_FORMAT, ',', span_of(source->format)) &&
            !files++)
            file = source->name;
    EACH (meter, meters_of(data)->all)
        if (file && meter->problem)
            return fail(error, "%s%s: the meter '%s': %s", file,
                        files > 1 ? ", or another file of readings" : "", meter->name,
                        meter->problem);
    return 0;
}

const struct meter_period *meter_period_after(const struct meter *meter, double time)
{
    size_t low = 0;
    for (size_t high = meter->periods.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (meter->periods.items[middle].to <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return meter->periods.items ? meter->periods.items + low : NULL;
}
