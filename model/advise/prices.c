#include "model/advise/prices.h"

#include "base/text/ini.h"
#include "base/text/text.h"
#include "cluster/capacity.h"

/* Each sign, and the codes that it may stand for. */
static const struct {
    const char *sign, *codes;
} signs[] = {
    {"$", "$,USD,CAD,AUD,NZD,SGD,HKD,MXN"}, {"€", "€,EUR"}, {"£", "£,GBP"}, {"¥", "¥,JPY,CNY"}};

/* Takes a sign such as $, or a code of three capitals such as EUR, off either end of the text. */
static struct span take_currency(struct span *text)
{
    for (size_t end = 0; end < 2; end++) {
        size_t length = 0;
        while (length < 3 && length < text->length &&
               (unsigned char)(text->at[end ? text->length - 1 - length : length] - 'A') < 26)
            length++;
        length = length == 3 ? 3 : 0;
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            length = (end ? span_ends : span_starts)(*text, signs[i].sign) ? strlen(signs[i].sign)
                                                                           : length;
        struct span currency = {end ? span_end(*text) - length : text->at, length};
        *text = span_trim((struct span){text->at + (end ? 0 : length), text->length - length});
        if (length)
            return currency;
    }
    return span_of("");
}

static bool currencies_agree(struct span a, struct span b)
{
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if ((span_is(a, signs[i].sign) && list_has(signs[i].codes, ',', b)) ||
            (span_is(b, signs[i].sign) && list_has(signs[i].codes, ',', a)))
            return true;
    return !a.length || !b.length || span_equals_nocase(a, b);
}

int money_parse(struct price_list *prices, const char *what, struct span text, double *amount,
                struct error *error)
{
    struct span rest = span_trim(text), currency = take_currency(&rest);
    if (!currencies_agree(currency, span_of(prices->currency)))
        return misuse(error, "%s is in %.*s, and the other amounts are in %s", what,
                      SPAN_BRIEF(currency), prices->currency);
    if (!*prices->currency)
        prices->currency = arena_text(&prices->texts, currency.at, currency.length);
    int64_t digits = 0;
    const char *first = rest.at;
    bool read = span_take_whole(&rest, &digits), grouped = false;
    bool may_group = rest.at - first <= 3 && digits > 0;
    *amount = (double)digits;
    while (read && may_group && rest.length >= 4 && strchr(", '_", rest.at[0]) &&
           span_starts_like(span_skip(rest, 1), "000") &&
           !(rest.length > 4 && is_digit(rest.at[4]))) {
        rest = span_skip(rest, 1);
        span_take_whole(&rest, &digits);
        *amount = *amount * 1000 + (double)digits;
        grouped = true;
    }
    if (read && may_group && !grouped && rest.length == 4 && span_starts_like(rest, ".000"))
        return misuse(
            error, "%s is '%.*s', in which the point may mark thousands or decimals; leave it out",
            what, SPAN_BRIEF(text));
    if (read && span_eat(&rest, '.')) {
        first = rest.at;
        read = span_take_whole(&rest, &digits);
        *amount += (double)digits / pow(10, (double)(rest.at - first));
    }
    rest = span_trim(rest);
    *amount *= span_is_nocase(rest, "k") ? 1e3
               : span_is(rest, "M")      ? 1e6
               : rest.length             ? MISSING
                                         : 1;
    return read && *amount < 1e13
               ? 0
               : misuse(error, "%s takes an amount such as 60000, 60,000 or 60k, not '%.*s'", what,
                        SPAN_BRIEF(text));
}

static int read_life(struct node_price *type, struct span value, struct error *error)
{
    struct span unit = value;
    bool read = span_take_number(&unit, '.', &type->life_years);
    unit = span_trim(unit);
    return read && type->life_years > 0 && type->life_years <= 30 &&
                   (!unit.length || list_has("y,year,years", ',', unit))
               ? 0
               : misuse(error, "life takes up to 30 years, such as 5, not '%.*s'",
                        SPAN_BRIEF(value));
}

static int read_entry(void *context, struct span section, struct span key, struct span value,
                      struct error *error)
{
    struct price_list *prices = context;
    struct node_price *type = NULL;
    if (!section.length)
        return misuse(error, "'%.*s' comes before any [section], which names a type of node",
                      SPAN_BRIEF(key));
    EACH (other, prices->all)
        type = span_is(section, other->name) ? other : type;
    if (!type) {
        PUSH(prices->all, (struct node_price){text_clean_copy(&prices->texts, section),
                                              .price = MISSING, .life_years = MISSING});
        type = &prices->all.items[prices->all.count - 1];
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < key.length; i++)
        hash = key_mix(hash, key.at[i] | 32);
    uint32_t unseen = type->keys.count;
    if (numbering_add(&type->keys, hash) != unseen)
        return misuse(error, "[%s] gives %.*s twice", type->name, SPAN_BRIEF(key));
    if (span_is_nocase(key, "price")) {
        if (money_parse(prices, "price", value, &type->price, error))
            return -1;
        return type->price > 0 ? 0 : misuse(error, "a price must be more than 0");
    }
    if (span_is_nocase(key, "life"))
        return read_life(type, value, error);
    if (span_is_nocase(key, "like") || span_is_nocase(key, "partition")) {
        *(span_is_nocase(key, "like") ? &type->like : &type->partition) =
            text_clean_copy(&prices->texts, value);
        return 0;
    }
    struct suggestion suggestion = {.typed = key};
    static const char *const keys[] = {"price", "life",   "like",  "partition", "cpus",
                                       "gpus",  "memory", "speed", "watts"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (span_is_nocase(key, keys[i]))
            return node_difference_parse(&type->differences, key, value, error);
        suggestion_consider(&suggestion, keys[i]);
    }
    return suggestion_refuse(&suggestion, "key", error);
}

int price_list_read(struct price_list *prices, const char *path, struct error *error)
{
    prices->path = path;
    if (ini_read(path, read_entry, prices, error))
        return -1;
    EACH (type, prices->all) {
        if (!known(type->price))
            return misuse(error, "%s: [%s] has no price", path, type->name);
        if (type->like && !(type->differences.speed > 0))
            return misuse(error,
                          "%s: [%s] is a new type, so state its speed: 1 if jobs would run on it "
                          "as fast as on %s",
                          path, type->name, type->like);
    }
    return prices->all.count ? 0
                             : misuse(error,
                                      "%s: it has no price; write a section such as [c01], and "
                                      "under it price = 9000",
                                      path);
}

/* How many nodes a section names; 0 unless one is of the same type as `node`, if that is given. */
static size_t count_named(const struct node_price *type, const struct cluster *cluster,
                          const struct node *node)
{
    bool *marks = xcalloc(cluster->nodes.count, sizeof(*marks)), found = false;
    size_t count = 0;
    mark_named_nodes(cluster, type->name, marks);
    for (size_t i = 0; i < cluster->nodes.count; i++) {
        found |= marks[i] && (!node || node_type(&cluster->nodes.items[i]) == node_type(node));
        count += marks[i];
    }
    free(marks);
    return found ? count : 0;
}

static int check_type(const struct node_price *type, const struct cluster *cluster,
                      struct error *error)
{
    const struct node_differences *differences = &type->differences;
    if (!cluster->on_nodes) {
        if (!list_has("node,cpu,gpu", ',', span_of(type->name)) || type->like || type->partition ||
            differences->cpus + differences->gpus + differences->mem_bytes + differences->speed > 0)
            return misuse(error, "the log does not say what its nodes are, so only a price, life "
                                 "and watts for [node], [cpu] or [gpu] can be used; "
                                 "ask sacct for NodeList, or name slurm.conf as a source");
        return !strcmp(type->name, "node") && !(cluster->cpus_per_node > 0)
                   ? misuse(error,
                            "the log does not say how large a node is; give a price for [cpu]")
                   : 0;
    }
    uint32_t model = type->like ? cluster_find_node(cluster, 0, span_of(type->like)) : 0;
    if (model == NO_INDEX)
        return misuse(error, "there is no node '%s' for it to be like", type->like);
    if (!type->like && !count_named(type, cluster, NULL))
        return misuse(
            error, "there is no such node; for a type that the site does not own, add like = NODE");
    if (type->like && differences->gpus > 0 && !cluster->nodes.items[model].gpu_kinds[0].type)
        return misuse(error, "it has GPUs, so it must be like a node that has some");
    return type->partition ? check_partition(cluster, span_of(type->partition), error) : 0;
}

int price_list_check(const struct price_list *prices, const struct cluster *cluster,
                     struct error *error)
{
    EACH (type, prices->all) {
        if (check_type(type, cluster, error)) {
            error_prefix(error, "%s: [%s]", prices->path, type->name);
            return -1;
        }
    }
    return 0;
}

const struct node_price *price_of_node(const struct price_list *prices,
                                       const struct cluster *cluster, uint32_t node)
{
    const struct node_price *best = NULL;
    size_t fewest = SIZE_MAX;
    EACH (type, prices->all) {
        size_t count = type->like ? 0 : count_named(type, cluster, &cluster->nodes.items[node]);
        if (count && count < fewest) {
            best = type;
            fewest = count;
        }
    }
    return best;
}

const struct node_price *price_of_unit(const struct price_list *prices, const char *unit)
{
    EACH (type, prices->all)
        if (!strcmp(type->name, unit))
            return type;
    return NULL;
}

void price_list_release(struct price_list *prices)
{
    EACH (type, prices->all)
        numbering_release(&type->keys);
    free(prices->all.items);
    arena_release(&prices->texts);
}
