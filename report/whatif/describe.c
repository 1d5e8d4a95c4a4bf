#include "report/whatif/describe.h"

static const char not_modelled[] =
    "preemption and suspension (each attempt runs as long as it did), dependencies (a job becomes "
    "eligible when it did), jobs that never ran, the tree of fair shares, topology, licences, and "
    "users who react to a change";

static double stopped_s(const struct plan *plan)
{
    double seconds = 0;
    for (size_t i = 0; i < plan->stops.count; i++)
        seconds += plan->stops.items[i].to - plan->stops.items[i].from;
    return seconds;
}

static double lowered_share(const struct replay *replay)
{
    return ratio(replay->lowered_s,
                 plan_cpus(&replay->plan) * (replay->plan.to - replay->plan.from));
}

void replay_note_stretch(const struct replay *replay, struct table *table)
{
    if (replay->partial)
        table_note(table, "Only the latest %s are replayed, from %s (replay.summary_jobs).",
                   say_counted((double)replay->replayed, "job").text,
                   say_date(&replay->plan.data->context->zone, replay->plan.from).text);
}

void replay_note_error(const struct replay *replay, const struct selection *selection,
                       struct table *table)
{
    struct fidelity fidelity = replay_fidelity(replay, selection);
    if (!known(fidelity.error))
        return;
    table_note(table,
               "Summing the differences in each 14 days, the replay misses the recorded waiting by "
               "%s in the later half of the jobs, and by %s in all of them (%s).",
               say_share(fidelity.error).text, say_share(fidelity.whole_error).text,
               fidelity.verdict);
    if (replay->blind && !fidelity.trusted)
        table_note(
            table,
            "No job was running during %s of the recorded waiting, so the log does not show what "
            "jobs waited for. It may hold only some of the cluster's jobs, or lack Eligible.",
            say_share(replay->empty_share).text);
}

void replay_note_model(const struct replay *replay, struct table *table)
{
    const struct plan *plan = &replay->plan;
    replay_note_stretch(replay, table);
    if (replay->replayed < plan->tasks.count)
        table_note(table, "%s fit no nodes or limits as they are described, and are left out.",
                   say_counted((double)(plan->tasks.count - replay->replayed), "job").text);
    if (!plan->data->site.nodes.count && !site_option(&plan->data->site, "MaxProcs"))
        table_note(table, "No source describes the nodes, so capacity is peak use, which may be "
                          "too low. Name slurm.conf as a source.");
    if (!replay->calibrated) {
        table_note(table, "This is textbook %s on a pool of %s, with nothing calibrated.",
                   dataset_settings(plan->data)->replay_policy,
                   say_counted(plan_cpus(plan), "CPU").text);
        return;
    }
    double caps = 0;
    for (size_t i = 0; i < plan->caps.count; i++)
        caps +=
            cap_holds(plan, &plan->queues.items[plan->caps.items[i].queue], &plan->caps.items[i]);
    table_note(table,
               "Calibration took %s of the capacity off days when it stood unused though jobs "
               "waited, and inferred %s and %s; `qwatt show replay-model` tells more.",
               say_share(lowered_share(replay)).text,
               say_counted((double)plan->stops.count, "full stop").text,
               say_counted(caps, "weekly user cap").text);
    table_note(table, "Not modelled: %s.", not_modelled);
}

/* Starts a row, whose last cell the caller adds. */
static void rule(struct table *table, const char *what, const char *partition, const char *source,
                 const char *key)
{
    table_text(table, what);
    table_text(table, partition);
    table_text(table, source);
    table_text(table, key);
}

static void describe_caps(const struct plan *plan, uint32_t queue, struct table *table)
{
    static const char *const nouns[] = {"CPUs", "jobs", "GPUs"};
    static const char *const keys[] = {"user_cpus", "user_jobs", "user_gpus"};
    double *sizes = xmalloc(plan->caps.count, sizeof(*sizes));
    for (enum resource r = 0; r < RESOURCE_COUNT; r++) {
        size_t count = 0, common = 0, soft = 0;
        for (size_t i = 0; i < plan->caps.count; i++) {
            const struct cap *cap = &plan->caps.items[i];
            if (cap->queue != queue || cap->resource != r ||
                !cap_holds(plan, &plan->queues.items[queue], cap))
                continue;
            soft += cap->soft;
            if (!cap->soft) {
                sizes[count++] = cap->most;
                common += cap->counter == NO_INDEX;
            }
        }
        const char *name = dataset_name(plan->data, plan->queues.items[queue].partition);
        if (soft) {
            rule(table, "soft cap on a user", name, "inferred", keys[r]);
            table_textf(table, "their week's peak, %s; it grows with the partition",
                        say_counted((double)soft, "time").text);
        }
        if (!sort_values(sizes, count))
            continue;
        rule(table, "cap on a user", name, "inferred", keys[r]);
        table_textf(table, "%s to %s %s, median %s; on all users in %s, on one in %s more",
                    say_count(sizes[0]).text, say_count(sizes[count - 1]).text, nouns[r],
                    say_count(sizes[count / 2]).text, say_counted((double)common, "week").text,
                    say_count((double)(count - common)).text);
    }
    free(sizes);
}

static void describe_queue(const struct plan *plan, uint32_t index, struct table *table)
{
    const struct queue *queue = &plan->queues.items[index];
    const char *name = dataset_name(plan->data, queue->partition);
    if (plan->hosts.count) {
        size_t inferred = 0;
        for (size_t i = 0; i < queue->hosts.count; i++)
            inferred += machine_of(plan->data)->nodes[queue->hosts.items[i]].inferred;
        rule(table, "nodes", name, inferred ? "peak use" : "described", "nodes");
        table_textf(table, "%s, %s%s", say_counted((double)queue->hosts.count, "node").text,
                    say_counted(queue_cpus(plan, queue), "CPU").text,
                    queue->exclusive ? ", not shared" : "");
    } else if (queue->pools[POOL_OWN] != NO_INDEX) {
        rule(table, "part of the pool", name, "peak use", "cpus");
        table_textf(table, "%s", say_counted(queue_cpus(plan, queue), "CPU").text);
    }
    if (queue->closed_hours) {
        struct strbuf hours = {0};
        for (int hour = 0; hour < 24; hour++)
            if (queue->closed_hours >> hour & 1)
                strbuf_addf(&hours, "%s%d", hours.length ? " " : "", hour);
        rule(table, "closed hours", name, queue->hours_given ? "site file" : "inferred", "hours");
        table_textf(table, "%s", strbuf_text(&hours));
        strbuf_release(&hours);
    }
    describe_caps(plan, index, table);
}

void replay_describe(const struct replay *replay, struct table *table)
{
    const struct plan *plan = &replay->plan;
    const struct policy *policy = &plan->policy;
    const char *fitted = replay->calibrated ? "stated or fitted" : "textbook";
    TABLE_COLUMNS(table, {"rule", "Rule", UNIT_TEXT}, {"partition", "Partition", UNIT_TEXT},
                  {"source", "Source", UNIT_TEXT}, {"key", "Scenario key", UNIT_TEXT},
                  {"value", "Value", UNIT_TEXT});
    table->key_count = 2;
    rule(table, "order", "", fitted, "priority.*");
    table_textf(table, "%s: age %g, fairshare %g, size %g, partition %g, qos %g, expansion %g",
                replay->order, policy->age, policy->fairshare, policy->size, policy->partition,
                policy->qos, policy->expansion);
    rule(table, "backfill", "", fitted, "backfill");
    if (policy->backfill > 0)
        table_textf(table, "keeps %s", say_counted(policy->reservations, "place").text);
    else
        table_text(table, "off");
    if (!plan->hosts.count) {
        rule(table, "pool", "", "stated or peak use", "cpus");
        table_textf(table, "%s, of which %s can be in use at once",
                    say_counted(plan_cpus(plan), "CPU").text, say_share(policy->usable).text);
    }
    if (replay->calibrated) {
        rule(table, "turnaround", "", "inferred", "");
        table_textf(table, "%s from a job's end until the next can start",
                    say_seconds(policy->gap_s).text);
        rule(table, "lowered days", "", "inferred", "");
        table_textf(table, "%s CPU-hours removed, %s of the capacity",
                    say_count(replay->lowered_s / HOUR_S).text,
                    say_share(lowered_share(replay)).text);
        rule(table, "full stops", "", "inferred", "");
        table_textf(table, "%zu, for %s in all", plan->stops.count,
                    say_seconds(stopped_s(plan)).text);
    }
    for (uint32_t i = 0; i < plan->queues.count; i++)
        describe_queue(plan, i, table);
    replay_note_stretch(replay, table);
    table_note(table, "Not modelled: %s.", not_modelled);
}
