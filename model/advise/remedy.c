/* Finding remedies, and those that change the scheduler's rules. */
#include "base/text/text.h"
#include "features/queue/wait_causes.h"
#include "model/advise/finder.h"

static const char *const kind_names[REMEDY_KINDS] = {
    "buy",     "share",    "move",       "limits",   "hours", "time-limits",
    "weights", "backfill", "preemption", "requests", "power", "retire"};

int remedy_kinds_parse(const char *list, unsigned *kinds, struct error *error)
{
    *kinds = 0;
    for (struct span rest = span_of(list); rest.length;) {
        struct suggestion suggestion = {.typed = span_trim(span_take(&rest, ','))};
        size_t kind = 0;
        for (; kind < REMEDY_KINDS && !span_is_nocase(suggestion.typed, kind_names[kind]); kind++)
            suggestion_consider(&suggestion, kind_names[kind]);
        if (kind == REMEDY_KINDS)
            return suggestion_refuse(&suggestion, "kind of change", error);
        *kinds |= 1u << kind;
    }
    return *kinds ? 0 : misuse(error, "no kind of change is named");
}

struct remedy *remedy_add(struct finder *finder, enum remedy_kind kind, uint64_t subject)
{
    struct remedies *remedies = finder->remedies;
    if (!(remedies->kinds >> kind & 1) || remedies->all.count == MOST_REMEDIES)
        return NULL;
    /* Weights, preemption and truer requests are tried whatever jobs waited for, but are aimed at
     * the room that stands idle for wide jobs. */
    double all_s = 0, kept_s = 0;
    for (size_t i = 0; i < finder->bottlenecks->all.count; i++) {
        enum bottleneck_kind cause = finder->bottlenecks->all.items[i].kind;
        all_s += finder->bottleneck_s[i];
        kept_s += cause == BOTTLENECK_WIDE_JOB || cause == BOTTLENECK_TIME_LIMIT
                      ? finder->bottleneck_s[i]
                      : 0;
    }
    bool is_general =
        kind == REMEDY_WEIGHTS || kind == REMEDY_PREEMPTION || kind == REMEDY_REQUESTS;
    PUSH(remedies->all, (struct remedy){kind, .fits_cause = !is_general || kept_s > all_s / 4,
                                        .subject = subject, .life_years = MISSING});
    return &remedies->all.items[remedies->all.count - 1];
}

void remedy_add_step(struct remedy *remedy, const char *changes, const char *words)
{
    PUSH(remedy->steps, (struct remedy_step){changes, words, 0, 0});
}

/* A remedy with one step. */
static void add_simple(struct finder *finder, enum remedy_kind kind, uint64_t subject,
                       const char *changes, const char *words, const char *assumes)
{
    struct remedy *remedy = remedy_add(finder, kind, subject);
    if (remedy) {
        remedy_add_step(remedy, changes, words);
        remedy->assumes = assumes;
    }
}

void add_partition_prefix(const struct cluster *cluster, uint32_t partition, struct strbuf *out)
{
    if (*partition_name(cluster, partition))
        strbuf_addf(out, "partition.%s.", partition_name(cluster, partition));
}

static bool limit_is_known(const struct bottleneck *bottleneck)
{
    const struct binding *limit = &bottleneck->limit;
    return bottleneck->kind == BOTTLENECK_LIMIT && known(limit->most) && !limit->soft &&
           (limit->rule.key || limit->resource == RESOURCE_CPUS ||
            limit->resource == RESOURCE_GPUS || limit->resource == RESOURCE_JOBS);
}

/* Appends the change that sets a known limit to `most`. */
static void add_limit_change(const struct cluster *cluster, const struct bottleneck *bottleneck,
                             double most, struct strbuf *out)
{
    const struct binding *limit = &bottleneck->limit;
    if (limit->rule.key) {
        struct span rest = span_of(limit->rule.subject), owner = span_take(&rest, '|'),
                    user = span_take(&rest, '|');
        strbuf_addf(out, "%s.%.*s%s%.*s.%s=",
                    limit->rule.kind == RULE_QOS ? "qos"
                    : user.length                ? "user"
                                                 : "account",
                    (int)owner.length, owner.at, user.length ? "/" : "", (int)user.length, user.at,
                    limit->rule.key);
        binding_amount(cluster->data, limit, most, out);
        return;
    }
    if (limit->of_partition)
        add_partition_prefix(cluster, bottleneck->partition, out);
    strbuf_addf(out, "%s_%s=", limit->of_account ? "account" : "user",
                limit->resource == RESOURCE_CPUS   ? "cpus"
                : limit->resource == RESOURCE_GPUS ? "gpus"
                                                   : "jobs");
    if (isinf(most))
        strbuf_adds(out, "none");
    else
        strbuf_addf(out, "%.0f", most);
}

/* Of a cap that was inferred, the highest that today's rules have. */
static double limit_today(const struct cluster *cluster, const struct bottleneck *bottleneck)
{
    double most = MISSING;
    EACH (cap, cluster->caps)
        if (!bottleneck->limit.rule.key && !cap->soft && cap->partition == bottleneck->partition &&
            cap->resource == bottleneck->limit.resource)
            most = greater(most, cap->most);
    return or_else(most, bottleneck->highest);
}

static void raise_limit(struct finder *finder, const struct bottleneck *bottleneck,
                        uint64_t subject)
{
    static const double factors[] = {1.5, 2, INFINITY};
    const struct binding *limit = &bottleneck->limit;
    const char *partition = partition_name(finder->cluster, bottleneck->partition);
    const char *name = !limit->rule.key && limit->of_partition && *partition
                           ? REMEDY_TEXT(finder, "%s in %s", bottleneck->subject, partition)
                       : limit->rule.key
                           ? REMEDY_TEXT(finder, "the limit of %s", bottleneck->subject)
                           : bottleneck->subject;
    struct remedy *remedy = remedy_add(finder, REMEDY_LIMITS, subject);
    double last = 0;
    if (remedy && bottleneck->reason && !limit->rule.key)
        remedy->reason = dataset_name(finder->cluster->data, bottleneck->reason);
    for (size_t i = 0; remedy && i < COUNT_OF(factors); i++) {
        struct strbuf change = {0}, amount = {0};
        double most = ceil(greater(limit_today(finder->cluster, bottleneck), 1) * factors[i]);
        if (most == last)
            continue;
        add_limit_change(finder->cluster, bottleneck, last = most, &change);
        if (limit->rule.key)
            binding_amount(finder->cluster->data, limit, most, &amount);
        else
            strbuf_addf(&amount, "%.0f", most);
        remedy_add_step(remedy, strbuf_move(&change, &finder->remedies->texts).at,
                        isinf(most) ? REMEDY_TEXT(finder, "lift %s", name)
                                    : REMEDY_TEXT(finder, "raise %s to %s", name, amount.data));
        remedy->assumes =
            "Users would submit no more than they did if they could run more at once.";
        strbuf_release(&amount);
    }
}

/* A limit whose amount changed within the log is several bottlenecks, of which the last is today's.
 */
static void find_limits_and_hours(struct finder *finder)
{
    struct numbering seen = {0};
    for (size_t i = finder->bottlenecks->all.count; i--;) {
        const struct bottleneck *bottleneck = &finder->bottlenecks->all.items[i];
        if (!(finder->bottleneck_s[i] >
              NOTABLE_SHARE * finder->partition_s[bottleneck->partition]) ||
            bottleneck->partition >= finder->cluster->partitions.count)
            continue;
        struct strbuf change = {0};
        if (limit_is_known(bottleneck)) {
            uint32_t unseen = seen.count;
            add_limit_change(finder->cluster, bottleneck, 0, &change);
            if (numbering_add(&seen, span_hash(strbuf_span(&change))) == unseen)
                raise_limit(finder, bottleneck, span_hash(strbuf_span(&change)));
        } else if (bottleneck->kind == BOTTLENECK_LIMIT && bottleneck->reason &&
                   finder->cluster->limits_basis != BASIS_STATED) {
            strbuf_join(&finder->remedies->untested, ", ",
                        dataset_name(finder->cluster->data, bottleneck->reason));
        }
        strbuf_release(&change);
    }
    numbering_release(&seen);
    EACH (partition, finder->partitions) {
        const char *name = partition_name(finder->cluster, *partition);
        if (finder->cluster->partitions.items[*partition].closed_hours)
            add_simple(
                finder, REMEDY_HOURS, 0,
                *name ? REMEDY_TEXT(finder, "partition.%s.hours=0-24", name) : "hours=0-24",
                REMEDY_TEXT(finder, "let jobs start at any hour%s%s", *name ? " in " : "", name),
                "Its nodes are not needed for something else while it is closed.");
    }
}

/* Time limits that would cut some of a partition's jobs, but under a fifth of them. */
static void find_time_limits(struct finder *finder, uint32_t partition)
{
    static const int hours[] = {72, 48, 24, 12};
    const struct workload *workload = &finder->remedies->experiment->workload;
    const char *name = partition_name(finder->cluster, partition);
    struct remedy *remedy = NULL;
    for (size_t i = 0; i < COUNT_OF(hours) && !(remedy && remedy->steps.count == 2); i++) {
        double jobs = 0, cut = 0, all_s = 0, beyond_s = 0;
        EACH (job, workload->jobs) {
            const struct job_request *request = sim_job_request(workload, job);
            if (request->partition != partition)
                continue;
            jobs++;
            cut += job->run_s > hours[i] * HOUR_S;
            all_s += request->amount.cpus * job->run_s;
            beyond_s += request->amount.cpus * greater(job->run_s - hours[i] * HOUR_S, 0);
        }
        if (cut > jobs / 5 || !(beyond_s > all_s / 5))
            continue;
        remedy = remedy ? remedy : remedy_add(finder, REMEDY_TIME_LIMITS, 0);
        if (!remedy)
            return;
        remedy_add_step(
            remedy,
            REMEDY_TEXT(finder, "%s%s%smax_time=%dh;restart_time=10m", *name ? "partition." : "",
                        name, *name ? "." : "", hours[i]),
            REMEDY_TEXT(finder, "limit jobs%s%s to %d hours", *name ? " in " : "", name, hours[i]));
        remedy->assumes =
            "Longer jobs can restart from a checkpoint, and lose 10 minutes each time.";
    }
}

/* Beside the log's own priorities, a weight would mean nothing. */
static void find_weights(struct finder *finder)
{
    const struct policy *policy = &finder->cluster->policy;
    const char *assumes =
        finder->cluster->order_basis == BASIS_UNKNOWN
            ? "Today's order of the queue is as the replay fitted it; name slurm.conf to be sure."
            : NULL;
    double weight = greater(greater(policy->age, policy->fairshare), greater(policy->size, 1000));
    if (policy->recorded > 0)
        return;
    if (!(policy->favor_small > 0 && policy->size >= weight))
        add_simple(finder, REMEDY_WEIGHTS, 2,
                   REMEDY_TEXT(finder, "priority.favor_small=yes;priority.size=%.0f", weight),
                   "give small jobs a higher priority", assumes);
    if (policy->fairshare < weight && dataset_has(finder->cluster->data, HAS(USER)))
        add_simple(finder, REMEDY_WEIGHTS, 2,
                   REMEDY_TEXT(finder, "priority.fairshare=%.0f", weight),
                   "give fair share more weight", assumes);
    if (policy->age < weight)
        add_simple(finder, REMEDY_WEIGHTS, 2, REMEDY_TEXT(finder, "priority.age=%.0f", weight),
                   "give age more weight", assumes);
}

static void find_backfill(struct finder *finder)
{
    const struct policy *policy = &finder->cluster->policy;
    if (!(policy->backfill > 0)) {
        add_simple(finder, REMEDY_BACKFILL, 0, "backfill=on", "turn backfill on", NULL);
    } else if (finder->cluster->backfill_basis != BASIS_UNKNOWN) {
        const char *assumes = "slurmctld can keep up with it.";
        if (isfinite(policy->depth))
            add_simple(finder, REMEDY_BACKFILL, 0,
                       REMEDY_TEXT(finder, "backfill.depth=%.0f%s", 4 * policy->depth,
                                   isfinite(policy->user_depth) ? ";backfill.user_depth=none" : ""),
                       "let backfill try more jobs", assumes);
        if (policy->interval_s > MINUTE_S)
            add_simple(finder, REMEDY_BACKFILL, 0, "slurm.bf_interval=30",
                       "run backfill every 30 seconds", assumes);
    }
}

static void find_preemption(struct finder *finder)
{
    const struct cluster *cluster = finder->cluster;
    bool has_tiers = false;
    if (!cluster->on_nodes || !cluster->rules.count)
        return;
    EACH (high, cluster->partitions)
        EACH (low, cluster->partitions)
            has_tiers |=
                high->policy.tier > low->policy.tier && partitions_overlap(cluster, high, low);
    if (cluster->policy.preempt_type == PREEMPT_NONE && has_tiers)
        add_simple(finder, REMEDY_PREEMPTION, 0,
                   "slurm.PreemptType=preempt/partition_prio;slurm.PreemptMode=REQUEUE",
                   "let partitions of a higher tier preempt those below",
                   "A preempted job is requeued, and starts again from the beginning.");
    else if (cluster->policy.preempt_type != PREEMPT_NONE)
        add_simple(finder, REMEDY_PREEMPTION, 0,
                   "slurm.PreemptType=preempt/none;slurm.PreemptMode=OFF", "turn preemption off",
                   NULL);
}

static void find_requests(struct finder *finder)
{
    const struct dataset *data = finder->cluster->data;
    const char *assumes =
        "Every user can foresee what their jobs will use, and changes their scripts.";
    if (dataset_has(data, HAS(TIMELIMIT)))
        add_simple(finder, REMEDY_REQUESTS, 0, "time_request=1.5",
                   "have users ask for at most 1.5 times the time that their jobs take", assumes);
    if (dataset_has(data, HAS(MEM_USED)) && finder->cluster->on_nodes)
        add_simple(finder, REMEDY_REQUESTS, 0, "mem_request=1.2",
                   "have users ask for at most 1.2 times the memory that their jobs use", assumes);
}

static void find_power_saving(struct finder *finder)
{
    static const int minutes[] = {240, 60, 15};
    const int shortest = minutes[COUNT_OF(minutes) - 1];
    struct remedy *remedy = finder->cluster->policy.power_down_s > shortest * MINUTE_S
                                ? remedy_add(finder, REMEDY_POWER, 0)
                                : NULL;
    for (size_t i = 0; remedy && i < COUNT_OF(minutes); i++) {
        if (minutes[i] * MINUTE_S < finder->cluster->policy.power_down_s)
            remedy_add_step(remedy, REMEDY_TEXT(finder, "power_down=%dm", minutes[i]),
                            REMEDY_TEXT(finder, "power down nodes that have been idle for %s",
                                        say_seconds(minutes[i] * MINUTE_S).text));
        remedy->assumes = REMEDY_TEXT(
            finder, "A node takes %s to boot, and draws %g W while it is off.",
            say_seconds(finder->cluster->policy.boot_s).text, finder->cluster->policy.off_w);
    }
}

static void choose_partitions(struct finder *finder, const struct selection *selection)
{
    size_t count = finder->cluster->partitions.count;
    double *jobs = xcalloc(finder->bottlenecks->cluster->partitions.count, sizeof(*jobs)),
           *keys = xmalloc(count, sizeof(*keys));
    EACH_JOB (job, selection)
        jobs[finder->cluster->record.partition_of_job[job_index(selection->data, job)]]++;
    for (size_t i = 0; i < finder->bottlenecks->all.count; i++)
        finder->partition_s[finder->bottlenecks->all.items[i].partition] += finder->bottleneck_s[i];
    for (size_t i = 0; i < count; i++)
        keys[i] = -finder->partition_s[i];
    uint32_t *order = order_by(keys, count);
    for (size_t i = 0; i < count; i++)
        if (jobs[order[i]] > 0 && (finder->remedies->everywhere ||
                                   finder->partition_s[order[i]] >= MINUTE_S * jobs[order[i]]))
            PUSH(finder->partitions, order[i]);
    free(order);
    free(keys);
    free(jobs);
}

void remedies_find(struct remedies *remedies, const struct selection *selection)
{
    enum { MOST_TIME_LIMITS = 3 };
    const struct bottlenecks *bottlenecks =
        wait_causes_bottlenecks(wait_causes_of(selection->data));
    struct finder finder = {remedies,
                            &remedies->experiment->today,
                            bottlenecks,
                            waiting_by_bottleneck(selection),
                            xcalloc(bottlenecks->cluster->partitions.count, sizeof(double)),
                            {0}};
    choose_partitions(&finder, selection);
    if (remedies->saves_energy && finder.cluster->on_nodes) {
        find_power_saving(&finder);
        find_retirements(&finder);
    }
    if (remedies->cuts_waits && finder.partitions.count) {
        find_purchases(&finder);
        find_limits_and_hours(&finder);
        find_weights(&finder);
        find_backfill(&finder);
        find_preemption(&finder);
        find_requests(&finder);
        for (size_t i = 0; i < finder.partitions.count && i < MOST_TIME_LIMITS; i++)
            find_time_limits(&finder, finder.partitions.items[i]);
        if (finder.cluster->on_nodes)
            find_sharing(&finder);
    }
    free(finder.bottleneck_s);
    free(finder.partition_s);
    free(finder.partitions.items);
}

void remedies_release(struct remedies *remedies)
{
    EACH (remedy, remedies->all)
        free(remedy->steps.items);
    free(remedies->all.items);
    strbuf_release(&remedies->unpriced);
    strbuf_release(&remedies->untested);
    arena_release(&remedies->texts);
}

void remedy_for(const struct cluster *cluster, const struct bottleneck *bottleneck,
                struct strbuf *out)
{
    if (bottleneck->partition >= cluster->partitions.count)
        return;
    if (bottleneck->kind == BOTTLENECK_NODES)
        add_purchase(cluster, bottleneck, out);
    else if (limit_is_known(bottleneck))
        add_limit_change(cluster, bottleneck, 2 * limit_today(cluster, bottleneck), out);
}

/* The nodes, or the size of the pool, that the bottleneck's jobs can use. */
static double supply_for(const struct cluster *cluster, const struct bottleneck *bottleneck)
{
    const struct partition *partition = &cluster->partitions.items[bottleneck->partition];
    uint32_t pool = partition->pools[bottleneck->pool];
    double nodes = 0;
    if (!cluster->on_nodes)
        return pool == NO_INDEX ? INFINITY : cluster->pools.items[pool].size;
    EACH (node, partition->nodes)
        nodes += node_can_serve(cluster, &cluster->nodes.items[*node],
                                &request_set_of(cluster)->requests.items[bottleneck->request]);
    return nodes;
}

static bool changes_limit(const struct cluster *cluster, const struct scenario *scenario,
                          const struct bottleneck *bottleneck)
{
    const struct rule *rule = &bottleneck->limit.rule;
    EACH (change, scenario->changes) {
        const char *subject = change->subject ? change->subject : "";
        const char *name = strchr(subject, '/') ? strchr(subject, '/') + 1 : subject;
        if (change->kind->value == VALUE_RULE
                ? !rule->key || cluster->data->anonymous || change->rule.kind == RULE_CONFIG ||
                      change->rule.kind == RULE_PARTITION ||
                      list_has(rule->subject, '|', span_of(name))
                : change->kind->value == VALUE_LIMIT &&
                      bottleneck->partition < cluster->partitions.count &&
                      change_covers(cluster, change,
                                    &cluster->partitions.items[bottleneck->partition]))
            return true;
    }
    return false;
}

bool scenario_relieves(const struct experiment *experiment, const struct scenario *scenario,
                       const struct bottleneck *bottleneck)
{
    if (bottleneck->kind == BOTTLENECK_LIMIT)
        return !limit_is_known(bottleneck) ||
               changes_limit(&experiment->today, scenario, bottleneck);
    if (bottleneck->kind != BOTTLENECK_NODES ||
        bottleneck->partition >= experiment->today.partitions.count)
        return true;
    struct cluster changed;
    struct error unused;
    bool relieves = experiment_changed_cluster(experiment, scenario, &changed, &unused) ||
                    supply_for(&changed, bottleneck) > supply_for(&experiment->today, bottleneck);
    cluster_release(&changed);
    return relieves;
}
