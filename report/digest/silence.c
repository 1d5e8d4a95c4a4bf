/* Sources that have stopped: the ingest, Slurm's readings on a node, and meters outside Slurm. */
#include "features/energy/meters.h"
#include "report/digest/checks.h"

/* Shorter jobs may end between two readings. */
#define LEAST_RUN_S (5 * MINUTE_S)
enum { FEWEST_UNREAD = 3 };

enum reading_kind { READING_ENERGY, READING_GPU };

static double stale_s(const struct digest *digest)
{
    return dataset_settings(digest->data)->digest_stale_days * DAY_S;
}

void check_ingest(struct digest *digest)
{
    const struct dataset *data = digest->data;
    bool by_clock = !known(digest->now);
    double latest = by_clock ? data->provenance.last_ingest : data->last;
    double silent_s = or_else(digest->now, clock_now()) - latest;
    digest->checked[CHANGE_INGEST] = latest > 0;
    if (latest > 0 && silent_s > stale_s(digest))
        PUSH(digest->changes,
             (struct week_change){
                 CHANGE_INGEST, "",
                 arena_format(
                     &digest->texts,
                     by_clock ? "The ingest has stopped: no job has been added to the store for "
                                "%s. The log ends on %s, and the rest of this digest with it."
                              : "The ingest seems to have stopped: the log has nothing for the "
                                "last %s. It ends on %s, and the rest of this digest with it.",
                     say_seconds(silent_s).text,
                     say_date(&data->context->zone, data->last - 1).text),
                 "Run `qwatt ingest --sacct` by hand, and read its timer's or cron's output.", NULL,
                 silent_s});
}

/* 1 or 0; or missing for a job that need not have one. */
static double has_reading(const struct dataset *data, const struct gpu_uses *gpus, uint32_t index,
                          enum reading_kind kind)
{
    const struct job *job = &data->jobs[index];
    const struct gpu_use *gpu = gpu_use_at(gpus, index);
    if (job->state != STATE_COMPLETED || !(job->elapsed_s >= LEAST_RUN_S) ||
        (kind == READING_GPU && !gpu))
        return MISSING;
    return kind == READING_GPU ? known(gpu->util) : job->energy_read_j > 0;
}

/* Since when a node's jobs have had no reading, as seen at `time`; missing unless that is beyond
 * chance. */
static double silent_since(const struct dataset *data, const struct node *node,
                           enum reading_kind kind, double time)
{
    const struct gpu_uses *gpus = gpu_uses_of(data);
    double read = 0, earlier = 0, unread = 0, since = MISSING;
    EACH (index, node->jobs) {
        double reading =
            data->jobs[*index].stop < time ? has_reading(data, gpus, *index, kind) : MISSING;
        if (reading == 0 && unread++ == 0)
            since = data->jobs[*index].start;
        if (reading == 1) {
            read++;
            earlier += unread + 1;
            unread = 0;
        }
    }
    /* The chance of so many in a row, when the share that is read is uncertain too. */
    double chance = (double)cluster_of(data)->nodes.count;
    for (int i = 0; i < unread && chance >= DIGEST_CHANCE; i++)
        chance *= (earlier - read + 1 + i) / (earlier + 2 + i);
    return read > 0 && unread >= FEWEST_UNREAD && chance < DIGEST_CHANCE ? since : MISSING;
}

static void check_readings(struct digest *digest, enum reading_kind kind)
{
    const struct dataset *data = digest->data;
    const struct cluster *cluster = cluster_of(data);
    index_array silent = {0};
    struct strbuf names = {0};
    double first = MISSING;
    for (uint32_t i = 0; i < cluster->nodes.count; i++) {
        const struct node *node = &cluster->nodes.items[i];
        double since = silent_since(data, node, kind, data->last);
        if (!known(since) || known(silent_since(data, node, kind, data->last - WEEK_S)))
            continue;
        PUSH(silent, i);
        first = lesser(first, since);
    }
    if (!silent.count)
        return;
    cluster_list_nodes(cluster, (struct index_list){silent.items, silent.count}, &names);
    const char *list = strbuf_move(&names, &digest->texts).at;
    PUSH(digest->changes,
         (struct week_change){
             CHANGE_METER, list,
             arena_format(&digest->texts, "Jobs on %s have had no %s since %s.",
                          short_name(digest, list),
                          kind == READING_GPU ? "reading of GPU use" : "energy reading",
                          say_date(&data->context->zone, first).text),
             kind == READING_GPU ? "Check the GPU telemetry there."
                                 : "Check AcctGatherEnergyType and slurmd's log there. Their "
                                   "energy is estimated until then.",
             kind == READING_GPU ? "gpu-coverage --since 7d" : "energy --by node --since 7d",
             (double)silent.count});
    free(silent.items);
}

static void check_outside_meters(struct digest *digest)
{
    const struct dataset *data = digest->data;
    struct strbuf names = {0};
    double count = 0, latest = MISSING;
    EACH (meter, meters_of(data)->all) {
        double over_s = data->last - meter->last_reading - stale_s(digest);
        if (!(over_s > 0 && over_s <= WEEK_S))
            continue;
        strbuf_join(&names, ", ", meter->name);
        latest = greater(latest, meter->last_reading);
        count++;
    }
    if (count == 0)
        return;
    const char *list = strbuf_move(&names, &digest->texts).at;
    PUSH(digest->changes,
         (struct week_change){
             CHANGE_METER, list,
             arena_format(&digest->texts, "There has been no reading since %s from %s: %s.",
                          say_date(&data->context->zone, latest).text,
                          say_counted(count, "meter").text, short_name(digest, list)),
             "Check the meters, and the job that adds their readings to the store.",
             "meters --since 14d", count});
}

void check_meters(struct digest *digest)
{
    const struct dataset *data = digest->data;
    bool measures_gpus = false;
    if (!energy_can_be_divided(data))
        return;
    EACH (use, gpu_uses_of(data)->all)
        measures_gpus |= known(use->util);
    digest->checked[CHANGE_METER] =
        dataset_has(data, HAS(ENERGY)) || measures_gpus || meters_of(data)->all.count;
    check_readings(digest, READING_ENERGY);
    check_readings(digest, READING_GPU);
    check_outside_meters(digest);
}
