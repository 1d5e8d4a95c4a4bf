#include "report/whatif/describe.h"

#include "cluster/rules/adopt.h"
#include "cluster/rules/limits.h"
#include "model/replay/sim/preemption.h"

static bool has_unexplained_preemption(const struct replay *replay)
{
    const struct dataset *data = replay->cluster.data;
    struct preemption preemption;
    bool any = false;
    preemption_init(&preemption, &replay->cluster);
    for (size_t i = 0; i < data->count && !any; i++)
        any = data->jobs[i].state == STATE_PREEMPTED && job_has_run_times(&data->jobs[i]) &&
              !preemption_explains(&preemption, i);
    preemption_release(&preemption);
    return any;
}

/* The one note that names all that bears on waits and is left out. */
static void note_not_modelled(const struct replay *replay, struct table *table)
{
    const struct cluster *cluster = &replay->cluster;
    bool has_qos = rules_about(&cluster->rules, RULE_QOS, 0, NULL).count;
    struct strbuf list = {0};
    cluster_list_not_modelled(cluster, &list);
    if (has_unexplained_preemption(replay))
        strbuf_join(
            &list, ", ",
            "preemption by rules that no source gives (each attempt runs as long as it did)");
    table_note(table, "Not modelled: %s%susers who react to a change.", strbuf_text(&list),
               list.length ? ", and " : "");
    strbuf_release(&list);
    if (cluster->order_basis == BASIS_STATED && !(has_qos && cluster->has_accounts))
        table_note(table,
                   "No source gives the %s, so their limits are inferred, and their priorities and "
                   "shares are taken to be equal. "
                   "Name the output of `sacctmgr -P show qos` and `sacctmgr dump` as sources.",
                   has_qos                 ? "accounts"
                   : cluster->has_accounts ? "QOS"
                                           : "QOS and accounts");
}

void replay_note_stretch(const struct replay *replay, struct table *table)
{
    if (replay->partial)
        table_note(
            table, "Only the latest %s are replayed, from %s (replay.summary_jobs).",
            say_counted((double)replay->replayed, "job").text,
            say_date(&replay->cluster.data->context->zone, replay->workload.period.from).text);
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
    if (replay->cluster.empty_share > MOST_EMPTY_SHARE && !fidelity.trusted)
        table_note(
            table,
            "No job was running during %s of the recorded waiting, so the log does not show what "
            "jobs waited for. It may hold only some of the cluster's jobs, or lack Eligible.",
            say_share(replay->cluster.empty_share).text);
}

void replay_note_limits(const struct replay *replay, struct table *table)
{
    const struct cluster *cluster = &replay->cluster;
    replay_note_stretch(replay, table);
    if (replay->cannot_run)
        table_note(table, "%s fit no nodes or limits as they are described, and are left out.",
                   say_counted((double)replay->cannot_run, "job").text);
    if (cluster_size_is_inferred(cluster))
        table_note(table, "Where no source gives a size, capacity is peak use, which may be "
                          "too low. Name slurm.conf as a source.");
    if (cluster->textbook) {
        table_note(table, "This is textbook %s on a pool of %s, with nothing calibrated.",
                   dataset_settings(cluster->data)->replay_policy,
                   say_counted(cluster_cpus(cluster), "CPU").text);
        return;
    }
    note_not_modelled(replay, table);
}

void replay_note_model(const struct replay *replay, struct table *table)
{
    const struct cluster *cluster = &replay->cluster;
    replay_note_limits(replay, table);
    if (cluster->textbook)
        return;
    double caps = 0, lost_s;
    EACH (cap, cluster->caps)
        caps += cap_holds(cluster, &cluster->partitions.items[cap->partition], cap);
    table_note(table,
               "Calibration took %s of the capacity off days when it stood unused though jobs "
               "waited, and inferred %s and %s; `qwatt show replay-model` tells more.",
               say_share(replay_inferred_outages(replay, &lost_s)).text,
               say_counted((double)cluster->downtimes.count, "full stop").text,
               say_counted(caps, "weekly user cap").text);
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

static void describe_caps(const struct cluster *cluster, const struct partition *partition,
                          struct table *table)
{
    static const enum resource resources[] = {RESOURCE_CPUS, RESOURCE_JOBS, RESOURCE_GPUS};
    static const char *const nouns[] = {"CPUs", "jobs", "GPUs"};
    static const char *const keys[] = {"user_cpus", "user_jobs", "user_gpus"};
    double *sizes = xmalloc(cluster->caps.count, sizeof(*sizes));
    for (size_t r = 0; r < COUNT_OF(resources); r++) {
        size_t count = 0, common = 0, soft = 0;
        EACH (cap, cluster->caps) {
            if (cap->partition != partition->original || cap->resource != resources[r] ||
                !cap_holds(cluster, partition, cap))
                continue;
            soft += cap->soft;
            if (!cap->soft) {
                sizes[count++] = cap->most;
                common += cap->user == NO_INDEX;
            }
        }
        const char *name = dataset_name(cluster->data, partition->name);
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

static void describe_partition(const struct cluster *cluster, const struct partition *partition,
                               struct table *table)
{
    const char *name = dataset_name(cluster->data, partition->name);
    if (cluster->on_nodes) {
        size_t inferred = 0;
        EACH (node, partition->nodes)
            inferred += !node_size_is_stated(&cluster->nodes.items[*node]);
        rule(table, "nodes", name, inferred ? "peak use" : "described", "nodes");
        table_textf(table, "%s, %s%s", say_counted((double)partition->nodes.count, "node").text,
                    say_counted(partition_cpus(cluster, partition), "CPU").text,
                    partition->policy.exclusive > 0 ? ", not shared" : "");
    } else if (partition->pools[POOL_PARTITION] != NO_INDEX) {
        rule(table, "part of the pool", name, "peak use", "cpus");
        table_textf(table, "%s", say_counted(partition_cpus(cluster, partition), "CPU").text);
    }
    if (partition->closed_hours) {
        struct strbuf hours = {0};
        for (int hour = 0; hour < 24; hour++)
            if (partition->closed_hours >> hour & 1)
                strbuf_addf(&hours, "%s%d", hours.length ? " " : "", hour);
        rule(table, "closed hours", name,
             partition->hours_basis == BASIS_SITE_FILE ? "site file" : "inferred", "hours");
        table_textf(table, "%s", strbuf_text(&hours));
        strbuf_release(&hours);
    }
    describe_caps(cluster, partition, table);
}

static void describe_stated_rules(const struct cluster *cluster, struct table *table)
{
    const struct policy *policy = &cluster->policy;
    const struct zone *zone = &cluster->data->context->zone;
    double subjects[RULE_KINDS] = {0}, limits = 0;
    EACH (stated, cluster->rules) {
        subjects[stated->kind] += !strcmp(stated->key, "Name");
        limits += rule_is_limit(stated);
    }
    if (policy->fairshare > 0 && cluster->has_accounts) {
        rule(table, "fair share", "", "described", "account.NAME.Fairshare");
        table_textf(table, "%s over %s", policy->fair_tree > 0 ? "Fair Tree" : "the classic factor",
                    say_counted(subjects[RULE_ASSOCIATION], "association").text);
    }
    if (limits > 0) {
        rule(table, "limits", "", "described", "qos.NAME.KEY");
        table_textf(
            table, "%s of QOS and associations%s", say_counted(limits, "limit").text,
            policy->limits_enforced > 0 ? "" : ", which AccountingStorageEnforce does not enforce");
    }
    if (cluster->on_nodes && (policy->preempt_type == PREEMPT_BY_PARTITION ||
                              (policy->preempt_type == PREEMPT_BY_QOS && subjects[RULE_QOS] > 0))) {
        rule(table, "preemption", "", "described", "slurm.PreemptType");
        table_text(table, policy->preempt_type == PREEMPT_BY_QOS ? "by QOS" : "by partition");
    }
    if (subjects[RULE_RESERVATION] > 0 && cluster->on_nodes) {
        rule(table, "reservations", "", "described", "reservation.NAME.nodes");
        table_textf(table, "%s", say_count(subjects[RULE_RESERVATION]).text);
    }
    EACH (date, cluster->record.rule_dates) {
        if (cluster->textbook)
            break;
        rule(table, "change of rules", "", "described", "");
        table_textf(table, "a dump of %s differs from the one before", say_date(zone, *date).text);
    }
}

static void describe_relations(const struct workload *workload, struct table *table)
{
    const struct relations *relations = workload->relations;
    const struct {
        const char *what, *source, *noun;
        size_t count;
    } rows[] = {{"dependencies", "submit lines", "job", relations->stated},
                {"dependencies", "inferred", "job", relations->inferred},
                {"array throttles", "submit lines", "array", relations->throttles.count},
                {"jobs that never ran", "log", "job", workload->unstarted.count}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (!rows[i].count)
            continue;
        rule(table, rows[i].what, "", rows[i].source, "");
        table_textf(table, "%s", say_counted((double)rows[i].count, rows[i].noun).text);
    }
}

void replay_describe(const struct replay *replay, struct table *table)
{
    const struct cluster *cluster = &replay->cluster;
    const struct policy *policy = &cluster->policy;
    const char *fitted = !cluster->textbook ? "stated or fitted" : "textbook";
    TABLE_COLUMNS(table, {"rule", "Rule", UNIT_TEXT}, {"partition", "Partition", UNIT_TEXT},
                  {"source", "Source", UNIT_TEXT}, {"key", "Scenario key", UNIT_TEXT},
                  {"value", "Value", UNIT_TEXT});
    table->key_count = 2;
    rule(table, "order", "", fitted, "priority.*");
    table_textf(table, "%s: age %g, fairshare %g, size %g, partition %g, qos %g, expansion %g",
                replay->order, policy->age, policy->fairshare, policy->size, policy->partition,
                policy->qos, policy->expansion);
    rule(table, "backfill", "", fitted, "backfill");
    if (policy->backfill > 0 && isinf(policy->reservations))
        table_textf(table, "tries %s every %s, and reserves nodes up to %s ahead",
                    say_counted(policy->depth, "job").text, say_seconds(policy->interval_s).text,
                    say_seconds(policy->window_s).text);
    else if (policy->backfill > 0)
        table_textf(table, "keeps %s", say_counted(policy->reservations, "place").text);
    else
        table_text(table, "off");
    if (!cluster->on_nodes) {
        rule(table, "pool", "", "stated or peak use", "cpus");
        table_textf(table, "%s, of which %s can be in use at once",
                    say_counted(cluster_cpus(cluster), "CPU").text, say_share(policy->usable).text);
    }
    if (!cluster->textbook) {
        double lost_s, lost_share = replay_inferred_outages(replay, &lost_s), downtime_s = 0;
        EACH (downtime, cluster->downtimes)
            downtime_s += downtime->to - downtime->from;
        rule(table, "turnaround", "", "inferred", "");
        table_textf(table, "%s from a job's end until the next can start",
                    say_seconds(policy->turnaround_s).text);
        rule(table, "lowered days", "", "inferred", "");
        table_textf(table, "%s CPU-hours removed, %s of the capacity",
                    say_count(lost_s / HOUR_S).text, say_share(lost_share).text);
        rule(table, "full stops", "", "inferred", "");
        table_textf(table, "%zu, for %s in all", cluster->downtimes.count,
                    say_seconds(downtime_s).text);
    }
    describe_stated_rules(cluster, table);
    describe_relations(&replay->workload, table);
    EACH (partition, cluster->partitions)
        describe_partition(cluster, partition, table);
    replay_note_stretch(replay, table);
    note_not_modelled(replay, table);
}
