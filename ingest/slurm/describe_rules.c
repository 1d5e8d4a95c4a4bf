/* The part of describe.h that adds rules. */
#include "base/time/timestamp.h"
#include "ingest/slurm/describe.h"
#include "ingest/slurm/values.h"

/* Equal texts of a site are one pointer. */
static uint64_t place_key(const struct site_rule *rule)
{
    const char *const parts[] = {rule->cluster, rule->kind, rule->subject, rule->key};
    uint64_t key = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = key_mix(key, *parts[i] ? (double)(uintptr_t)parts[i] : 0);
    return key;
}

static struct site_rule rule_for(struct site_description *description, struct rule_subject subject,
                                 struct span key)
{
    return (struct site_rule){description->rules_cluster,        subject.kind, subject.name,
                              site_text(description->site, key), "",           0};
}

void description_set(struct site_description *description, struct rule_subject subject,
                     struct span key, struct span value)
{
    struct site *site = description->site;
    struct site_rule rule = rule_for(description, subject, key);
    if (!value.length && numbering_find(&description->rule_places, place_key(&rule)) == NO_INDEX)
        return;
    size_t at = description->before.rules.count +
                numbering_add(&description->rule_places, place_key(&rule));
    if (at == site->rules.count)
        PUSH(site->rules, rule);
    site->rules.items[at].value = site_text(site, value);
}

const char *description_get(struct site_description *description, struct rule_subject subject,
                            struct span key)
{
    struct site_rule rule = rule_for(description, subject, key);
    uint32_t place = numbering_find(&description->rule_places, place_key(&rule));
    return place == NO_INDEX
               ? ""
               : description->site->rules.items[description->before.rules.count + place].value;
}

static struct rule_subject add_subject(struct site_description *description, const char *kind,
                                       struct span subject, struct span name)
{
    struct rule_subject added = {site_text(description->site, span_of(kind)),
                                 site_text(description->site, subject)};
    description_set(description, added, span_of("Name"), name);
    return added;
}

struct rule_subject describe_subject(struct site_description *description, const char *kind,
                                     struct span name)
{
    return add_subject(description, kind, name, name);
}

struct rule_subject describe_association(struct site_description *description, const char *kind,
                                         struct span account, struct span user,
                                         struct span partition)
{
    char *subject = xformat("%.*s|%.*s|%.*s", (int)account.length, account.at, (int)user.length,
                            user.at, (int)partition.length, partition.at);
    struct rule_subject added =
        add_subject(description, kind, span_of(subject), user.length ? user : account);
    free(subject);
    return added;
}

void describe_rule(struct site_description *description, struct rule_subject subject,
                   struct rule_key key, struct span value)
{
    struct strbuf checked = {0};
    if (!rule_value_parse(key, value, &checked)) {
        char *cause = xformat("%.*s is unreadable", SPAN_BRIEF(key.name));
        description_fault(description, FAULT_VALUE, value, cause);
        free(cause);
    }
    if (key.tres.length)
        rule_lists_unite(&checked, strbuf_span(&checked),
                         span_of(description_get(description, subject, key.name)));
    if (key.form != FORM_IGNORED)
        description_set(description, subject, key.name, strbuf_span(&checked));
    strbuf_release(&checked);
}

bool describe_setting(struct site_description *description, struct span spelling, struct span value)
{
    struct rule_subject config = describe_subject(description, "config", span_of(""));
    struct rule_key key = rule_key_find("config", spelling);
    if (span_is(key.name, "ClusterName")) {
        struct strbuf lower = {0};
        rule_value_parse((struct rule_key){.form = FORM_DATABASE_NAMES}, value, &lower);
        description->cluster = site_text(description->site, strbuf_span(&lower));
        value = span_of(description->cluster);
        strbuf_release(&lower);
    }
    /* A store may be shared, so no password is kept. */
    if (spelling.length < 4 || !span_is_nocase(span_skip(spelling, spelling.length - 4), "Pass"))
        describe_rule(description, config, key, value);
    return key.form != FORM_UNKNOWN;
}

/* Missing, with a fault, if it is unreadable. */
static double reservation_time(struct site_description *description, struct span text)
{
    const struct context *context = description->input->ingest->data->context;
    const char *order = context->settings.date_order;
    struct timestamp time;
    enum timestamp_status status = !text.length
                                       ? TIMESTAMP_UNREADABLE
                                       : timestamp_parse(text, &context->log_zone,
                                                         !strcmp(order, "auto") ? DATE_ORDER_UNKNOWN
                                                         : strcmp(order, "dmy") ? DATE_ORDER_MDY
                                                                                : DATE_ORDER_DMY,
                                                         &time);
    if (!status && time.instant > DAY_S)
        return time.instant;
    description_fault(description, FAULT_REJECTED, text.length ? text : NO_EXAMPLE,
                      status == TIMESTAMP_AMBIGUOUS
                          ? "day and month could be either way round; say which with --set "
                            "input.date_order=dmy or mdy"
                          : "a reservation's time is unreadable");
    return MISSING;
}

void describe_reservation(struct site_description *description, struct span name, struct span start,
                          struct span end, const conf_pairs *pairs)
{
    double from = reservation_time(description, start);
    double to = known(from) ? reservation_time(description, end) : MISSING;
    if (to < from || (known(to) && !name.length))
        description_fault(description, FAULT_REJECTED, end,
                          "a reservation has no name, or ends before it starts");
    if (!(to >= from) || !name.length)
        return;
    struct arena texts = {0};
    struct rule_subject subject = add_subject(
        description, "reservation",
        span_of(arena_format(&texts, "%.*s|%.0f", (int)name.length, name.at, from)), name);
    description_set(description, subject, span_of("Start"),
                    span_of(arena_format(&texts, "%.0f", from)));
    description_set(description, subject, span_of("End"),
                    span_of(arena_format(&texts, "%.0f", to)));
    /* Backwards, as scontrol's Nodes comes before the NodeName of each node's reserved cores. */
    for (size_t i = pairs->count; i--;) {
        struct rule_key key = rule_key_find("reservation", pairs->items[i].key);
        if (key.form != FORM_UNKNOWN)
            describe_rule(description, subject, key, pairs->items[i].value);
    }
    arena_release(&texts);
}
