/* Recorded, replayed and scenario side by side. */
#include "features/energy/cost.h"
#include "report/charting.h"
#include "report/whatif/whatif.h"

static const struct bucket sizes[] = {
    {2, "1 CPU"},         {9, "2-8 CPUs"},          {33, "9-32 CPUs"},
    {129, "33-128 CPUs"}, {1025, "129-1,024 CPUs"}, {INFINITY, "over 1,024 CPUs"}};

static const struct column columns[] = {
    {"jobs", "Jobs", UNIT_COUNT},
    {"recorded_mean_s", "Recorded", UNIT_SECONDS},
    {"replayed_mean_s", "Replayed", UNIT_SECONDS},
    {"scenario_mean_s", "Scenario", UNIT_SECONDS},
    {"expected_mean_s", "Expected", UNIT_SECONDS},
    {"recorded_p50_s", "Median recorded", UNIT_SECONDS},
    {"replayed_p50_s", "replayed", UNIT_SECONDS},
    {"scenario_p50_s", "scenario", UNIT_SECONDS},
    {"expected_p50_s", "expected", UNIT_SECONDS},
    {"recorded_p90_s", "90th recorded", UNIT_SECONDS},
    {"replayed_p90_s", "replayed", UNIT_SECONDS},
    {"scenario_p90_s", "scenario", UNIT_SECONDS},
    {"expected_p90_s", "expected", UNIT_SECONDS},
    {"recorded_p99_s", "99th recorded", UNIT_SECONDS},
    {"replayed_p99_s", "replayed", UNIT_SECONDS},
    {"scenario_p99_s", "scenario", UNIT_SECONDS},
    {"expected_p99_s", "expected", UNIT_SECONDS},
    {"recorded_slowdown", "Slowdown recorded", UNIT_NUMBER},
    {"replayed_slowdown", "replayed", UNIT_NUMBER},
    {"scenario_slowdown", "scenario", UNIT_NUMBER},
    {"recorded_gave_up", "Gave up", UNIT_COUNT},
    {"replayed_gave_up", "replayed (est.)", UNIT_COUNT},
    {"scenario_gave_up", "scenario (est.)", UNIT_COUNT},
    {"cannot_run", "Cannot run", UNIT_COUNT},
    {"change_share", "Change", UNIT_SHARE},
    {"change_low", "from", UNIT_SHARE},
    {"change_high", "to", UNIT_SHARE},
    {"change_hours", "Change (hours)", UNIT_NUMBER},
    {"gain_share", "Jobs that gain", UNIT_SHARE},
    {"lose_share", "that lose", UNIT_SHARE},
    {"replayed_cpus", "CPUs", UNIT_COUNT},
    {"scenario_cpus", "scenario", UNIT_COUNT},
    {"recorded_utilisation", "In use recorded", UNIT_SHARE},
    {"replayed_utilisation", "replayed", UNIT_SHARE},
    {"scenario_utilisation", "scenario", UNIT_SHARE},
    {"replayed_kwh", "Energy (est.)", UNIT_KWH},
    {"scenario_kwh", "scenario", UNIT_KWH},
    {"replay_error", "Replay error", UNIT_SHARE},
    {"trusted", "Trusted", UNIT_FLAG},
    {"verdict", "Verdict", UNIT_TEXT},
    {"recorded_lost_cpu_hours", "CPU-hours lost recorded", UNIT_NUMBER},
    {"replayed_lost_cpu_hours", "replayed", UNIT_NUMBER},
    {"scenario_lost_cpu_hours", "scenario", UNIT_NUMBER},
    {"effect", "Effect", UNIT_TEXT},
    {"change_kwh", "Change (est.)", UNIT_KWH},
    {"change_cost", "Its cost", UNIT_MONEY},
    {"change_co2_kg", "kg CO2e", UNIT_NUMBER}};

/* Of one partition; of all for NO_INDEX. */
static struct resource_use use_of(const struct whatif *whatif, const struct resource_use *use,
                                  name_id name)
{
    const struct cluster *cluster = &whatif->experiment.replay->cluster;
    struct resource_use sum =
        name == NO_INDEX ? use[cluster->used_partitions] : (struct resource_use){0};
    EACH (partition, cluster->partitions) {
        const struct resource_use *own = &use[partition->original];
        if (partition->name == name && query_admits(whatif->query, KEY_CLUSTER, partition->cluster))
            sum = (struct resource_use){sum.cpus + own->cpus, sum.busy_s + own->busy_s,
                                        sum.joules + own->joules, sum.lost_s + own->lost_s, 0};
    }
    return sum;
}

/* `partition` is null for a row that is not a whole partition, nor all of them. */
static void find_use(const struct whatif *whatif, size_t scenario, const name_id *partition,
                     struct resource_use use[SIDE_COUNT])
{
    const struct experiment *experiment = &whatif->experiment;
    const struct resource_use *all[SIDE_COUNT] = {experiment->recorded_use,
                                                  experiment->baseline.use,
                                                  experiment_scenario(experiment, scenario)->use};
    for (int side = 0; side < SIDE_COUNT; side++)
        use[side] = partition ? use_of(whatif, all[side], *partition)
                              : (struct resource_use){MISSING, MISSING, MISSING, MISSING, MISSING};
    /* The log's jobs were preempted by rules that the replay was not given. */
    if (all[SIDE_RECORDED][experiment->today.used_partitions].lost_s > 0 &&
        experiment->today.policy.preempt_type == PREEMPT_NONE)
        use[SIDE_REPLAYED].lost_s = use[SIDE_SCENARIO].lost_s = MISSING;
}

static void add_use(const struct experiment *experiment, const struct resource_use use[SIDE_COUNT],
                    struct table *table)
{
    TABLE_NUMBERS(table, round(use[SIDE_REPLAYED].cpus), round(use[SIDE_SCENARIO].cpus));
    for (int side = 0; side < SIDE_COUNT; side++)
        TABLE_NUMBERS(table,
                      ratio(use[side].busy_s, use[side].cpus * (experiment->workload.period.to -
                                                                experiment->workload.period.from)));
    TABLE_NUMBERS(table, use[SIDE_REPLAYED].joules / JOULES_PER_KWH,
                  use[SIDE_SCENARIO].joules / JOULES_PER_KWH);
}

static void add_waits(const struct comparison *comparison, struct table *table)
{
    const double *recorded = comparison->figures[SIDE_RECORDED],
                 *replayed = comparison->figures[SIDE_REPLAYED],
                 *scenario = comparison->figures[SIDE_SCENARIO];
    TABLE_NUMBERS(table, comparison->jobs);
    for (enum wait_figure figure = WAIT_MEAN; figure <= WAIT_P99; figure++)
        TABLE_NUMBERS(table, recorded[figure], replayed[figure], scenario[figure],
                      comparison_expected(comparison, figure));
    TABLE_NUMBERS(table, recorded[WAIT_SLOWDOWN], replayed[WAIT_SLOWDOWN], scenario[WAIT_SLOWDOWN],
                  recorded[WAIT_GAVE_UP], round(replayed[WAIT_GAVE_UP]),
                  round(scenario[WAIT_GAVE_UP]), comparison->cannot_run,
                  comparison_change(comparison), comparison->change.low, comparison->change.high,
                  (scenario[WAIT_MEAN] - replayed[WAIT_MEAN]) * comparison->jobs / HOUR_S,
                  comparison->gain_share, comparison->lose_share);
}

struct row {
    size_t scenario;
    const struct keys *keys;
    const struct group *group; /* null for the pooled row */
    const char *size;
};

static void add_row(const struct whatif *whatif, struct row row, const struct selection *selection,
                    struct table *table)
{
    struct comparison comparison = experiment_compare(&whatif->experiment, row.scenario, selection);
    if (comparison.jobs + comparison.cannot_run == 0)
        return;
    table_text(table, whatif->experiment.scenarios->all.items[row.scenario].name);
    size_t keys = row.keys->count;
    for (size_t i = 0; i < keys; i++)
        table_textf(table, "%s", row.group ? row.group->labels[i] : "");
    if (row.size)
        table_text(table, row.size);
    bool pooled = !row.group || !keys;
    bool whole = !row.size && (pooled ? !whatif->query->filtered
                                      : keys == 1 && keys_have(row.keys, KEY_PARTITION));
    name_id partition = pooled ? NO_INDEX : row.group->partition;
    add_waits(&comparison, table);
    struct resource_use use[SIDE_COUNT];
    find_use(whatif, row.scenario, whole ? &partition : NULL, use);
    add_use(&whatif->experiment, use, table);
    struct fidelity fidelity = replay_fidelity(whatif->experiment.replay, selection);
    TABLE_NUMBERS(table, fidelity.error, fidelity.trusted);
    table_text(table, fidelity.verdict);
    for (int side = 0; side < SIDE_COUNT; side++)
        TABLE_NUMBERS(table, use[side].lost_s / HOUR_S);
    const struct tariff *tariff = tariff_of(selection->data);
    double kwh = (use[SIDE_SCENARIO].joules - use[SIDE_REPLAYED].joules) / JOULES_PER_KWH;
    table_text(table, effect_names[comparison_effect(&comparison, &fidelity, NULL)]);
    TABLE_NUMBERS(table, kwh, kwh * tariff->money_per_kwh, kwh * tariff->kg_per_kwh);
}

static void add_sizes(const struct whatif *whatif, struct row row, const struct selection *all,
                      struct table *table)
{
    uint32_t *jobs = xmalloc(all->count, sizeof(*jobs));
    for (size_t size = 0; size < COUNT_OF(sizes); size++) {
        struct selection part = {all->data, jobs, 0, all->from, all->to};
        EACH_JOB (job, all)
            if (bucket_of(sizes, or_else(job->cpus, 1)) == size)
                jobs[part.count++] = (uint32_t)job_index(all->data, job);
        row.size = sizes[size].label;
        add_row(whatif, row, &part, table);
    }
    free(jobs);
}

void whatif_table(const struct whatif *whatif, const struct keys *keys, bool by_size,
                  struct table *table)
{
    const struct selection *all = &whatif->query->selection;
    struct groups groups;
    groups_init(&groups, all, keys);
    TABLE_COLUMNS(table, {"scenario", "Scenario", UNIT_TEXT});
    for (size_t i = 0; i < keys->count; i++) {
        const struct key_info *info = &key_infos[keys->items[i]];
        TABLE_COLUMNS(table, {info->name, info->label, UNIT_TEXT});
    }
    if (by_size)
        TABLE_COLUMNS(table, {"size", "Size", UNIT_TEXT});
    table->key_count = table->columns.count;
    table_columns(table, columns, COUNT_OF(columns));
    bool pools =
        !by_size && keys->count == 1 && keys_have(keys, KEY_PARTITION) && groups.all.count > 1;
    for (size_t i = 0; i < whatif->experiment.scenarios->all.count; i++) {
        EACH_GROUP (group, &groups)
            (by_size ? add_sizes : add_row)(whatif, (struct row){i, keys, group, NULL},
                                            &group->selection, table);
        if (pools)
            add_row(whatif, (struct row){i, keys, NULL, NULL}, all, table);
    }
    groups_release(&groups);
}
