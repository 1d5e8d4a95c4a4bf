/* slurm.conf, and what scontrol shows of nodes, partitions and the configuration: all Key=value. */
#include "base/time/timestamp.h"
#include "ingest/formats.h"
#include "ingest/slurm/describe.h"

#define CONFIG_TITLE "Configuration data as of "

enum { MOST_PAIRS = 200, MOST_NODE_SETS = 1000 };

/* The text is read three times, as node sets name nodes, and partitions name either. */
enum pass { NODES, SETS_AND_OPTIONS, PARTITIONS };

struct node_set {
    struct span name;
    const char *hosts;
};

struct conf {
    struct site_description *description;
    bool scontrol;    /* in its output, indented lines continue a record, and # is no comment */
    conf_pairs pairs; /* of the current record */
    struct span name; /* the first of their values */
    conf_pairs node_defaults, partition_defaults;
    ARRAY(struct node_set) sets;
    struct arena texts;
};

/* Takes the next Key=value off `rest`, skipping words that have no =. */
static bool take_pair(struct span *rest, bool scontrol, struct conf_pair *pair)
{
    for (struct span word; (word = span_take_word(rest)).length;) {
        const char *end = span_end(*rest);
        if (!scontrol && word.at[0] == '#') {
            span_take(rest, '\n');
            continue;
        }
        struct span after = span_trim(*rest);
        const char *equals = span_find(word, '=');
        bool spaced = !equals && !scontrol && span_starts(after, "=");
        if ((!equals && !spaced) || equals == word.at)
            continue;
        pair->key = spaced ? word : span_between(word.at, equals);
        *rest = spaced ? span_trim(span_skip(after, 1)) : span_between(equals + 1, end);
        if (!scontrol && span_eat(rest, '"')) {
            pair->value = span_take(rest, '"');
            return true;
        }
        size_t length = 0;
        while (length < rest->length && !is_blank(rest->at[length]) &&
               (scontrol || rest->at[length] != '#'))
            length++;
        pair->value = (struct span){rest->at, length};
        *rest = span_skip(*rest, length);
        return true;
    }
    return false;
}

/* Adds those whose keys `to` lacks. */
static void add_pairs(conf_pairs *to, const conf_pairs *from)
{
    for (size_t i = 0; i < from->count; i++) {
        size_t at = 0;
        while (at < to->count && !span_equals(to->items[at].key, from->items[i].key))
            at++;
        if (at == to->count && at < MOST_PAIRS)
            PUSH(*to, from->items[i]);
    }
}

/* Adds the defaults to the current record. True if it was itself a DEFAULT line, which then becomes
 * the defaults. */
static bool apply_defaults(struct conf *conf, conf_pairs *defaults)
{
    add_pairs(&conf->pairs, defaults);
    if (!span_is_nocase(conf->name, "DEFAULT"))
        return false;
    defaults->count = 0;
    add_pairs(defaults, &conf->pairs);
    return true;
}

/* The latest time that the text mentions is taken as the date of the description. */
static void note_time(struct conf *conf, struct span text)
{
    const struct zone *zone = &conf->description->input->ingest->data->context->log_zone;
    struct timestamp time;
    if (text.length && timestamp_parse(text, zone, DATE_ORDER_UNKNOWN, &time) == TIMESTAMP_OK)
        conf->description->seen = fmax(conf->description->seen, time.instant);
}

static void read_node(struct conf *conf)
{
    /* gres.conf and helpers.conf have such lines too. */
    if (pairs_find(&conf->pairs, "Name,AutoDetect,Helper").at ||
        apply_defaults(conf, &conf->node_defaults))
        return;
    /* Here, unlike in sinfo, a node with no Gres is known to have no GPU. */
    pairs_add(&conf->pairs, "Gres", span_of(""));
    note_time(conf, pairs_find(&conf->pairs, "SlurmdStartTime"));
    note_time(conf, pairs_find(&conf->pairs, "LastBusyTime"));
    describe_nodes(conf->description, conf->name, &conf->pairs);
}

static void read_node_set(struct conf *conf)
{
    const struct site *site = conf->description->site;
    struct span feature = pairs_find(&conf->pairs, "Feature");
    struct span nodes = pairs_find(&conf->pairs, "Nodes");
    struct strbuf hosts = {0};
    if (conf->sets.count == MOST_NODE_SETS) {
        description_fault(conf->description, FAULT_REJECTED, NO_EXAMPLE,
                          "past the limit of 1,000 node sets");
        return;
    }
    if (nodes.length)
        strbuf_add(&hosts, nodes.at, nodes.length);
    for (size_t i = conf->description->before.nodes.count; feature.length && i < site->nodes.count;
         i++)
        if (list_has(site->nodes.items[i].features, ',', feature))
            strbuf_join(&hosts, ",", site->nodes.items[i].name);
    PUSH(conf->sets, (struct node_set){conf->name, strbuf_move(&hosts, &conf->texts).at});
}

/* Replaces the names of node sets by their hosts. Ranges in brackets pass through in pieces. */
static void expand_sets(const struct conf *conf, struct span list, struct strbuf *out)
{
    enum { LONGEST = 16 << 20 };
    while (list.length && out->length < LONGEST) {
        struct span item = span_take(&list, ',');
        EACH (set, conf->sets) {
            if (span_equals(item, set->name)) {
                item = span_of(set->hosts);
                break;
            }
        }
        strbuf_addf(out, "%.*s%s", (int)item.length, item.at, list.length ? "," : "");
    }
}

static void read_partition(struct conf *conf)
{
    struct strbuf hosts = {0};
    if (apply_defaults(conf, &conf->partition_defaults))
        return;
    struct span nodes = pairs_find(&conf->pairs, "Nodes");
    expand_sets(conf, nodes, &hosts);
    EACH (pair, conf->pairs)
        if (pair->value.at == nodes.at)
            pair->value = span_of(strbuf_text(&hosts));
    describe_partition(conf->description, conf->name, &conf->pairs);
    strbuf_release(&hosts);
}

static void read_record(struct conf *conf, struct span record, enum pass pass)
{
    struct span rest = record;
    conf->pairs.count = 0;
    for (struct conf_pair pair;
         conf->pairs.count < MOST_PAIRS && take_pair(&rest, conf->scontrol, &pair);)
        PUSH(conf->pairs, pair);
    struct span key = conf->pairs.count ? conf->pairs.items[0].key : span_of("");
    conf->name = conf->pairs.count ? conf->pairs.items[0].value : key;
    if (span_is_nocase(key, "NodeName")) {
        if (pass == NODES)
            read_node(conf);
    } else if (span_is_nocase(key, "PartitionName")) {
        if (pass == PARTITIONS)
            read_partition(conf);
    } else if (pass != SETS_AND_OPTIONS) {
        return;
    } else if (span_is_nocase(key, "NodeSet")) {
        read_node_set(conf);
    } else if (rest = record, span_is_nocase(span_take_word(&rest), "Include")) {
        description_fault(conf->description, FAULT_NOTICE, span_trim(rest),
                          "an Include is not followed; name that file as a source too");
    } else if (!conf->scontrol && !span_is_nocase(key, "DownNodes") &&
               !span_is_nocase(key, "FrontendName")) {
        for (size_t i = 0; i < conf->pairs.count; i++)
            describe_option(conf->description, conf->pairs.items[i].key,
                            conf->pairs.items[i].value);
    }
}

/* A line of `scontrol show config`, whose value may hold blanks. Keys such as BOOT_TIME are state,
 * not settings. */
static void read_config_line(struct conf *conf, struct span line)
{
    struct span key = span_take_word(&line);
    line = span_trim(line);
    if (span_eat(&line, '=') && (!span_find(key, '_') || span_is(key, "SLURM_VERSION")))
        describe_option(conf->description, key, span_trim(line));
}

/* Takes one record's lines off `rest`, and counts them. */
static struct span take_record(struct conf *conf, struct span *rest, size_t *lines)
{
    struct span record = span_take_line(rest);
    struct strbuf joined = {0};
    ++*lines;
    for (; conf->scontrol && (span_starts(*rest, " ") || span_starts(*rest, "\t")); ++*lines)
        record = span_between(record.at, span_end(span_take_line(rest)));
    for (struct span line = record; !conf->scontrol; line = span_take_line(rest), ++*lines) {
        struct span code = span_trim(span_take(&(struct span){line.at, line.length}, '#'));
        bool continued = code.length && span_end(code)[-1] == '\\' && rest->length;
        if (continued || joined.data)
            strbuf_add(&joined, line.at, (size_t)(span_end(code) - continued - line.at));
        if (!continued)
            break;
    }
    return joined.data ? strbuf_move(&joined, &conf->texts) : record;
}

static bool is_from_scontrol(struct span text)
{
    return span_contains(text, " CPUTot=") || span_contains(text, " TotalNodes=") ||
           span_contains(text, CONFIG_TITLE);
}

static void parse_conf(struct site_description *description, struct span text)
{
    struct conf conf = {description, .scontrol = is_from_scontrol(text)};
    if (conf.scontrol)
        input_source(description->input)->format = "scontrol show";
    for (enum pass pass = NODES; pass <= PARTITIONS; pass++) {
        size_t lines = 0;
        for (struct span rest = text; rest.length;) {
            description->line = lines + 1;
            struct span record = take_record(&conf, &rest, &lines);
            if (span_starts(record, CONFIG_TITLE))
                note_time(&conf, span_trim(span_skip(record, strlen(CONFIG_TITLE))));
            else if (conf.scontrol && pass == NODES)
                read_config_line(&conf, record);
            read_record(&conf, record, pass);
        }
    }
    free(conf.pairs.items);
    free(conf.node_defaults.items);
    free(conf.partition_defaults.items);
    free(conf.sets.items);
    arena_release(&conf.texts);
}

static int read_conf(struct input *input, struct error *error)
{
    return description_read(input, parse_conf, error);
}

/* A job's name or command line could quote anything, so the first line must be of this kind too. */
static bool recognise(const struct input *input)
{
    bool first = true;
    for (struct span rest = input->head; rest.length;) {
        struct span line = span_trim(span_take_line(&rest)), after = line;
        if (!line.length || line.at[0] == '#')
            continue;
        struct span key = span_trim(span_take(&after, '='));
        if (span_starts(line, CONFIG_TITLE) && first)
            return true;
        if (span_is_nocase(key, "PartitionName") || span_is_nocase(key, "ClusterName") ||
            (span_is_nocase(key, "NodeName") && !span_contains(after, " Name=") &&
             !span_contains(after, " AutoDetect=")))
            return span_find(line, '=');
        struct span word = span_take_word(&key);
        bool plain = word.length && (!key.length || span_is_nocase(word, "Include"));
        for (size_t i = 0; i < word.length; i++)
            plain &= is_letter(word.at[i]) || is_digit(word.at[i]);
        if (first && !plain)
            return false;
        first = false;
    }
    return false;
}

const struct input_format slurm_conf_format = {"slurm.conf", recognise, read_conf};
