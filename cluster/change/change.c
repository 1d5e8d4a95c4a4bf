/* The table of keys, and reading them. */
#include "base/text/text.h"
#include "base/time/timestamp.h"
#include "cluster/change/kinds.h"

#include <stdio.h>

enum {
    ALONE = CHANGE_ALONE,
    PARTITION = CHANGE_OF_PARTITION,
    ANY = ALONE | PARTITION,
    NODES = CHANGE_NEEDS_NODES,
    WHAT_IF = CHANGE_WHAT_IF
};

/* clang-format off */
static const struct change_kind kinds[] = {
    {"nodes", ANY | WHAT_IF, VALUE_AMOUNT, "+8", change_size, RESOURCE_NODES, "nodes: +8, -2, +20%, 12, or +8:NODE for copies of that one; then :speed=1.5, :cpus=, :gpus=, :memory=, :watts="},
    {"cpus", ANY | WHAT_IF, VALUE_AMOUNT, "+20%", change_size, RESOURCE_CPUS, "the same, counted in CPUs"},
    {"gpus", ANY | WHAT_IF, VALUE_AMOUNT, "+8", change_size, RESOURCE_GPUS, "the same, counted in GPUs"},
    {"remove", ANY | NODES, VALUE_TEXT, "c[01-02]", change_members, NODES_REMOVED, "take these nodes out"},
    {"take", PARTITION | NODES, VALUE_TEXT, "c[01-02]", change_members, NODES_TAKEN, "move these nodes here"},
    {"share", PARTITION | NODES, VALUE_TEXT, "c[01-02]", change_members, NODES_SHARED, "use these nodes too"},
    {"merge", PARTITION, VALUE_TEXT, "long,debug", change_merge, 0, "pool the nodes with these partitions'"},
    {"split", PARTITION | NODES | WHAT_IF, VALUE_TEXT, "c[01-02]:2h", change_split, 0, "set these nodes aside for the jobs with at most this limit"},
    {"exclusive", ANY | NODES, VALUE_CHOICE, "no|yes", change_partitions, IN_PARTITION(exclusive), "jobs get whole nodes"},
    {"hours", ANY, VALUE_TEXT, "8-18", change_hours, 0, "the hours in which jobs start"},
    {"nodes", CHANGE_OF_RESERVATION | NODES, VALUE_TEXT, "'c01 2025-03-01 2025-03-02'", change_reservation, 0, "drain nodes for a time, for all but its own jobs"},
    {"max_time", ANY | WHAT_IF, VALUE_DURATION, "24h", change_partitions, IN_PARTITION(max_time_s), "the longest time limit"},
    {"over_limit", ALONE, VALUE_CHOICE, "chain|refuse", change_policy, IN_POLICY(refuse), "what becomes of a job that runs longer"},
    {"restart_time", ALONE, VALUE_DURATION, "10m", change_policy, IN_POLICY(restart_s), "work lost at each restart of such a job (default 0)"},
    {"user_cpus", ANY, VALUE_LIMIT, "128", change_limit, LIMIT_ON(USER, CPUS), "a user's most CPUs, or none; it replaces the inferred caps"},
    {"user_jobs", ANY, VALUE_LIMIT, "50", change_limit, LIMIT_ON(USER, JOBS), "a user's most running jobs"},
    {"user_gpus", ANY, VALUE_LIMIT, "4", change_limit, LIMIT_ON(USER, GPUS), "a user's most GPUs"},
    {"account_cpus", ANY, VALUE_LIMIT, "512", change_limit, LIMIT_ON(ACCOUNT, CPUS), "an account's most CPUs"},
    {"account_jobs", ANY, VALUE_LIMIT, "200", change_limit, LIMIT_ON(ACCOUNT, JOBS), "an account's most running jobs"},
    {"account_gpus", ANY, VALUE_LIMIT, "8", change_limit, LIMIT_ON(ACCOUNT, GPUS), "an account's most GPUs"},
    {"priority.order", ALONE, VALUE_CHOICE, "fifo|recorded", change_order, 0, "drop all weights but age's, or use the log's Priority too"},
    {"priority.age", ALONE, VALUE_NUMBER, "1000", change_policy, IN_POLICY(age), "PriorityWeightAge"},
    {"priority.fairshare", ALONE, VALUE_NUMBER, "10000", change_policy, IN_POLICY(fairshare), "PriorityWeightFairshare"},
    {"priority.size", ALONE, VALUE_NUMBER, "1000", change_policy, IN_POLICY(size), "PriorityWeightJobSize"},
    {"priority.partition", ALONE, VALUE_NUMBER, "1000", change_policy, IN_POLICY(partition), "PriorityWeightPartition"},
    {"priority.qos", ALONE, VALUE_NUMBER, "1000", change_policy, IN_POLICY(qos), "PriorityWeightQOS"},
    {"priority.expansion", ALONE, VALUE_NUMBER, "1000", change_policy, IN_POLICY(expansion), "the weight of wait over time limit"},
    {"priority.max_age", ALONE, VALUE_DURATION, "7d", change_policy, IN_POLICY(max_age_s), "PriorityMaxAge"},
    {"priority.half_life", ALONE, VALUE_DURATION, "7d", change_policy, IN_POLICY(half_life_s), "PriorityDecayHalfLife"},
    {"priority.favor_small", ALONE, VALUE_CHOICE, "no|yes", change_policy, IN_POLICY(favor_small), "PriorityFavorSmall"},
    {"tier", PARTITION, VALUE_NUMBER, "2", change_partitions, IN_PARTITION(tier), "PriorityTier"},
    {"factor", PARTITION, VALUE_NUMBER, "4", change_partitions, IN_PARTITION(factor), "PriorityJobFactor"},
    {"factor", CHANGE_OF_QOS, VALUE_NUMBER, "10", change_rule, 0, "the QOS's Priority (default 0)"},
    {"backfill", ALONE, VALUE_CHOICE, "off|on", change_policy, IN_POLICY(backfill), "let later jobs fill gaps"},
    {"backfill.depth", ALONE, VALUE_LIMIT, "100", change_policy, IN_POLICY(depth), "how many kinds of waiting job it tries"},
    {"backfill.user_depth", ALONE, VALUE_LIMIT, "20", change_policy, IN_POLICY(user_depth), "and how many of one user's"},
    {"backfill.reservations", ALONE, VALUE_NUMBER, "1", change_policy, IN_POLICY(reservations), "for how many of them it reserves resources"},
    {"time_request", ANY | WHAT_IF, VALUE_NUMBER, "1.5", NULL, 0, "time limits are at most this many times the run time"},
    {"mem_request", ANY | NODES | WHAT_IF, VALUE_NUMBER, "1.2", NULL, 0, "memory requests are at most this many times the peak"},
    {"demand", ANY | WHAT_IF, VALUE_AMOUNT, "+20%", NULL, 0, "more or fewer submissions like the log's"},
    {"power_down", ALONE | NODES, VALUE_DURATION, "15m", change_policy, IN_POLICY(power_down_s), "switch off a node that has idled this long"},
    {"boot_time", ALONE | NODES, VALUE_DURATION, "5m", change_policy, IN_POLICY(boot_s), "how long it then takes to come back (default 5m)"},
    {"off_watts", ALONE | NODES, VALUE_NUMBER, "10", change_policy, IN_POLICY(off_w), "what it draws while off (default 0)"},
    {"KEY", CHANGE_OF_CONFIG, VALUE_RULE, "VALUE", change_rule, 0, "any setting of slurm.conf, or an item of SchedulerParameters"},
    {"KEY", PARTITION, VALUE_RULE, "VALUE", change_rule, 0, "any of its keys in slurm.conf, such as OverSubscribe"},
    {"KEY", CHANGE_OF_QOS, VALUE_RULE, "VALUE", change_rule, 0, "any of sacctmgr's, such as MaxTRESPerUser or Preempt"},
    {"KEY", CHANGE_OF_ACCOUNT, VALUE_RULE, "VALUE", change_rule, 0, "likewise, such as Fairshare or GrpTRES"},
    {"KEY", CHANGE_OF_USER, VALUE_RULE, "VALUE", change_rule, 0, "likewise, for each of the user's associations; or for one, with ACCOUNT/USER as the name"},
};
/* clang-format on */

static const struct {
    unsigned flag;
    const char *prefix;
} subjects[] = {{CHANGE_OF_PARTITION, "partition."},
                {CHANGE_OF_QOS, "qos."},
                {CHANGE_OF_RESERVATION, "reservation."},
                {CHANGE_OF_ACCOUNT, "account."},
                {CHANGE_OF_USER, "user."}};

void change_describe_keys(struct strbuf *out)
{
    for (const struct change_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        struct strbuf key = {0};
        for (size_t i = 0; i < COUNT_OF(subjects); i++)
            if (kind->flags & subjects[i].flag)
                strbuf_addf(&key, kind->flags & ALONE ? "[%sNAME.]" : "%sNAME.",
                            subjects[i].prefix);
        strbuf_adds(&key, kind->flags & CHANGE_OF_CONFIG ? "slurm." : "");
        strbuf_addf(&key, "%s=%s", kind->key, kind->example);
        strbuf_addf(out, "%-34s  %s\n", key.data, kind->help);
        strbuf_release(&key);
    }
}

static int find_kind(struct change *change, struct arena *arena, struct error *error)
{
    struct span key = span_of(change->key);
    const char *dot = strrchr(change->key, '.');
    const char *prefix = "";
    unsigned form = ALONE;
    for (size_t i = 0; i < COUNT_OF(subjects) && form == ALONE; i++) {
        const char *name = change->key + strlen(subjects[i].prefix);
        if (span_starts_nocase(key, subjects[i].prefix) && dot > name) {
            form = subjects[i].flag;
            prefix = subjects[i].prefix;
            change->subject = arena_text(arena, name, (size_t)(dot - name));
            key = span_of(dot + 1);
        }
    }
    if (span_starts_nocase(key, "slurm.")) {
        form = CHANGE_OF_CONFIG;
        key = span_skip(key, strlen("slurm."));
    }
    struct suggestion suggestion = {.typed = key};
    for (change->kind = kinds; change->kind < kinds + COUNT_OF(kinds); change->kind++) {
        if (change->kind->flags & form && change->kind->value == VALUE_RULE) {
            int status = change_parse_rule(change, form, key, arena, error);
            if (status <= 0)
                return status;
            continue;
        }
        if (change->kind->flags & form && span_is_nocase(key, change->kind->key)) {
            change->key = change->subject ? arena_format(arena, "%s%s.%s", prefix, change->subject,
                                                         change->kind->key)
                                          : change->kind->key;
            return 0;
        }
        if (change->kind->flags & form)
            suggestion_consider(&suggestion, change->kind->key);
    }
    suggestion_refuse(&suggestion, "scenario key", error);
    size_t length = strlen(error->message);
    snprintf(error->message + length, sizeof(error->message) - length,
             " (`qwatt whatif --keys` lists them)");
    return -1;
}

bool change_parse_duration(struct span text, double *seconds)
{
    return (duration_parse_unit(text, seconds) || duration_parse(text, MINUTE_S, seconds)) &&
           *seconds >= 0 && *seconds < LAST_INSTANT;
}

int node_difference_parse(struct node_differences *differences, struct span key, struct span value,
                          struct error *error)
{
    /* A value is multiplied by the factor of the first unit that it ends in. */
    static const struct {
        const char *key, *example, *units[4];
        size_t member;
        double least, most, factors[4];
    } keys[] = {
        {"cpus", "64", {""}, offsetof(struct node_differences, cpus), 1, 65535, {1}},
        {"gpus", "4", {""}, offsetof(struct node_differences, gpus), 1, 256, {1}},
        {"memory",
         "512G",
         {"G", "GB", "T", "TB"},
         offsetof(struct node_differences, mem_bytes),
         BYTES_PER_GB,
         1e15,
         {BYTES_PER_GB, BYTES_PER_GB, 1024 * BYTES_PER_GB, 1024 * BYTES_PER_GB}},
        {"speed", "1.5", {"", "x"}, offsetof(struct node_differences, speed), 0.1, 100, {1, 1}},
        {"watts",
         "900",
         {"", "W", "kW"},
         offsetof(struct node_differences, idle_w),
         10,
         1e5,
         {1, 1, 1000}}};
    struct suggestion suggestion = {.typed = key};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        suggestion_consider(&suggestion, keys[i].key);
        if (!span_is_nocase(key, keys[i].key))
            continue;
        struct span unit = value;
        double number, *member = (double *)((char *)differences + keys[i].member);
        bool read = span_take_number(&unit, '.', &number);
        for (size_t u = 0; read && u < COUNT_OF(keys[i].units) && keys[i].units[u]; u++) {
            *member = number * keys[i].factors[u];
            if (span_is_nocase(span_trim(unit), keys[i].units[u]) && *member >= keys[i].least &&
                *member <= keys[i].most && (keys[i].units[1] || number == floor(number)))
                return 0;
        }
        return misuse(error, "%s takes a value such as %s, not '%.*s'", keys[i].key,
                      keys[i].example, SPAN_BRIEF(value));
    }
    return suggestion_refuse(&suggestion, "property of a node", error);
}

static bool read_value(struct change *change)
{
    struct span value = span_of(change->value);
    bool none = span_is_nocase(value, "none") || span_is_nocase(value, "unlimited");
    change->number = none ? INFINITY : 0;
    change->rest = "";
    switch (change->kind->value) {
    case VALUE_NUMBER:
        return span_number(value, &change->number) && change->number >= 0 && change->number < 1e12;
    case VALUE_LIMIT:
        return none || (span_number(value, &change->number) && change->number >= 1);
    case VALUE_DURATION:
        return none || change_parse_duration(value, &change->number);
    case VALUE_CHOICE:
        for (struct span rest = span_of(change->kind->example); rest.length; change->number++)
            if (span_equals_nocase(span_take(&rest, '|'), value))
                return true;
        return false;
    case VALUE_AMOUNT:
        change->relative = span_eat(&value, '+') || span_starts(value, "-");
        if (!span_take_number(&value, '.', &change->number) || fabs(change->number) > 1e9)
            return false;
        change->percent = span_eat(&value, '%');
        change->rest = span_eat(&value, ':') ? value.at : "";
        return (!value.length || *change->rest) && (change->relative || !change->percent) &&
               (change->percent || change->number == floor(change->number));
    case VALUE_RULE:
        return true;
    case VALUE_TEXT:
        break;
    }
    return value.length;
}

int change_parse(struct change *change, struct span key, struct span value, struct arena *arena,
                 struct error *error)
{
    *change = (struct change){.rest = "",
                              .key = arena_text(arena, key.at, key.length),
                              .value = arena_text(arena, value.at, value.length)};
    if (find_kind(change, arena, error))
        return -1;
    if (!read_value(change))
        return misuse(error, "%s takes %s%s, not '%s'", change->key,
                      change->kind->value == VALUE_CHOICE ? "" : "a value such as ",
                      change->kind->example, change->value);
    struct span rest = span_of(change->rest), model = span_take(&rest, ':');
    change->rest = arena_text(arena, model.at, model.length);
    while (rest.length) {
        struct span item = span_take(&rest, ':'), name = span_take(&item, '=');
        if (!model.length)
            return misuse(error, "%s=%s names no node to copy", change->key, change->value);
        if (node_difference_parse(&change->differences, name, item, error))
            return -1;
    }
    return 0;
}

int change_describes_site(const struct change *change, struct error *error)
{
    return change->kind->flags & WHAT_IF
               ? misuse(error, "%s is a change, for `qwatt whatif --change`", change->key)
               : 0;
}

int check_partition(const struct cluster *cluster, struct span name, struct error *error)
{
    struct suggestion suggestion = {.typed = name};
    EACH (partition, cluster->partitions) {
        if (span_is(name, dataset_name(cluster->data, partition->name)))
            return 0;
        suggestion_consider(&suggestion, dataset_name(cluster->data, partition->name));
    }
    return suggestion_refuse(&suggestion, "partition", error);
}

int change_apply(const struct change *change, struct cluster *cluster, struct error *error)
{
    const struct change_kind *kind = change->kind;
    if (kind->flags & NODES && !cluster->on_nodes)
        error_set(error, false,
                  "it needs the calibrated replay and real nodes: ask sacct for NodeList, or name "
                  "slurm.conf as a source");
    else if (!(change->subject && kind->flags & PARTITION &&
               check_partition(cluster, span_of(change->subject), error)) &&
             !(kind->apply && kind->apply(cluster, change, error)))
        return 0;
    error_prefix(error, "%s=%s", change->key, change->value);
    return -1;
}
