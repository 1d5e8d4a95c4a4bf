#include "ingest/slurm/rule_values.h"

#include "base/text/hostlist.h"
#include "base/time/timestamp.h"
#include "ingest/slurm/values.h"

#include <strings.h>

/* Slurm's NO_VAL; it and the number after it mean that a limit is not set. */
#define NO_VALUE 4294967294.0
/* How `sacctmgr dump` prints Fairshare=parent. */
#define SHARES_OF_PARENT "2147483647"

enum { CONFIG = 1, PARTITION = 2, QOS = 4, ASSOCIATION = 8, USAGE = 16, RESERVATION = 32 };

/* In the order of those bits. */
static const char *const kinds[] = {"config",      "partition", "qos",
                                    "association", "usage",     "reservation"};

static const struct {
    unsigned kinds;
    enum rule_form form;
    const char *keys;
} groups[] = {
#define KEYS(kinds, form, keys) {kinds, form, keys},
#include "ingest/slurm/rule_keys.def"
};

bool spelled_alike(struct span known, struct span given)
{
    for (; given.length; given = span_skip(given, 1)) {
        if (*given.at == ' ')
            continue;
        if (!known.length || (*known.at | 32) != (*given.at | 32))
            return false;
        known = span_skip(known, 1);
    }
    return !known.length;
}

struct rule_key rule_key_find(const char *kind, struct span spelling)
{
    unsigned bit = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        bit |= strcmp(kind, kinds[i]) ? 0 : 1u << i;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        for (struct span rest = span_of(groups[i].kinds & bit ? groups[i].keys : "");
             rest.length;) {
            struct span spellings = span_take(&rest, ' '), all = spellings;
            struct span tres = span_take(&all, '/');
            while (spellings.length) {
                if (spelled_alike(span_take(&spellings, '/'), spelling)) {
                    struct span name = span_take(&tres, ':');
                    return (struct rule_key){name, tres, groups[i].form};
                }
            }
        }
    }
    return (struct rule_key){.name = spelling, .form = FORM_UNKNOWN};
}

bool is_one_of(const char *words, struct span text)
{
    for (struct span rest = span_of(words); rest.length;) {
        struct span word = span_take(&rest, ',');
        if (text.at && word.length == text.length && !strncasecmp(word.at, text.at, text.length))
            return true;
    }
    return false;
}

static bool is_unlimited(struct span text)
{
    return is_one_of("UNLIMITED,INFINITE,-1", text);
}

/* Takes a unit that scontrol prints after a number off `text`, and returns it. */
static struct span take_unit(struct span *text)
{
    struct span rest = *text, number = span_take_word(&rest);
    rest = span_trim(rest);
    if (!is_one_of("sec,min,usec,percent,nodes/min", rest))
        return span_of("");
    *text = number;
    return rest;
}

static bool parse_number(struct span text, bool whole, struct strbuf *out)
{
    double value;
    take_unit(&text);
    if (is_unlimited(text) || is_one_of("NONE", text))
        return true;
    /* slurm.conf takes 2k for 2048. */
    bool in_k = text.length && (text.at[text.length - 1] | 32) == 'k';
    text.length -= in_k;
    if (!span_number(text, &value) && !grouped_number(text, whole, &value))
        return false;
    value *= in_k ? 1024 : 1;
    if (value < 0 || value > 2e19 ||
        (whole && (value > floor(value) || may_have_thousands_point(text))))
        return false;
    if (whole ? value < NO_VALUE : value != NO_VALUE && value != NO_VALUE + 1)
        strbuf_add_number(out, value, 15);
    return !whole || value <= NO_VALUE + 1;
}

static bool parse_memory(struct span text, struct strbuf *out)
{
    struct quantity bytes;
    if (is_unlimited(text))
        return true;
    if (!quantity_parse(text, 1024, BYTES_PER_MB, &bytes) || !known(bytes.value) ||
        may_have_thousands_point(text))
        return false;
    /* 0 is Slurm's default, and means no limit. */
    if (bytes.value > 0)
        strbuf_addf(out, "%.0f", ceil(bytes.value / BYTES_PER_MB));
    return true;
}

static bool parse_duration(struct span text, enum rule_form form, struct strbuf *out)
{
    bool in_minutes = form == FORM_MINUTES || form == FORM_MINUTES_OR_UNLIMITED;
    struct span unit = take_unit(&text);
    double seconds;
    if (is_unlimited(text) && form >= FORM_MINUTES_OR_UNLIMITED)
        strbuf_adds(out, "UNLIMITED");
    if (is_unlimited(text) || is_one_of("NONE,GLOBAL", text))
        return true;
    in_minutes = unit.length ? span_is(unit, "min") : in_minutes;
    if (!duration_parse(text, in_minutes ? MINUTE_S : 1, &seconds) ||
        !(seconds >= 0 && seconds < 1e15) || may_have_thousands_point(text))
        return false;
    long long whole = llround(seconds);
    if (whole >= DAY_S)
        strbuf_addf(out, "%lld-", whole / 86400);
    strbuf_addf(out, "%02lld:%02lld:%02lld", whole / 3600 % 24, whole / 60 % 60, whole % 60);
    return true;
}

static bool parse_flag(struct span text, struct strbuf *out)
{
    bool yes = is_one_of("YES,UP,TRUE,1", text);
    if (yes || is_one_of("NO,DOWN,FALSE,0", text))
        strbuf_adds(out, yes ? "YES" : "NO");
    return out->length;
}

static void add_in_case(struct strbuf *out, struct span text, bool capitals)
{
    for (const char *c = text.at; c < span_end(text); c++)
        strbuf_addc(out, (char)(!is_letter(*c) ? *c : capitals ? *c & ~32 : *c | 32));
}

/* With no count, YES and FORCE allow four jobs, which is how scontrol shows them. */
static bool parse_oversubscribe(struct span text, struct strbuf *out)
{
    struct span count = text, mode = span_take(&count, ':');
    bool counted = is_one_of("YES,FORCE", mode);
    int64_t jobs = 4;
    if (counted ? count.length && (!span_take_whole(&count, &jobs) || count.length)
                : !is_one_of("NO,EXCLUSIVE", text))
        return false;
    add_in_case(out, mode, true);
    if (counted)
        strbuf_addf(out, ":%lld", (long long)jobs);
    return true;
}

static bool parse_hosts(struct span text, struct strbuf *out)
{
    struct names hosts = {0};
    bool sound = !span_find(text, '=') && hostlist_add_to(text, &hosts);
    if (sound)
        hostlist_compress_pool(out, &hosts);
    names_release(&hosts);
    return sound;
}

static bool is_tres_name(struct span name)
{
    struct span rest = name, type = span_take(&rest, '/');
    return span_find(name, '/') ? rest.length && is_one_of("gres,license,bb,fs,ic", type)
                                : is_one_of("cpu,mem,energy,node,billing,vmem,pages", name);
}

/* One of cpu=4,mem=1.50G,gres/gpu:a100=2. A weight keeps its spelling, in which a suffix divides.
 */
static bool parse_tres_item(struct span name, struct span amount, bool weight, struct strbuf *out)
{
    struct quantity quantity;
    if (!is_tres_name(name))
        return false;
    if (!weight && is_unlimited(amount))
        return true;
    if (!quantity_parse(amount, 1024, 1, &quantity) || !known(quantity.value) ||
        (!weight && may_have_thousands_point(amount)))
        return false;
    const char *slash = span_find(name, '/');
    struct span type = slash ? span_between(name.at, slash) : name;
    if (weight)
        strbuf_add(out, type.at, type.length);
    else
        add_in_case(out, type, false);
    strbuf_add(out, span_end(type), name.length - type.length);
    strbuf_addf(out, "=%.*s", (int)amount.length, amount.at);
    return true;
}

/* Only the parameters that are known to take a number are checked. */
static bool parse_parameter(struct span item, struct strbuf *out)
{
    struct span value = item, name = span_take(&value, '=');
    int64_t whole;
    bool numeric = span_starts(name, "bf_max_") || span_starts(name, "bf_min_") ||
                   is_one_of("bf_interval,bf_window,bf_resolution,sched_interval,"
                             "batch_sched_delay,default_queue_depth,partition_job_depth",
                             name);
    span_eat(&value, '-');
    if (numeric && (!span_take_whole(&value, &whole) || value.length))
        return false;
    strbuf_add(out, item.at, item.length);
    return true;
}

static bool parse_item(enum rule_form form, struct span item, struct strbuf *out)
{
    struct span amount = item, name = span_take(&amount, '=');
    if (form == FORM_TRES || form == FORM_WEIGHTS)
        return parse_tres_item(span_trim(name), span_trim(amount), form == FORM_WEIGHTS, out);
    if (form == FORM_PARAMETERS)
        return parse_parameter(item, out);
    if (form == FORM_PREEMPT_MODE &&
        !is_one_of("OFF,CANCEL,GANG,REQUEUE,SUSPEND,WITHIN,PRIORITY,CLUSTER,ON", item))
        return false;
    if ((form == FORM_PREEMPT_MODE && is_one_of("CLUSTER", item)) ||
        (form == FORM_WORDS && is_one_of("NONE", item)))
        return true;
    if (form == FORM_NAMES || form == FORM_NAMES_OR_ALL)
        strbuf_add(out, item.at, item.length);
    else
        add_in_case(out, item, form != FORM_DATABASE_NAMES);
    return !span_find(item, '|');
}

static bool parse_list(enum rule_form form, struct span rest, struct strbuf *out)
{
    struct strbuf items = {0};
    bool sound = true;
    if ((form == FORM_NAMES_OR_ALL || form == FORM_DATABASE_NAMES) && is_one_of("ALL", rest))
        return true;
    while (rest.length) {
        struct span item = span_trim(span_take(&rest, ','));
        sound &= !item.length || parse_item(form, item, &items);
        strbuf_addc(&items, ',');
    }
    if (sound || form >= FORM_TRES)
        rule_lists_unite(out, span_of(strbuf_text(&items)), span_of(""));
    strbuf_release(&items);
    return sound;
}

bool rule_value_parse(struct rule_key key, struct span text, struct strbuf *out)
{
    strbuf_cut(out, 0);
    text = span_trim(text);
    if (key.form == FORM_IGNORED || !text.length || is_one_of("(null),(null type),N/A", text))
        return true;
    if (key.tres.length)
        return parse_tres_item(key.tres, text, false, out);
    if (key.form >= FORM_NAMES)
        return parse_list(key.form, text, out);
    if (key.form >= FORM_MINUTES && key.form <= FORM_SECONDS_OR_UNLIMITED)
        return parse_duration(text, key.form, out);
    if (key.form == FORM_SHARES && is_one_of("parent," SHARES_OF_PARENT, text)) {
        strbuf_adds(out, "parent");
        return true;
    }
    switch (key.form) {
    case FORM_FLAG:
        return parse_flag(text, out);
    case FORM_COUNT:
    case FORM_SHARES:
    case FORM_DECIMAL:
        return parse_number(text, key.form != FORM_DECIMAL, out);
    case FORM_MEMORY:
        return parse_memory(text, out);
    case FORM_HOSTS:
        return parse_hosts(text, out);
    case FORM_OVERSUBSCRIBE:
        return parse_oversubscribe(text, out);
    default:
        strbuf_add(out, text.at, text.length);
        return true;
    }
}

struct list_item {
    struct span name, whole;
    size_t place;
};

static int by_name_then_place(const void *a, const void *b)
{
    const struct list_item *x = a, *y = b;
    size_t shorter = x->name.length < y->name.length ? x->name.length : y->name.length;
    int order = memcmp(x->name.at, y->name.at, shorter);
    order = order ? order : (x->name.length > shorter) - (y->name.length > shorter);
    return order ? order : (x->place > y->place) - (x->place < y->place);
}

void rule_lists_unite(struct strbuf *out, struct span first, struct span second)
{
    ARRAY(struct list_item) items = {0};
    struct strbuf united = {0};
    while (first.length || second.length) {
        struct span whole = span_take(first.length ? &first : &second, ','), rest = whole;
        if (whole.length)
            PUSH(items, (struct list_item){span_take(&rest, '='), whole, items.count});
    }
    if (items.count)
        qsort(items.items, items.count, sizeof(*items.items), by_name_then_place);
    EACH (item, items)
        if (item == items.items || !span_equals(item->name, item[-1].name))
            strbuf_addf(&united, "%s%.*s", united.length ? "," : "", (int)item->whole.length,
                        item->whole.at);
    /* Either list may be in `out`. */
    strbuf_release(out);
    *out = united;
    free(items.items);
}
