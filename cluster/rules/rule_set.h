/* The site's rules at one moment, as keys and values in Slurm's own words (see site_rule). A date
 * in the past, a scenario and a proposed configuration each give another such set. */
#ifndef CLUSTER_RULES_RULE_SET_H
#define CLUSTER_RULES_RULE_SET_H

#include "cluster/resources.h"

enum rule_kind {
    RULE_CONFIG,
    RULE_PARTITION,
    RULE_QOS,
    RULE_ASSOCIATION,
    RULE_RESERVATION,
    RULE_KINDS
};

extern const char *const rule_kind_names[RULE_KINDS];

/* Its texts must outlive the set. */
struct rule {
    enum rule_kind kind;
    name_id cluster; /* 0 for the kinds that all clusters share: config and QOS */
    const char *subject, *key, *value;
    bool changed; /* by the site file or a scenario, and so not what the log's jobs ran under */
};

/* Sorted by kind, cluster, subject and key. Zero it to start, and free `items` to finish. */
typedef ARRAY(struct rule) rule_set;

/* Some neighbours in a set. */
struct rule_list {
    const struct rule *items;
    size_t count;
};

int rule_order(const void *first, const void *second);
/* Those of one subject or, if it is null, of all. */
struct rule_list rules_about(const rule_set *rules, enum rule_kind kind, name_id cluster,
                             const char *subject);
/* Adds or replaces a rule. A null or empty value removes it. */
void rules_put(rule_set *rules, struct rule rule);

/* These read a key among one subject's rules. Its text is "" if it is not set. */
const char *rule_text(struct rule_list rules, const char *key);
double rule_number(struct rule_list rules, const char *key, double fallback);
/* INFINITY for UNLIMITED. */
double rule_seconds(struct rule_list rules, const char *key, double fallback);
/* Whether its value is a comma list with this word, in any case. */
bool rule_has(struct rule_list rules, const char *key, const char *word);
/* In a list such as bf_window=60,bf_continue: the number of an item, 1 if it has none, or missing.
 */
double rule_item(struct rule_list rules, const char *key, const char *item);

/* One item of a list of TRES, such as gres/gpu:a100=2. */
struct tres {
    enum resource
        resource; /* RESOURCE_BILLING for that; RESOURCE_OTHER for one that is not modelled */
    struct span gpu_type; /* or empty */
    double number;
    double unit_bytes; /* of memory, by its suffix; MB if it has none */
};

/* Takes the next item off a list. False at its end. */
bool tres_take(struct span *list, struct tres *tres);

#endif
