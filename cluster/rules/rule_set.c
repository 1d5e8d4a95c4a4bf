#include "cluster/rules/rule_set.h"

#include "base/time/timestamp.h"

const char *const rule_kind_names[RULE_KINDS] = {"config", "partition", "qos", "association",
                                                 "reservation"};

/* A null subject or key matches any. */
int rule_order(const void *first, const void *second)
{
    const struct rule *a = first, *b = second;
    if (a->kind != b->kind || a->cluster != b->cluster)
        return key_pair(a->kind, a->cluster) < key_pair(b->kind, b->cluster) ? -1 : 1;
    int order = a->subject && b->subject ? strcmp(a->subject, b->subject) : 0;
    return order || !a->key || !b->key ? order : strcmp(a->key, b->key);
}

/* How many rules come before `wanted` or, with `inclusive`, match it too. */
static size_t rules_before(const rule_set *rules, const struct rule *wanted, bool inclusive)
{
    size_t low = 0;
    for (size_t high = rules->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (rule_order(&rules->items[middle], wanted) < (int)inclusive)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct rule_list rules_about(const rule_set *rules, enum rule_kind kind, name_id cluster,
                             const char *subject)
{
    const struct rule wanted = {kind, cluster, .subject = subject};
    size_t first = rules_before(rules, &wanted, false),
           count = rules_before(rules, &wanted, true) - first;
    return (struct rule_list){count ? &rules->items[first] : NULL, count};
}

void rules_put(rule_set *rules, struct rule rule)
{
    size_t at = rules_before(rules, &rule, false), end = rules_before(rules, &rule, true);
    size_t added = rule.value && *rule.value;
    RESERVE(*rules, rules->count + 1);
    memmove(rules->items + at + added, rules->items + end, (rules->count - end) * sizeof(rule));
    rules->count = rules->count - (end - at) + added;
    if (added)
        rules->items[at] = rule;
}

const char *rule_text(struct rule_list rules, const char *key)
{
    EACH (rule, rules)
        if (!strcmp(rule->key, key))
            return rule->value;
    return "";
}

double rule_number(struct rule_list rules, const char *key, double fallback)
{
    double value;
    return span_number(span_of(rule_text(rules, key)), &value) ? value : fallback;
}

double rule_seconds(struct rule_list rules, const char *key, double fallback)
{
    struct span text = span_of(rule_text(rules, key));
    double seconds;
    return span_is(text, "UNLIMITED")                 ? INFINITY
           : duration_parse(text, MINUTE_S, &seconds) ? seconds
                                                      : fallback;
}

double rule_item(struct rule_list rules, const char *key, const char *item)
{
    for (struct span rest = span_of(rule_text(rules, key)); rest.length;) {
        struct span value = span_take(&rest, ',');
        double number;
        if (span_is_nocase(span_take(&value, '='), item))
            return span_number(value, &number) ? number : 1;
    }
    return MISSING;
}

bool rule_has(struct rule_list rules, const char *key, const char *word)
{
    return known(rule_item(rules, key, word));
}

bool tres_take(struct span *list, struct tres *tres)
{
    static const char *const names[RESOURCE_OTHER] = {
        [RESOURCE_CPUS] = "cpu",   [RESOURCE_GPUS] = "gres/gpu", [RESOURCE_MEM] = "mem",
        [RESOURCE_NODES] = "node", [RESOURCE_JOBS] = "",         [RESOURCE_BILLING] = "billing"};
    static const char suffixes[] = "KMGTP";
    if (!list->length)
        return false;
    struct span value = span_take(list, ',');
    *tres = (struct tres){.gpu_type = span_take(&value, '='), .number = MISSING};
    struct span name = span_take(&tres->gpu_type, ':');
    while (tres->resource < RESOURCE_OTHER && !span_is_nocase(name, names[tres->resource]))
        tres->resource++;
    span_take_number(&value, '.', &tres->number);
    const char *suffix = value.length ? strchr(suffixes, *value.at & ~32) : NULL;
    tres->unit_bytes = pow(1024, suffix ? (double)(suffix - suffixes + 1) : 2);
    return true;
}
