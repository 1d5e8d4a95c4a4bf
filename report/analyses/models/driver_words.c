#include "report/analyses/models/driver_words.h"

const char *target_words(enum target_kind target)
{
    static const char *const words[TARGET_COUNT] = {
        "the wait",       "completed jobs' energy", "failed jobs' energy",
        "a job's energy", "a job's watts a node",   "failure"};
    return words[target];
}

const char *driver_name(const struct feature *feature)
{
    return feature->id == FEATURE_submit_priority ? "priority" : feature->name;
}

void table_driver(struct table *table, const struct dataset *data, const struct feature *feature)
{
    if (feature)
        table_term(table, driver_name(feature), feature_label(data, feature));
    else
        table_text(table, "");
}

void say_label(const char *label, struct strbuf *out)
{
    bool initials = label[1] >= 'A' && label[1] <= 'Z';
    strbuf_addf(out, "%c%s", initials ? label[0] : label[0] | 32, label + 1);
}

/* The words around a value. With a `noun`, the value counts it. Other features use their labels. */
static const struct phrase {
    const char *before, *noun, *after;
} phrases[FEATURE_COUNT] = {
    [FEATURE_gpus] = {"asking for ", "GPU", ""},
    [FEATURE_cpus] = {"asking for ", "CPU", ""},
    [FEATURE_nodes] = {"asking for ", "node", ""},
    [FEATURE_mem_req] = {"asking for ", NULL, " of memory"},
    [FEATURE_timelimit] = {"a time limit of ", NULL, ""},
    [FEATURE_hour] = {"submitting at ", NULL, ""},
    [FEATURE_weekday] = {"submitting on ", NULL, ""},
    [FEATURE_elapsed] = {"running for ", NULL, ""},
    [FEATURE_burst_place] = {"following ", "job", " of an array or burst"},
    [FEATURE_user_queued] = {"having ", "job", " of one's own queued"},
    [FEATURE_user_running_cpus] = {"having ", "CPU", " of one's own in use"},
    [FEATURE_partition_queued] = {"finding ", "job", " queued in the partition"},
    [FEATURE_partition_queued_work] = {"finding ", NULL, " of CPU time queued in the partition"},
    [FEATURE_partition_running_cpus] = {"finding ", "CPU", " of the partition in use"},
    [FEATURE_partition_running_gpus] = {"finding ", "GPU", " of the partition in use"},
    [FEATURE_cluster_queued] = {"finding ", "job", " queued in the cluster"},
    [FEATURE_cluster_running_cpus] = {"finding ", "CPU", " of the cluster in use"},
};

void say_effect(const struct dataset *data, enum target_kind target,
                const struct feature_effect *effect, struct strbuf *out)
{
    const struct zone *zone = &data->context->zone;
    const struct phrase *phrase = &phrases[effect->feature->id];
    size_t low = 0, high = 0;
    for (size_t k = 1; k < effect->count; k++) {
        low = effect->effects[k] < effect->effects[low] ? k : low;
        high = effect->effects[k] > effect->effects[high] ? k : high;
    }
    struct words more = feature_say(effect->feature, effect->values[high], zone);
    if (phrase->before) {
        more = phrase->noun ? say_counted(effect->values[high], phrase->noun) : more;
        strbuf_addf(out, "%s%s%s", phrase->before, more.text, phrase->after);
    } else {
        say_label(feature_label(data, effect->feature), out);
        strbuf_addf(out, " of %s", more.text);
    }
    strbuf_addf(out, " rather than %s goes with ",
                feature_say(effect->feature, effect->values[low], zone).text);
    double rise = effect->effects[high] - effect->effects[low], times = exp(rise);
    /* Two digits are all that such a figure is good for. */
    double unit = pow(10, floor(log10(times)) - 1);
    struct words factor = say_count(round(times / unit) * unit);
    if (times < 10)
        snprintf(factor.text, sizeof(factor.text), "%.1f", times);
    if (target == TARGET_FAILURE)
        strbuf_addf(out, "a chance of failure %.0f points higher", 100 * lesser(rise, 1));
    else if (target == TARGET_WAIT)
        strbuf_addf(out, "a wait %s times as long", factor.text);
    else
        strbuf_addf(out, "%s times the %s", factor.text,
                    target == TARGET_WATTS ? "power" : "energy");
}

void say_rule(const struct dataset *data, const struct wait_rule *rule, struct strbuf *out)
{
    const struct zone *zone = &data->context->zone;
    if (!rule->count)
        strbuf_adds(out, "any job");
    for (const struct rule_condition *c = rule->conditions; c < rule->conditions + rule->count;
         c++) {
        struct words least = feature_say(c->feature, c->least, zone);
        struct words most = feature_say(c->feature, c->most, zone);
        strbuf_adds(out, c == rule->conditions ? "" : "; ");
        say_label(feature_label(data, c->feature), out);
        if (c->least == c->most)
            strbuf_addf(out, " %s", least.text);
        else if (known(c->least) && known(c->most))
            strbuf_addf(out, " %s to %s", least.text, most.text);
        else if (known(c->least))
            strbuf_addf(out, " from %s", least.text);
        else if (known(c->most))
            strbuf_addf(out, " up to %s%s", most.text, c->or_missing ? " or unknown" : "");
        else
            strbuf_adds(out, " unknown");
    }
}
