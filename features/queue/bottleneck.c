#include "features/queue/bottleneck.h"

#include "base/text/say.h"

static const char *const resource_names[] = {
    [RESOURCE_CPUS] = "CPUs",         [RESOURCE_GPUS] = "GPUs",
    [RESOURCE_MEM] = "memory",        [RESOURCE_NODES] = "nodes",
    [RESOURCE_JOBS] = "running jobs", [RESOURCE_BILLING] = "billing units"};

/* Sets `index`, and returns the bottleneck if it is new, for the caller to describe; else null. */
static struct bottleneck *add(struct bottlenecks *set, enum bottleneck_kind kind,
                              uint32_t partition, uint64_t key, uint32_t *index)
{
    *index = numbering_add(&set->numbers, key_mix(key_mix(key, kind), partition));
    if (*index < set->all.count)
        return NULL;
    PUSH(set->all, (struct bottleneck){kind, partition, .subject = "", .detail = ""});
    return &set->all.items[*index];
}

/* What the nodes that serve a request have, and the partition's others lack. */
static const char *why_only_they(struct bottlenecks *set, const struct bottleneck *bottleneck)
{
    const struct cluster *cluster = set->cluster;
    const struct job_request *request =
        &request_set_of(cluster)->requests.items[bottleneck->request];
    const struct job_request features = {.constraints = request->constraints};
    const char *type = request_gpu_type(cluster, request);
    union resources too_few = {{MISSING, MISSING, MISSING}};
    double gpus = INFINITY, most_gpus = 0;
    bool lack_features = false, lack_type = false;
    EACH (index, cluster->partitions.items[bottleneck->partition].nodes) {
        const struct node *node = &cluster->nodes.items[*index];
        union resources offer = node_offer(cluster, node, type);
        double each = request->spread ? request->amount.cpus : request->amount.nodes;
        if (node_can_serve(cluster, node, request)) {
            gpus = lesser(gpus, offer.gpus);
            most_gpus = greater(most_gpus, offer.gpus);
        } else if (!node_suits(cluster, node, &features)) {
            lack_features = true;
        } else if (offer.gpus < request->amount.gpus / each) {
            too_few.gpus = offer.gpus;
            lack_type |=
                request->gpu_type && node_gpus(node, ANY_WHOLE_GPU) >= request->amount.gpus / each;
        } else if (offer.mem_bytes < request->amount.mem_bytes / each) {
            too_few.mem_bytes = greater(too_few.mem_bytes, offer.mem_bytes);
        } else {
            too_few.cpus = greater(too_few.cpus, offer.cpus);
        }
    }
    struct strbuf has = {0};
    if (lack_features)
        strbuf_addf(&has, " and the features %s",
                    dataset_name(cluster->data, request->constraints));
    if (known(too_few.gpus))
        strbuf_addf(&has, " and %s%s%s%s", gpus < most_gpus ? "at least " : "",
                    say_counted(gpus, "GPU").text, lack_type ? " of type " : "",
                    lack_type ? type : "");
    if (known(too_few.mem_bytes))
        strbuf_addf(&has, " and over %s of memory", say_bytes(too_few.mem_bytes).text);
    if (known(too_few.cpus))
        strbuf_addf(&has, " and over %s", say_counted(too_few.cpus, "CPU").text);
    const char *text = arena_format(&set->texts, "Only %s%s.",
                                    bottleneck->nodes.count > 1 ? "they have" : "it has",
                                    strbuf_text(&has) + (has.length ? strlen(" and") : 0));
    strbuf_release(&has);
    return text;
}

static void describe_nodes(struct bottlenecks *set, struct bottleneck *bottleneck)
{
    const struct cluster *cluster = set->cluster;
    struct strbuf list = {0};
    cluster_list_nodes(cluster, INDEX_LIST(bottleneck->nodes), &list);
    bottleneck->scarce =
        bottleneck->nodes.count < cluster->partitions.items[bottleneck->partition].nodes.count;
    bottleneck->subject = list.length ? strbuf_move(&list, &set->texts).at : "nodes that it lacks";
    bottleneck->detail = !bottleneck->nodes.count ? "None of its nodes could hold these jobs."
                         : bottleneck->scarce     ? why_only_they(set, bottleneck)
                                                  : "These are all its nodes.";
}

static uint32_t of_pool(struct bottlenecks *set, uint32_t request, uint32_t partition,
                        enum pool_kind kind)
{
    uint32_t index, pool = set->cluster->partitions.items[partition].pools[kind];
    struct bottleneck *added = add(set, BOTTLENECK_NODES, partition, kind, &index);
    if (added) {
        added->request = request;
        added->pool = kind;
        added->subject = kind == POOL_GPUS        ? "the cluster's GPUs"
                         : kind == POOL_PARTITION ? "the partition's CPUs"
                                                  : "the cluster's CPUs";
        added->detail = arena_format(&set->texts, "%s %s; the log does not name its nodes.",
                                     set->cluster->pools.items[pool].basis == BASIS_INFERRED
                                         ? "Its jobs held at most"
                                         : "It has",
                                     say_count(set->cluster->pools.items[pool].size).text);
    }
    return index;
}

uint32_t bottleneck_of_nodes(struct bottlenecks *set, uint32_t request, enum pool_kind pool)
{
    const struct cluster *cluster = set->cluster;
    const struct request_set *requests = request_set_of(cluster);
    const struct job_request *asked = &requests->requests.items[request];
    if (!cluster->on_nodes)
        return of_pool(set, request, asked->partition, pool);
    if (!set->of_request)
        set->of_request = xcalloc(requests->requests.count, sizeof(*set->of_request));
    if (set->of_request[request])
        return set->of_request[request] - 1;
    index_array nodes = {0};
    uint64_t key = 0;
    EACH (node, cluster->partitions.items[asked->partition].nodes) {
        if (node_can_serve(cluster, &cluster->nodes.items[*node], asked)) {
            PUSH(nodes, *node);
            key = key_mix(key, *node + 1.0);
        }
    }
    uint32_t index;
    struct bottleneck *added = add(set, BOTTLENECK_NODES, asked->partition, key, &index);
    if (added) {
        added->nodes = nodes;
        added->request = request;
        describe_nodes(set, added);
    } else {
        free(nodes.items);
    }
    set->of_request[request] = index + 1;
    return index;
}

void binding_amount(const struct dataset *data, const struct binding *limit, double most,
                    struct strbuf *out)
{
    static const char *const tres[] = {
        [RESOURCE_CPUS] = "cpu",   [RESOURCE_GPUS] = "gres/gpu", [RESOURCE_MEM] = "mem",
        [RESOURCE_NODES] = "node", [RESOURCE_JOBS] = NULL,       [RESOURCE_BILLING] = "billing"};
    bool in_mb = limit->resource == RESOURCE_MEM && isfinite(most);
    if (tres[limit->resource])
        strbuf_addf(out, "%s%s%s=", tres[limit->resource], limit->gpu_type ? ":" : "",
                    dataset_name(data, limit->gpu_type));
    most = in_mb ? round(most / (BYTES_PER_GB / 1024)) : most;
    bool in_gb = in_mb && fmod(most, 1024) == 0;
    strbuf_addf(out, "%.0f%s",
                isinf(most) ? -1
                : in_gb     ? most / 1024
                            : most,
                in_gb   ? "G"
                : in_mb ? "M"
                        : "");
}

static const char *limit_subject(struct bottlenecks *set, const struct binding *limit,
                                 name_id reason)
{
    const struct dataset *data = set->cluster->data;
    struct strbuf text = {0};
    if (limit->rule.key) {
        struct span rest = span_of(limit->rule.subject), owner = span_take(&rest, '|'),
                    user = span_take(&rest, '|');
        owner = user.length ? user : owner;
        strbuf_addf(&text, "%s %.*s: %s=",
                    limit->rule.kind == RULE_QOS ? "QOS"
                    : user.length                ? "user"
                                                 : "account",
                    (int)owner.length, owner.at, limit->rule.key);
        binding_amount(data, limit, limit->most, &text);
    } else if (known(limit->most) &&
               (!reason || patterns_match("*PerUser*", dataset_name(data, reason)))) {
        strbuf_addf(&text, "the cap on %s %s", limit->of_account ? "an account's" : "a user's",
                    resource_names[limit->resource]);
    } else {
        strbuf_addf(&text, "the limit %s", dataset_name(data, reason));
    }
    return strbuf_move(&text, &set->texts).at;
}

uint32_t bottleneck_of_limit(struct bottlenecks *set, uint32_t partition, struct binding limit,
                             bool inferred, name_id reason)
{
    uint64_t key = key_mix(key_mix(limit.resource, limit.gpu_type), limit.of_account);
    if (limit.rule.key)
        key = key_mix(key ^ span_hash(span_of(limit.rule.key)), limit.most) ^
              span_hash(span_of(limit.rule.subject));
    key = known(limit.most)
              ? key_mix(key_mix(key, limit.rule.key ? 0 : reason), 2 * inferred + limit.soft)
              : key_mix(1, reason);
    uint32_t index;
    struct bottleneck *added = add(set, BOTTLENECK_LIMIT, partition, key, &index);
    if (added) {
        added->subject = limit.soft ? "a user's share" : limit_subject(set, &limit, reason);
        added->lowest = added->highest = limit.most;
        added->inferred = inferred;
    }
    struct bottleneck *bottleneck = &set->all.items[index];
    bottleneck->limit = limit;
    bottleneck->reason = reason ? reason : bottleneck->reason;
    bottleneck->lowest = lesser(bottleneck->lowest, limit.most);
    bottleneck->highest = greater(bottleneck->highest, limit.most);
    return index;
}

uint32_t bottleneck_of_wide_job(struct bottlenecks *set, uint32_t partition, double cpus,
                                bool later)
{
    uint32_t index;
    add(set, BOTTLENECK_WIDE_JOB, partition, later, &index);
    struct bottleneck *bottleneck = &set->all.items[index];
    bottleneck->inferred = later;
    const size_t widest = COUNT_OF(bottleneck->widths) - 1;
    bottleneck->widths[(size_t)lesser(log2(greater(cpus, 1)), (double)widest)]++;
    return index;
}

uint32_t bottleneck_named(struct bottlenecks *set, struct bottleneck bottleneck)
{
    uint32_t index;
    struct span subject = {bottleneck.subject, strcspn(bottleneck.subject, "|")};
    struct bottleneck *added =
        add(set, bottleneck.kind, bottleneck.partition, span_hash(subject), &index);
    if (added) {
        *added = bottleneck;
        added->subject = arena_text(&set->texts, subject.at, subject.length);
    }
    return index;
}

static const char *limit_detail(struct bottlenecks *set, const struct bottleneck *bottleneck)
{
    const struct binding *limit = &bottleneck->limit;
    if (limit->rule.key)
        return "";
    if (!known(limit->most))
        return set->cluster->limits_basis == BASIS_STATED
                   ? "That was Slurm's reason, but no limit that is modelled bound them then."
                   : "Its amount is unknown: no source gives the QOS and the associations.";
    if (limit->soft)
        return "Their users had as much running as at any time that week: a limit or fair share.";
    struct strbuf text = {0};
    strbuf_addf(&text, "%s %s %s",
                span_starts(span_of(bottleneck->subject), "the cap") ? "It" : "For one user, it",
                bottleneck->reason || bottleneck->inferred ? "seems to have been" : "was",
                say_count(limit->most).text);
    if (bottleneck->lowest < bottleneck->highest)
        strbuf_addf(&text, " when last seen, and %s to %s over the log",
                    say_count(bottleneck->lowest).text, say_count(bottleneck->highest).text);
    if (bottleneck->reason)
        strbuf_addf(&text, "; Slurm's reason was %s",
                    dataset_name(set->cluster->data, bottleneck->reason));
    strbuf_addc(&text, '.');
    return strbuf_move(&text, &set->texts).at;
}

static void describe_wide_jobs(struct bottlenecks *set, struct bottleneck *bottleneck)
{
    double all = 0, wider = 0;
    size_t median = COUNT_OF(bottleneck->widths);
    for (size_t i = 0; i < median; i++)
        all += bottleneck->widths[i];
    while (median && wider <= all / 2)
        wider += bottleneck->widths[--median];
    bottleneck->subject = arena_format(&set->texts, "%s jobs, most of %s or more",
                                       bottleneck->inferred ? "later" : "earlier",
                                       say_counted(ldexp(1, (int)median), "CPU").text);
    bottleneck->detail = bottleneck->inferred
                             ? "What was free seems to have been kept for one of higher priority."
                             : "What was free was kept for one that did not fit yet.";
}

void bottlenecks_finish(struct bottlenecks *set)
{
    EACH (bottleneck, set->all) {
        if (bottleneck->kind == BOTTLENECK_LIMIT)
            bottleneck->detail = limit_detail(set, bottleneck);
        if (bottleneck->kind == BOTTLENECK_WIDE_JOB)
            describe_wide_jobs(set, bottleneck);
    }
}

void bottlenecks_release(struct bottlenecks *set)
{
    EACH (bottleneck, set->all)
        free(bottleneck->nodes.items);
    free(set->all.items);
    free(set->of_request);
    numbering_release(&set->numbers);
    arena_release(&set->texts);
}
