#include "ingest/merge/site_rules.h"

#include "base/text/hostlist.h"
#include "base/text/say.h"
#include "base/util/stats.h"

#include <strings.h>

static bool same_text(const char *a, const char *b)
{
    return a == b || !strcmp(a, b);
}

bool rules_share_kind(const struct site_rule *a, const struct site_rule *b)
{
    return same_text(a->cluster, b->cluster) && same_text(a->kind, b->kind);
}

bool rules_share_snapshot(const struct site_rule *a, const struct site_rule *b)
{
    return a->seen == b->seen && rules_share_kind(a, b);
}

struct site_rules rules_snapshot_from(const struct site *site, size_t first)
{
    struct site_rules snapshot = {&site->rules.items[first], 1};
    while (first + snapshot.count < site->rules.count &&
           rules_share_snapshot(snapshot.items, snapshot.items + snapshot.count))
        snapshot.count++;
    return snapshot;
}

const char *rule_settle(struct rule_disputes *disputes, const struct site_rule *rule,
                        const char *other)
{
    if (strcasecmp(rule->value, other) != 0 && !disputes->count++)
        disputes->example = *rule;
    /* Of durations, only those of a day or more have a dash. */
    bool durations = strchr(rule->value, ':') && strchr(other, ':');
    int order = durations ? !!strchr(other, '-') - !!strchr(rule->value, '-') : 0;
    return (order ? order : strverscmp(other, rule->value)) > 0 ? other : rule->value;
}

/* The subject is not named, as it may be a person. */
void rule_disputes_note(const struct rule_disputes *disputes, struct provenance *provenance)
{
    if (disputes->count)
        provenance_note(provenance,
                        "Dumps of one date differ on %s, such as the %s key %s; the greater value "
                        "is used. If they are of different dates, put YYYY-MM-DD in their names.",
                        say_counted((double)disputes->count, "rule").text, disputes->example.kind,
                        disputes->example.key);
}

/* A store's rules, which may be millions, arrive in order. */
static void sort_rules(struct site *site)
{
    for (size_t i = 1; i < site->rules.count; i++) {
        if (site_rule_order(&site->rules.items[i - 1], &site->rules.items[i]) > 0) {
            qsort(site->rules.items, site->rules.count, sizeof(struct site_rule), site_rule_order);
            return;
        }
    }
}

void site_rules_unite(struct site *site, struct provenance *provenance)
{
    struct rule_disputes disputes = {0};
    size_t kept = 0;
    sort_rules(site);
    EACH (rule, site->rules) {
        struct site_rule *last = kept ? &site->rules.items[kept - 1] : NULL;
        if (last && !site_rule_order(last, rule))
            last->value = rule_settle(&disputes, last, rule->value);
        else
            site->rules.items[kept++] = *rule;
    }
    site->rules.count = kept;
    rule_disputes_note(&disputes, provenance);
}

/* Rules of an unknown cluster sort first. */
static void fill_in_clusters(struct site *site)
{
    ARRAY(const char *) clusters = {0};
    sort_rules(site);
    for (size_t i = 0; i < site->rules.count && !*site->rules.items[i].cluster; i++) {
        const struct site_rule *rule = &site->rules.items[i];
        const char *cluster = i && rules_share_kind(rule, rule - 1)
                                  ? clusters.items[i - 1]
                                  : site_only_cluster(site, rule->kind);
        PUSH(clusters, cluster);
    }
    for (size_t i = 0; i < clusters.count; i++)
        site->rules.items[i].cluster = clusters.items[i];
    free(clusters.items);
}

static int by_key_then_latest(const void *a, const void *b)
{
    struct site_rule x = *(const struct site_rule *)a, y = *(const struct site_rule *)b;
    double later = y.seen - x.seen;
    x.seen = y.seen = 0;
    int order = site_rule_order(&x, &y);
    return order ? order : (later > 0) - (later < 0);
}

/* Reservations add up over dumps, and of each key the latest value holds. */
static void add_up_reservations(struct site *site)
{
    struct site_rule *rules = site->rules.items;
    size_t kept = 0;
    for (size_t from = 0, to; from < site->rules.count; from = to) {
        bool reservations = same_text(rules[from].kind, "reservation");
        for (to = from + 1; to < site->rules.count && rules_share_kind(&rules[from], &rules[to]);)
            to++;
        if (reservations)
            qsort(rules + from, to - from, sizeof(*rules), by_key_then_latest);
        for (size_t i = from; i < to; i++) {
            rules[i].seen = reservations ? 0 : rules[i].seen;
            if (!reservations || !kept || site_rule_order(&rules[kept - 1], &rules[i]))
                rules[kept++] = rules[i];
        }
    }
    site->rules.count = kept;
}

/* sshare has no limits, so it must not replace a snapshot that has them. It stands for the
 * associations only where there is no other dump of them, and otherwise adds the parents that
 * `show assoc` leaves out by default. */
static void add_from_sshare(struct site *site)
{
    ARRAY(struct site_rule) added = {0};
    for (size_t at = 0; at < site->rules.count;) {
        struct site_rules snapshot = rules_snapshot_from(site, at);
        const struct site_rule *first = snapshot.items;
        at += snapshot.count;
        if (same_text(first->kind, "usage") &&
            !site_rules_at(site, first->cluster, "association", 0).count) {
            EACH (rule, snapshot)
                if (!same_text(rule->key, "RawUsage"))
                    PUSH(added, (struct site_rule){rule->cluster, "association", rule->subject,
                                                   rule->key, rule->value, rule->seen});
        } else if (same_text(first->kind, "association")) {
            struct site_rules usage = site_rules_at(site, first->cluster, "usage", first->seen);
            EACH (rule, snapshot) {
                if (!same_text(rule->key, "Name") || !span_ends(span_of(rule->subject), "||") ||
                    site_rule_value(snapshot, rule->subject, "Parent"))
                    continue;
                const char *parent = site_rule_value(usage, rule->subject, "Parent");
                if (parent)
                    PUSH(added, (struct site_rule){rule->cluster, rule->kind, rule->subject,
                                                   "Parent", parent, rule->seen});
            }
        }
    }
    EACH (rule, added)
        PUSH(site->rules, *rule);
    free(added.items);
    sort_rules(site);
}

/* What is left of Nodes=ALL is from a dump that had no nodes of its own. */
static void expand_all_nodes(struct site *site)
{
    EACH (rule, site->rules) {
        if (!same_text(rule->key, "Nodes") || !same_text(rule->value, "ALL"))
            continue;
        struct names hosts = {0};
        struct strbuf list = {0};
        site_add_all_nodes(site, 0, rule->cluster, &hosts);
        hostlist_compress_pool(&list, &hosts);
        rule->value = site_text(site, span_of(strbuf_text(&list)));
        strbuf_release(&list);
        names_release(&hosts);
    }
}

static bool same_content(struct site_rules a, struct site_rules b)
{
    bool same = a.count == b.count && rules_share_kind(a.items, b.items);
    for (size_t i = 0; same && i < a.count; i++)
        same = same_text(a.items[i].subject, b.items[i].subject) &&
               same_text(a.items[i].key, b.items[i].key) &&
               same_text(a.items[i].value, b.items[i].value);
    return same;
}

static void drop_unchanged(struct site *site)
{
    struct site_rules last = {0};
    size_t kept = 0;
    for (size_t at = 0; at < site->rules.count;) {
        struct site_rules snapshot = rules_snapshot_from(site, at);
        at += snapshot.count;
        if (kept && same_content(snapshot, last))
            continue;
        last = (struct site_rules){site->rules.items + kept, snapshot.count};
        memmove(site->rules.items + kept, snapshot.items, snapshot.count * sizeof(*snapshot.items));
        kept += snapshot.count;
    }
    site->rules.count = kept;
}

void site_rules_merge(struct site *site, struct provenance *provenance)
{
    fill_in_clusters(site);
    expand_all_nodes(site);
    site_rules_unite(site, provenance);
    add_up_reservations(site);
    add_from_sshare(site);
    drop_unchanged(site);
}
