/* slurm.conf, and what scontrol shows of nodes, partitions, reservations and the configuration: all
 * Key=value. */
#include "ingest/slurm/slurm_conf.h"

#include "base/time/timestamp.h"
#include "ingest/formats.h"
#include "ingest/slurm/conf_files.h"
#include "ingest/slurm/describe.h"

#define CONFIG_TITLE "Configuration data as of "
#define SLURMDBD_TITLE "SlurmDBD configuration:"
#define NO_RESERVATIONS "No reservations in the system"

enum { MOST_PAIRS = 200, MOST_NODE_SETS = 1000 };

/* The records are read three times, as node sets name nodes, and the rest name either. */
enum pass { NODES, SETS, THE_REST };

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

/* Raises `latest` to the time in the text, if it is one. */
static void note_time(const struct site_description *description, struct span text, double *latest)
{
    const struct zone *zone = &description->input->ingest->data->context->log_zone;
    struct timestamp time;
    if (text.length && timestamp_parse(text, zone, DATE_ORDER_UNKNOWN, &time) == TIMESTAMP_OK)
        *latest = fmax(*latest, time.instant);
}

static void read_node(struct conf *conf)
{
    /* gres.conf and helpers.conf have such lines too. */
    if (pairs_find(&conf->pairs, "Name,AutoDetect,Helper").at ||
        apply_defaults(conf, &conf->node_defaults))
        return;
    /* Here, unlike in sinfo, a node that lacks these is known to have no GPU and no such limit. */
    pairs_add(&conf->pairs, "Gres", span_of(""));
    pairs_add(&conf->pairs, "MemSpecLimit", span_of("0"));
    note_time(conf->description, pairs_find(&conf->pairs, "SlurmdStartTime"),
              &conf->description->not_before);
    note_time(conf->description, pairs_find(&conf->pairs, "LastBusyTime"),
              &conf->description->not_before);
    describe_nodes(conf->description, conf->name, &conf->pairs);
}

/* Replaces the names of node sets by their hosts. Ranges in brackets pass through in pieces. */
static void expand_sets(const struct conf *conf, struct span list, struct strbuf *out)
{
    enum { LONGEST = 16 << 20 };
    while (list.length && out->length < LONGEST) {
        struct span item = span_trim(span_take(&list, ','));
        EACH (set, conf->sets) {
            if (span_equals(item, set->name)) {
                item = span_of(set->hosts);
                break;
            }
        }
        if (item.length)
            strbuf_addf(out, "%s%.*s", out->length ? "," : "", (int)item.length, item.at);
    }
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
    expand_sets(conf, nodes, &hosts);
    for (size_t i = conf->description->before.nodes.count; feature.length && i < site->nodes.count;
         i++)
        if (list_has(site->nodes.items[i].features, ',', feature))
            strbuf_join(&hosts, ",", site->nodes.items[i].name);
    PUSH(conf->sets, (struct node_set){conf->name, strbuf_move(&hosts, &conf->texts).at});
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
    describe_whole_partition(conf->description, conf->name, &conf->pairs);
    strbuf_release(&hosts);
}

static void read_settings(struct conf *conf)
{
    EACH (pair, conf->pairs) {
        struct strbuf hosts = {0};
        bool names_nodes = span_is_nocase(pair->key, "SuspendExcNodes");
        if (names_nodes)
            expand_sets(conf, pair->value, &hosts);
        if (!describe_setting(conf->description, pair->key,
                              names_nodes ? strbuf_span(&hosts) : pair->value))
            description_fault(conf->description, FAULT_NOTICE, pair->key,
                              "a setting that is not in the manual of Slurm 22.05 to 24.11 has no "
                              "effect here");
        strbuf_release(&hosts);
    }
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
    enum pass own = span_is_nocase(key, "NodeName")  ? NODES
                    : span_is_nocase(key, "NodeSet") ? SETS
                                                     : THE_REST;
    if (pass != own)
        return;
    if (own == NODES)
        read_node(conf);
    else if (own == SETS)
        read_node_set(conf);
    else if (span_is_nocase(key, "PartitionName"))
        read_partition(conf);
    else if (span_is_nocase(key, "ReservationName"))
        describe_reservation(conf->description, conf->name, pairs_find(&conf->pairs, "StartTime"),
                             pairs_find(&conf->pairs, "EndTime"), &conf->pairs);
    else if (!conf->scontrol && !is_one_of("DownNodes,FrontendName", key))
        read_settings(conf);
}

/* Slurm refuses a line with a word that is in no Key=value, such as the rest of a value that has a
 * blank in it. */
static void check_words(struct conf *conf, struct span record)
{
    struct span rest = record;
    for (bool more = true; more;) {
        struct span next = span_trim(rest);
        struct conf_pair pair;
        more = take_pair(&rest, false, &pair);
        if (!next.length || *next.at == '#' || (more && pair.key.at == next.at))
            continue;
        description_fault(conf->description, FAULT_VALUE, span_take_word(&next),
                          "a word is not part of any Key=value");
        return;
    }
}

static int read_records(struct input *input, const conf_records *records,
                        struct site_description *description, bool scontrol, struct error *error)
{
    struct conf conf = {description, .scontrol = scontrol};
    uint32_t first_source = input->source;
    for (enum pass pass = NODES; pass <= THE_REST; pass++) {
        EACH (record, *records) {
            size_t size = site_size(description->site);
            input->source = record->source;
            description->line = record->line;
            if (pass == NODES && !scontrol)
                check_words(&conf, record->text);
            read_record(&conf, record->text, pass);
            input_source(input)->site_rows += site_size(description->site) - size;
        }
    }
    input->source = first_source;
    free(conf.pairs.items);
    free(conf.node_defaults.items);
    free(conf.partition_defaults.items);
    free(conf.sets.items);
    arena_release(&conf.texts);
    return description_finish(description, 0, error);
}

static int read_whole_conf(struct input *input, const conf_records *records, struct error *error)
{
    struct site_description description;
    description_init(&description, input);
    return read_records(input, records, &description, false, error);
}

int slurm_conf_finish(struct ingest *ingest, struct error *error)
{
    return conf_files_read(ingest, read_whole_conf, error);
}

/* A line of `scontrol show config`, whose value may hold blanks. Keys such as BOOT_TIME are state,
 * not settings, and one that slurm.conf may repeat has an index, as SlurmctldHost[0]. */
static void read_config_line(struct site_description *description, struct span line)
{
    struct span word = span_take_word(&line), key = span_take(&word, '[');
    line = span_trim(line);
    if (!span_eat(&line, '=') || (span_find(key, '_') && !span_is(key, "SLURM_VERSION")))
        return;
    if (!span_is(key, "JobDefaults"))
        describe_setting(description, key, span_trim(line));
    while (span_is(key, "JobDefaults") && line.length) {
        struct span value = span_trim(span_take(&line, ',')), name = span_take(&value, '=');
        describe_setting(description, name, value);
    }
}

/* Takes what scontrol printed at one time off `rest`: all up to a second configuration. Its
 * settings are read at once, but for those under a later heading, which are of other files. */
static void take_showing(struct site_description *description, struct span *rest, size_t *lines,
                         conf_records *records)
{
    bool titled = false, in_settings = false;
    while (rest->length && !(titled && span_starts(*rest, CONFIG_TITLE))) {
        struct span record = span_take_line(rest);
        description->line = ++*lines;
        for (; span_starts(*rest, " ") || span_starts(*rest, "\t"); ++*lines)
            record = span_between(record.at, span_end(span_take_line(rest)));
        if (span_starts(record, CONFIG_TITLE)) {
            note_time(description, span_trim(span_skip(record, strlen(CONFIG_TITLE))),
                      &description->seen);
            titled = in_settings = true;
        } else if (span_ends(span_trim(record), "onfiguration:")) {
            in_settings = false;
        } else if (in_settings) {
            read_config_line(description, record);
        }
        PUSH(*records, (struct conf_record){record, description->input->source, description->line});
    }
}

static int read_scontrol(struct input *input, struct span rest, struct error *error)
{
    conf_records records = {0};
    int status = 0;
    input_source(input)->format = "scontrol show";
    for (size_t lines = 0; !status && rest.length; records.count = 0) {
        struct site_description description;
        description_init(&description, input);
        take_showing(&description, &rest, &lines, &records);
        status = read_records(input, &records, &description, true, error);
    }
    free(records.items);
    return status;
}

/* `sacctmgr show config` starts as scontrol's does, with a few settings of slurm.conf. */
static void parse_slurmdbd(struct site_description *description, struct span text)
{
    struct rule_subject all = describe_subject(description, "slurmdbd", span_of(""));
    bool own = false;
    note_time(description,
              span_trim(span_skip(span_take_line(&(struct span){text.at, text.length}),
                                  strlen(CONFIG_TITLE))),
              &description->seen);
    input_source(description->input)->format = "sacctmgr show config";
    while (text.length) {
        struct span value = span_take_line(&text), key = span_trim(span_take(&value, '='));
        description->line++;
        own |= span_is(key, SLURMDBD_TITLE);
        if (own && span_is(key, "PrivateData"))
            description_set(description, all, key, span_trim(value));
    }
}

static bool is_from_scontrol(struct span text)
{
    for (struct span rest = text; rest.length;) {
        struct span line = span_trim(span_take_line(&rest));
        if (!span_starts(line, "#") &&
            (span_contains(line, "CPUTot=") || span_contains(line, "TotalNodes=") ||
             span_starts(line, CONFIG_TITLE) || span_starts(line, "ReservationName=") ||
             span_is(line, NO_RESERVATIONS)))
            return true;
    }
    return false;
}

static int read_conf(struct input *input, struct error *error)
{
    struct span text;
    if (description_text(input->stream, &text, error))
        return -1;
    if (span_starts(text, CONFIG_TITLE) && span_contains(text, SLURMDBD_TITLE))
        return description_read(input, parse_slurmdbd, error);
    if (is_from_scontrol(text))
        return read_scontrol(input, text, error);
    conf_files_add(input, text);
    return 0;
}

/* A job's name or command line could quote anything, so the first line must be of this kind too. A
 * file that is only included may have nothing but settings; slurmdbd.conf shares a few of them. */
static bool recognise(const struct input *input)
{
    enum { MOST_LINES_COUNTED = 500 };
    size_t lines = 0, settings = 0;
    for (struct span rest = input->head; rest.length;) {
        struct span line = span_trim(span_take_line(&rest)), after = line;
        if (!line.length || line.at[0] == '#')
            continue;
        struct span key = span_trim(span_take(&after, '='));
        if (!lines && (span_starts(line, CONFIG_TITLE) || span_is(line, NO_RESERVATIONS)))
            return true;
        if (is_one_of("PartitionName,ClusterName,NodeSet,ReservationName", key) ||
            (span_is_nocase(key, "NodeName") && !span_contains(after, " Name=") &&
             !span_contains(after, " AutoDetect=")))
            return span_find(line, '=');
        bool plain = key.length, includes = conf_include_path(line).length;
        for (size_t i = 0; i < key.length; i++)
            plain &= is_letter(key.at[i]) || is_digit(key.at[i]);
        if ((!lines && !plain && !includes) || is_one_of("DbdHost,StorageType", key))
            return false;
        if (lines < MOST_LINES_COUNTED) {
            settings += includes || span_is_nocase(key, "DownNodes") ||
                        (after.length && rule_key_find("config", key).form != FORM_UNKNOWN);
            lines++;
        }
    }
    return 2 * settings > lines;
}

const struct input_format slurm_conf_format = {"slurm.conf", recognise, read_conf};
