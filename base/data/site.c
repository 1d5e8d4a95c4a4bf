#include "base/data/site.h"

#include "base/util/stats.h"

#include <strings.h>

const char *site_text(struct site *site, struct span text)
{
    return names_text(&site->texts, names_add(&site->texts, text));
}

struct site_node site_node_blank(void)
{
    return (struct site_node){"", "", "", NAN, NAN, NAN, NAN, NAN, NAN, {{0}}, NAN, NAN, 1, 0};
}

const struct site_partition site_partition_blank = {"",  "",  "",    NAN,   NAN, NAN,
                                                    NAN, NAN, false, false, 0};

void site_add_all_nodes(const struct site *site, size_t first, const char *cluster,
                        struct names *hosts)
{
    for (size_t i = first; i < site->nodes.count; i++) {
        const struct site_node *node = &site->nodes.items[i];
        if (!*node->cluster || !*cluster || !strcmp(node->cluster, cluster))
            names_add(hosts, span_of(node->name));
    }
}

/* Equal texts are as a rule one pointer. */
static int compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a, b);
}

int site_rule_order(const void *a, const void *b)
{
    const struct site_rule *x = a, *y = b;
    int order = compare_texts(x->cluster, y->cluster);
    order = order ? order : compare_texts(x->kind, y->kind);
    order = order ? order : (x->seen > y->seen) - (x->seen < y->seen);
    order = order ? order : compare_texts(x->subject, y->subject);
    return order ? order : compare_texts(x->key, y->key);
}

/* How many of the rules sort before `probe`. */
static size_t count_before(struct site_rules rules, struct site_rule probe)
{
    size_t low = 0;
    for (size_t high = rules.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (site_rule_order(&rules.items[middle], &probe) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The rules of one cluster and kind that are dated within [from, to]. */
static struct site_rules dated_within(const struct site *site, const char *cluster,
                                      const char *kind, double from, double to)
{
    struct site_rules all = {site->rules.items, site->rules.count};
    size_t first = count_before(all, (struct site_rule){cluster, kind, "", "", "", from});
    size_t end =
        count_before(all, (struct site_rule){cluster, kind, "", "", "", nextafter(to, INFINITY)});
    return end > first ? (struct site_rules){all.items + first, end - first}
                       : (struct site_rules){0};
}

static struct site_rules own_snapshot(const struct site *site, const char *cluster,
                                      const char *kind, double time)
{
    struct site_rules all = dated_within(site, cluster, kind, 0, INFINITY);
    if (!all.count)
        return all;
    struct site_rules past = dated_within(site, cluster, kind, 0, greater(time, 0));
    double seen = (past.count ? &past.items[past.count - 1] : all.items)->seen;
    return dated_within(site, cluster, kind, seen, seen);
}

/* The cluster that follows this one among the rules, or null. */
static const char *next_cluster(const struct site *site, const char *cluster)
{
    struct site_rules all = {site->rules.items, site->rules.count};
    size_t at = count_before(all, (struct site_rule){cluster, "\xff", "", "", "", 0});
    return at < all.count ? all.items[at].cluster : NULL;
}

const char *site_only_cluster(const struct site *site, const char *kind)
{
    const char *only = "";
    size_t count = 0;
    for (const char *cluster = ""; (cluster = next_cluster(site, cluster));) {
        if (dated_within(site, cluster, kind, 0, INFINITY).count) {
            only = cluster;
            count++;
        }
    }
    if (count > 1)
        return strcmp(kind, "config") != 0 ? site_only_cluster(site, "config") : "";
    return only;
}

struct site_rules site_rules_at(const struct site *site, const char *cluster, const char *kind,
                                double time)
{
    struct site_rules own =
        own_snapshot(site, *cluster ? cluster : site_only_cluster(site, kind), kind, time);
    struct site_rules any = own_snapshot(site, "", kind, time);
    if (!own.count || !any.count)
        return own.count ? own : any;
    double own_seen = own.items->seen, any_seen = any.items->seen;
    bool replaced =
        own_seen <= time ? any_seen > own_seen && any_seen <= time : any_seen < own_seen;
    return replaced ? any : own;
}

struct site_rules site_rules_of(struct site_rules snapshot, const char *subject)
{
    if (!snapshot.count)
        return snapshot;
    struct site_rule probe = *snapshot.items;
    probe.subject = subject;
    probe.key = "";
    size_t first = count_before(snapshot, probe), end = first;
    while (end < snapshot.count && !compare_texts(snapshot.items[end].subject, subject))
        end++;
    return (struct site_rules){snapshot.items + first, end - first};
}

const char *site_rule_value(struct site_rules snapshot, const char *subject, const char *key)
{
    struct site_rules rules = site_rules_of(snapshot, subject);
    EACH (rule, rules)
        if (!strcasecmp(rule->key, key))
            return rule->value;
    return NULL;
}

double *site_rule_dates(const struct site *site, size_t *count)
{
    ARRAY(double) dates = {0};
    RESERVE(dates, 1);
    for (size_t i = 1; i < site->rules.count; i++) {
        const struct site_rule *rule = &site->rules.items[i], *before = rule - 1;
        if (rule->seen > before->seen && !strcmp(rule->cluster, before->cluster) &&
            !strcmp(rule->kind, before->kind) && strcmp(rule->kind, "usage") != 0)
            PUSH(dates, rule->seen);
    }
    sort_values(dates.items, dates.count);
    *count = 0;
    for (size_t i = 0; i < dates.count; i++)
        if (!*count || dates.items[i] > dates.items[*count - 1])
            dates.items[(*count)++] = dates.items[i];
    return dates.items;
}

const char *site_option(const struct site *site, const char *key)
{
    const char *value = site_rule_value(own_snapshot(site, "", "header", INFINITY), "", key);
    for (const char *cluster = ""; cluster; cluster = next_cluster(site, cluster)) {
        const char *own = site_rule_value(own_snapshot(site, cluster, "config", INFINITY), "", key);
        value = own ? own : value;
    }
    return value;
}

size_t site_size(const struct site *site)
{
    return site->nodes.count + site->partitions.count + site->outages.count + site->rules.count +
           site->gpu_samples.count + site->gpu_summaries.count + site->power_samples.count +
           site->letters.count;
}

void site_release(struct site *site)
{
    free(site->nodes.items);
    free(site->partitions.items);
    free(site->outages.items);
    free(site->rules.items);
    free(site->gpu_samples.items);
    free(site->gpu_summaries.items);
    free(site->power_samples.items);
    free(site->letters.items);
    names_release(&site->texts);
    *site = (struct site){0};
}
