/* The changes that are written in Slurm's own keys, such as qos.normal.MaxTRESPerUser=cpu=128. Each
 * edits the cluster's rules as scontrol or sacctmgr would. */
#include "cluster/change/kinds.h"
#include "cluster/rules/accounts.h"
#include "cluster/rules/adopt.h"
#include "ingest/slurm/rule_values.h"

int change_parse_rule(struct change *change, unsigned form, struct span key, struct arena *arena,
                      struct error *error)
{
    enum rule_kind kind = form == CHANGE_OF_CONFIG      ? RULE_CONFIG
                          : form == CHANGE_OF_PARTITION ? RULE_PARTITION
                          : form == CHANGE_OF_QOS       ? RULE_QOS
                                                        : RULE_ASSOCIATION;
    struct rule_key found = rule_key_find(rule_kind_names[kind], key);
    const char *value = change->value;
    bool is_parameter = kind == RULE_CONFIG && found.form == FORM_UNKNOWN && span_find(key, '_');
    if (is_parameter) {
        found = rule_key_find(rule_kind_names[kind], span_of("SchedulerParameters"));
        value = span_is_nocase(span_of(value), "yes")
                    ? arena_text(arena, key.at, key.length)
                    : arena_format(arena, "%.*s=%s", SPAN_BRIEF(key), value);
    }
    if (found.form == FORM_UNKNOWN || found.form == FORM_IGNORED)
        return 1;
    struct strbuf text = {0};
    bool read = rule_value_parse(found, span_of(value), &text);
    change->rule = (struct rule){kind,
                                 0,
                                 "",
                                 arena_text(arena, found.name.at, found.name.length),
                                 arena_text(arena, strbuf_text(&text), text.length),
                                 true};
    /* As in sacctmgr, a list of TRES keeps its other items, unless it is cleared. */
    change->relative = is_parameter || (found.form == FORM_TRES && text.length);
    strbuf_release(&text);
    return read ? 0
                : misuse(error, "'%s' is not a value that Slurm takes for %s", change->value,
                         change->key);
}

static void put(struct cluster *cluster, rule_set *rules, struct rule rule, bool unites)
{
    if (unites) {
        struct strbuf list = {0};
        rule_lists_unite(&list, span_of(rule.value),
                         span_of(rule_text(
                             rules_about(rules, rule.kind, rule.cluster, rule.subject), rule.key)));
        rule.value = arena_text(&cluster->texts, strbuf_text(&list), list.length);
        strbuf_release(&list);
    }
    rules_put(rules, rule);
}

static int put_in_qos(struct cluster *cluster, rule_set *rules, struct rule rule,
                      const struct change *change, struct error *error)
{
    const struct dataset *data = cluster->data;
    name_id qos = names_find(&data->names, span_of(rule.subject));
    bool exists = rules_about(rules, RULE_QOS, 0, rule.subject).count;
    for (size_t i = 0; i < data->count && qos && !exists; i++)
        exists = data->jobs[i].qos == qos;
    EACH (partition, cluster->partitions)
        exists |=
            !strcmp(rule_text(partition_rules(cluster, rules, partition), "QOS"), rule.subject);
    if (!exists)
        return misuse(error, "no job ran with the QOS '%s'", rule.subject);
    put(cluster, rules, rule, change->relative);
    return 0;
}

/* Whether the subject ACCOUNT|USER|PARTITION is the account or the user that is named. */
static bool is_named(const char *subject, const char *name, bool of_user, const char *in_account)
{
    struct span rest = span_of(subject), account = span_take(&rest, '|'),
                user = span_take(&rest, '|');
    return of_user ? span_is(user, name) && (!in_account || span_is(account, in_account))
                   : span_is(account, name) && !user.length;
}

/* The associations below a changed one take its new Max limit, if they had inherited the old. */
static void pass_down(struct cluster *cluster, rule_set *rules, struct rule rule, const char *old)
{
    struct account_tree tree;
    account_tree_init(&tree, cluster, &cluster->rules);
    bool *inherits = xcalloc(tree.nodes.count, sizeof(*inherits));
    uint64_t changed = account_key(rule.cluster, rule.subject);
    rule.value = "";
    for (size_t i = 0; i < tree.nodes.count; i++) {
        const struct account_node *node = &tree.nodes.items[i];
        inherits[i] = node->key == changed || (node->parent != NO_INDEX && inherits[node->parent] &&
                                               !strcmp(rule_text(node->rules, rule.key), old));
        rule.subject = node->rules.count ? node->rules.items->subject : NULL;
        if (inherits[i] && node->key != changed && rule.subject)
            rules_put(rules, rule);
    }
    free(inherits);
    account_tree_release(&tree);
}

/* Under --anonymous, a change may name someone by their pseudonym too. */
static const char *spelling_of(const struct dataset *data, enum field field, const char *name,
                               struct words *room)
{
    return span_starts(span_of(name), field == FIELD_USER ? "user-" : "account-") &&
                   data->anonymous && strlen(strchr(name, '-')) == 13
               ? name
               : dataset_alias(data, field, name, room);
}

static int put_in_associations(struct cluster *cluster, rule_set *rules, struct rule rule,
                               const struct change *change, struct error *error)
{
    const struct dataset *data = cluster->data;
    bool of_user = change->kind->flags & CHANGE_OF_USER, found = false;
    struct words room[2];
    const char *slash = of_user ? strchr(change->subject, '/') : NULL;
    const char *name = spelling_of(data, of_user ? FIELD_USER : FIELD_ACCOUNT,
                                   slash ? slash + 1 : change->subject, &room[0]);
    const char *account = slash ? spelling_of(data, FIELD_ACCOUNT,
                                              arena_text(&cluster->texts, change->subject,
                                                         (size_t)(slash - change->subject)),
                                              &room[1])
                                : NULL;
    EACH (stated, cluster->rules) {
        if (stated->kind != RULE_ASSOCIATION || strcmp(stated->key, "Name") != 0 ||
            !is_named(stated->subject, name, of_user, account))
            continue;
        rule.cluster = stated->cluster;
        rule.subject = stated->subject;
        const char *old =
            rule_text(rules_about(rules, rule.kind, rule.cluster, rule.subject), rule.key);
        if (*old && span_starts(span_of(rule.key), "Max"))
            pass_down(cluster, rules, rule, old);
        put(cluster, rules, rule, change->relative);
        found = true;
    }
    /* An association that no dump states is known from its jobs. */
    name_id id = found ? 0 : names_find(&data->names, span_of(name));
    struct numbering seen = {0};
    for (size_t i = 0; i < data->count && id; i++) {
        const struct job *job = &data->jobs[i];
        uint32_t unseen = seen.count;
        rule.cluster = cluster_job_partition(cluster, i)->cluster;
        if ((of_user ? job->user : job->account) != id ||
            (account && strcmp(account, dataset_name(data, job->account)) != 0) ||
            numbering_add(&seen, key_pair(rule.cluster, job->account)) != unseen)
            continue;
        rule.subject = arena_format(&cluster->texts, "%s|%s|", dataset_name(data, job->account),
                                    of_user ? name : "");
        put(cluster, rules, rule, change->relative);
        found = true;
    }
    numbering_release(&seen);
    return found ? 0
                 : misuse(error, "there is no %s '%s'", of_user ? "user" : "account",
                          change->subject);
}

int change_rule(struct cluster *cluster, const struct change *change, struct error *error)
{
    struct rule rule = change->rule;
    rule_set rules = cluster->rules;
    int status = 0;
    DUPLICATE(rules);
    if (change->kind->value != VALUE_RULE)
        rule = (struct rule){RULE_QOS, 0, "", "Priority", change->value, true};
    if (rule.kind == RULE_CONFIG) {
        put(cluster, &rules, rule, change->relative);
    } else if (rule.kind == RULE_PARTITION) {
        rule.subject = change->subject;
        EACH_CHANGED (partition, cluster, change) {
            rule.cluster = partition->cluster;
            put(cluster, &rules, rule, false);
        }
    } else if (rule.kind == RULE_QOS) {
        rule.subject = change->subject;
        status = put_in_qos(cluster, &rules, rule, change, error);
    } else {
        status = put_in_associations(cluster, &rules, rule, change, error);
    }
    cluster_adopt_rules(cluster, rules);
    if (span_starts(span_of(rule.key), "Priority") && rule.kind == RULE_CONFIG)
        cluster->order_basis = BASIS_SITE_FILE;
    return status;
}
