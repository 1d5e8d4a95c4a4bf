#include "cluster/change/proposal.h"

#include "base/text/hostlist.h"
#include "cluster/build.h"
#include "cluster/rules/adopt.h"

/* For each kind of rule: how its subject is introduced, and where today's come from. */
static const char *const subject_words[RULE_KINDS] = {"", "partition ", "QOS ", "", "reservation "};
static const char *const dump_words[RULE_KINDS] = {"slurm.conf", "slurm.conf",
                                                   "the output of `sacctmgr show qos`",
                                                   "the output of `sacctmgr show assoc`", NULL};

typedef ARRAY(const char *) name_list;

static void say_nodes(struct strbuf *out, const char *what, name_list *names)
{
    if (names->count) {
        strbuf_addf(out, "%s: ", what);
        hostlist_compress(out, names->items, names->count);
        strbuf_addc(out, '\n');
    }
    free((void *)names->items);
}

static uint64_t hardware_key(const struct site_node *node)
{
    uint64_t key =
        key_mix(key_mix(span_hash(span_of(node->features)), node->cpus), node->mem_bytes);
    for (int k = 0; k < GPU_KINDS_PER_NODE && node->gpu_kinds[k].type; k++)
        key = key_mix(key ^ span_hash(span_of(node->gpu_kinds[k].type)), node->gpu_kinds[k].count);
    return key_mix(key, or_else(node->weight, 1));
}

/* The log's node that is most like a new one, whose idle power it is taken to have. */
static uint32_t nearest_node(const struct cluster *cluster, const struct node *added)
{
    uint32_t best = 0;
    double least = INFINITY;
    for (uint32_t i = 0; i < cluster->record.node_numbers.count; i++) {
        const struct node *node = &cluster->nodes.items[i];
        double distance = fabs(log(node->cpus / added->cpus)) +
                          fabs(or_else(node->gpus, 0) - or_else(added->gpus, 0));
        best = distance < least ? i : best;
        least = lesser(least, distance);
    }
    return best;
}

static void describe_as(struct node *node, const struct site_node *stated)
{
    node_describe(node, stated);
    for (int r = 0; r < RESOURCE_NODES; r++)
        node->basis[r] = BASIS_SITE_FILE;
}

static void change_nodes(const struct site *proposal, struct cluster *cluster, struct strbuf *out)
{
    name_list added = {0}, altered = {0}, removed = {0};
    size_t count = cluster->nodes.count;
    const struct site_node **today = (const struct site_node **)xcalloc(count, sizeof(*today));
    EACH (stated, cluster->data->site.nodes) {
        uint32_t index = cluster_described_node(cluster, stated->cluster, span_of(stated->name));
        if (index != NO_INDEX && stated->exists != 0)
            today[index] = stated;
    }
    EACH (stated, proposal->nodes) {
        if (stated->exists == 0)
            continue;
        uint32_t index = cluster_described_node(cluster, stated->cluster, span_of(stated->name));
        if (index == NO_INDEX) {
            struct node node = {stated->name, cluster->nodes.items[0].cluster,
                                .present = {-INFINITY, INFINITY}, .first_job = MISSING,
                                .last_job = MISSING};
            describe_as(&node, stated);
            node.original = nearest_node(cluster, &node);
            PUSH(cluster->nodes, node);
            PUSH(added, stated->name);
            continue;
        }
        if (!today[index]) { /* a FUTURE node, or one that only the log names */
            describe_as(&cluster->nodes.items[index], stated);
            cluster->nodes.items[index].present = (struct interval){-INFINITY, INFINITY};
            PUSH(added, stated->name);
        } else if (hardware_key(today[index]) != hardware_key(stated)) {
            describe_as(&cluster->nodes.items[index], stated);
            PUSH(altered, stated->name);
        }
        today[index] = NULL;
    }
    EACH (partition, cluster->partitions) {
        size_t kept = 0;
        EACH (node, partition->nodes)
            if (*node >= count || !today[*node])
                partition->nodes.items[kept++] = *node;
        partition->nodes.count = kept;
    }
    for (size_t i = 0; i < count; i++)
        if (today[i])
            PUSH(removed, today[i]->name);
    say_nodes(out, "New nodes", &added);
    say_nodes(out, "Nodes with other hardware, features or weight", &altered);
    say_nodes(out, "Nodes that are gone", &removed);
    free((void *)today);
}

static void say_subject(struct strbuf *out, const struct rule *rule)
{
    struct span rest = span_of(rule->subject), first = span_take(&rest, '|'),
                user = span_take(&rest, '|');
    if (rule->kind == RULE_ASSOCIATION && user.length)
        strbuf_addf(out, "user %.*s in ", SPAN_BRIEF(user));
    if (rule->kind != RULE_CONFIG)
        strbuf_addf(out, "%s%.*s",
                    rule->kind == RULE_ASSOCIATION ? "account " : subject_words[rule->kind],
                    SPAN_BRIEF(first));
    if (rest.length)
        strbuf_addf(out, " on %.*s", SPAN_BRIEF(rest));
}

/* Either value may be empty. */
static void say_difference(const struct rule *rule, const char *before, const char *after,
                           struct strbuf *out, struct strbuf *not_modelled)
{
    enum rule_effect effect = rule_effect_of(rule, not_modelled);
    say_subject(out, rule);
    if (!strcmp(rule->key, "Name"))
        strbuf_addf(out, " is %s\n", *after ? "new" : "gone");
    else
        strbuf_addf(out, "%s%s: %s, was %s%s\n", rule->kind == RULE_CONFIG ? "" : ", ", rule->key,
                    *after ? after : "unset", *before ? before : "unset",
                    effect == RULE_NO_EFFECT      ? " (no effect on scheduling)"
                    : effect == RULE_NOT_MODELLED ? " (not modelled)"
                                                  : "");
}

/* Returns the cluster's rules, with each difference between the two sets made. */
static rule_set change_rules(const struct cluster *cluster, const rule_set *today,
                             const rule_set *proposed, struct strbuf *out,
                             struct strbuf *not_modelled)
{
    rule_set rules = cluster->rules;
    DUPLICATE(rules);
    for (size_t i = 0, k = 0; i < today->count || k < proposed->count;) {
        int order = i == today->count      ? 1
                    : k == proposed->count ? -1
                                           : rule_order(&today->items[i], &proposed->items[k]);
        struct rule rule = order >= 0 ? proposed->items[k] : today->items[i];
        const char *before = order <= 0 ? today->items[i++].value : "",
                   *after = order >= 0 ? proposed->items[k++].value : "";
        if (!strcmp(before, after))
            continue;
        rule.changed = true;
        say_difference(&rule, before, after, out, not_modelled);
        rule.value = after;
        rules_put(&rules, rule);
    }
    return rules;
}

int proposal_apply(const struct site *proposal, struct cluster *cluster, struct strbuf *differences,
                   struct strbuf *cautions, struct error *error)
{
    const struct site *site = &cluster->data->site;
    EACH (rule, proposal->rules)
        for (enum rule_kind kind = 0; kind < RULE_RESERVATION; kind++)
            if (!strcmp(rule->kind, rule_kind_names[kind]) &&
                !site_rules_at(site, rule->cluster, rule->kind, INFINITY).count &&
                !site_rules_at(site, "", rule->kind, INFINITY).count)
                return misuse(
                    error,
                    "there is nothing to compare it with; name %s as it is today among the sources",
                    dump_words[kind]);
    if (proposal->nodes.count && !cluster->on_nodes)
        return fail(
            error,
            "it needs the calibrated replay and real nodes: name today's slurm.conf as a source");
    if (proposal->nodes.count)
        change_nodes(proposal, cluster, differences);
    /* The two sets are made alike, so that a kind with no proposed file does not differ. */
    struct cluster stated = *cluster;
    struct strbuf not_modelled = {0};
    stated.rules = rules_from_site(cluster, site, INFINITY);
    rule_set proposed = rules_from_site(&stated, proposal, INFINITY);
    cluster_adopt_rules(
        cluster, change_rules(cluster, &stated.rules, &proposed, differences, &not_modelled));
    if (not_modelled.length)
        strbuf_addf(cautions,
                    "The proposal changes %s, which the replay does not model, so its figures "
                    "leave that out.\n",
                    not_modelled.data);
    if (!differences->length)
        strbuf_adds(cautions, "The proposal does not differ from today's configuration.\n");
    strbuf_release(&not_modelled);
    free(proposed.items);
    free(stated.rules.items);
    return 0;
}
