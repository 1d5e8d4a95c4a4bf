/* The file that `sacctmgr dump` writes and `sacctmgr load` reads: lines such as
 * User - 'ann':Fairshare=2, each of which belongs to the last Parent. */
#include "ingest/formats.h"
#include "ingest/slurm/describe.h"

#define LINE_KINDS "Cluster,Machine,Parent,Account,Project,User,QOS"

/* What an association takes from its parent unless it has its own; TRES are taken one by one. */
#define INHERITED_KEYS                                                                  \
    "Priority,DefaultQOS,MaxJobs,MaxJobsAccrue,MaxSubmitJobs,MaxWall,MinPrioThreshold," \
    "MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxTRESRunMins"

struct dump {
    struct site_description *description;
    struct span parent;
    conf_pairs pairs; /* of the current line */
};

/* Takes "Kind -" off a line. The kind is empty if the line does not start so. */
static struct span take_kind(struct span *line)
{
    struct span kind = span_trim(span_take(line, '-'));
    *line = span_trim(*line);
    return line->length && is_one_of(LINE_KINDS, kind) ? kind : span_of("");
}

/* Whether the colon that `after` follows is inside the value, as in gres/gpu:a100=2 or 12:00:00. */
static bool continues_value(struct span value, struct span after)
{
    const char *comma = memrchr(value.at, ',', value.length);
    struct span last = comma ? span_between(comma + 1, span_end(value)) : value;
    return (span_find(last, '/') && !span_find(last, '=')) || (after.length && is_digit(*after.at));
}

/* Takes a value and the colon after it off `rest`. False if a quote is never closed. */
static bool take_value(struct span *rest, struct span *value)
{
    *rest = span_trim(*rest);
    if (span_starts(*rest, "'") || span_starts(*rest, "\"")) {
        /* A description may have an apostrophe in it. */
        for (size_t at = 1; at < rest->length; at++) {
            struct span after = span_trim(span_skip(*rest, at + 1));
            if (rest->at[at] == *rest->at &&
                (!after.length || *after.at == '#' || span_eat(&after, ':'))) {
                *value = (struct span){rest->at + 1, at - 1};
                *rest = after;
                return true;
            }
        }
        return false;
    }
    *value = span_take(rest, ':');
    while (rest->length && continues_value(*value, *rest))
        *value = span_between(value->at, span_end(span_take(rest, ':')));
    if (span_find(*value, '#'))
        *rest = span_skip(*rest, rest->length);
    *value = span_trim(span_take(value, '#'));
    return true;
}

/* Returns the cause if the line is malformed, else null. */
static const char *split_options(struct dump *dump, struct span rest, struct span *name)
{
    dump->pairs.count = 0;
    if (!take_value(&rest, name))
        return "a quote is not closed";
    while ((rest = span_trim(rest)).length && *rest.at != '#') {
        struct conf_pair pair;
        bool has_value = span_find(rest, '=');
        pair.key = span_trim(span_take(&rest, '='));
        if (!has_value || !pair.key.length || span_find(pair.key, ':'))
            return "an option is not Key=value";
        if (!take_value(&rest, &pair.value))
            return "a quote is not closed";
        PUSH(dump->pairs, pair);
    }
    return name->length && !span_find(*name, '|') ? NULL : "a name is missing or malformed";
}

/* QOS='+high,-normal' and QOS+=high change the list of the parent. */
static void read_qos_list(struct dump *dump, struct rule_subject subject, struct conf_pair pair)
{
    struct site_description *description = dump->description;
    struct strbuf list = {0}, kept = {0};
    bool replaced = false;
    strbuf_adds(&list, description_get(description, subject, span_of("QOS")));
    for (struct span rest = pair.value; rest.length;) {
        struct span name = span_trim(span_take(&rest, ','));
        bool adds = span_eat(&name, '+') || span_ends(pair.key, "+");
        bool removes = span_eat(&name, '-') || span_ends(pair.key, "-");
        if (!adds && !removes && !replaced)
            strbuf_cut(&list, 0);
        replaced |= !adds && !removes;
        strbuf_cut(&kept, 0);
        for (struct span others = strbuf_span(&list); others.length;) {
            struct span other = span_take(&others, ',');
            if (!span_equals(other, name))
                strbuf_addf(&kept, "%.*s,", (int)other.length, other.at);
        }
        rule_lists_unite(&list, strbuf_span(&kept), removes ? span_of("") : name);
    }
    describe_rule(description, subject, rule_key_find("association", span_of("QOS")),
                  strbuf_span(&list));
    strbuf_release(&list);
    strbuf_release(&kept);
}

static void add_options(struct dump *dump, struct rule_subject subject)
{
    bool association = !strcmp(subject.kind, "association");
    EACH (pair, dump->pairs) {
        struct rule_key key = rule_key_find(subject.kind, pair->key);
        if (association && is_one_of("QOS,QOS+,QOS-,QOSLevel", pair->key))
            read_qos_list(dump, subject, *pair);
        else if (key.form != FORM_UNKNOWN)
            describe_rule(dump->description, subject, key, pair->value);
        else if (!span_is_nocase(pair->key, "Partition"))
            description_fault(dump->description, FAULT_VALUE, pair->key,
                              "an option is not one of sacctmgr's");
    }
}

static void inherit_limits(struct site_description *description, struct rule_subject subject,
                           struct rule_subject parent)
{
    struct strbuf value = {0};
    for (struct span keys = span_of(INHERITED_KEYS); keys.length;) {
        struct span key = span_take(&keys, ',');
        struct span own = span_of(description_get(description, subject, key));
        struct span inherited = span_of(description_get(description, parent, key));
        if (own.length && !span_contains(key, "TRES"))
            continue;
        rule_lists_unite(&value, own, inherited);
        description_set(description, subject, key, strbuf_span(&value));
    }
    strbuf_release(&value);
}

static struct rule_subject account_named(struct site_description *description, struct span name)
{
    return describe_association(description, "association", name, span_of(""), span_of(""));
}

static void read_association(struct dump *dump, bool is_user, struct span name)
{
    struct site_description *description = dump->description;
    struct span partition = pairs_find(&dump->pairs, "Partition");
    struct rule_subject parent = account_named(description, dump->parent);
    struct rule_subject subject =
        is_user ? describe_association(description, "association", dump->parent, name,
                                       partition.at ? partition : span_of(""))
                : account_named(description, name);
    if (!is_user && subject.name != parent.name)
        description_set(description, subject, span_of("Parent"), dump->parent);
    description_set(description, subject, span_of("QOS"),
                    span_of(description_get(description, parent, span_of("QOS"))));
    add_options(dump, subject);
    inherit_limits(description, subject, parent);
}

static void read_line(struct dump *dump, struct span line)
{
    struct site_description *description = dump->description;
    struct span rest = line, kind = take_kind(&rest), name;
    const char *malformed =
        kind.length ? split_options(dump, rest, &name)
                    : "a line does not start with Cluster, Parent, Account, User or QOS and a dash";
    bool starts_parent = is_one_of("Cluster,Machine,Parent", kind);
    if (malformed) {
        description_fault(description, FAULT_REJECTED, line, malformed);
        dump->parent = starts_parent ? span_of("") : dump->parent;
    } else if (is_one_of("Cluster,Machine", kind)) {
        description->rules_cluster = description->cluster = site_text(description->site, name);
        dump->parent = span_of("root");
        add_options(dump, account_named(description, dump->parent));
    } else if (starts_parent) {
        dump->parent = name;
        if (!span_is(name, "root") &&
            !*description_get(description, account_named(description, name), span_of("Parent")))
            description_fault(
                description, FAULT_VALUE, name,
                "a Parent has no Account line before it, and so no place in the tree");
    } else if (span_is_nocase(kind, "QOS")) {
        add_options(dump, describe_subject(description, "qos", name));
    } else if (!dump->parent.length) {
        description_fault(description, FAULT_REJECTED, line,
                          "no Cluster or Parent line is in force");
    } else {
        read_association(dump, span_is_nocase(kind, "User"), name);
    }
}

static void parse_dump(struct site_description *description, struct span rest)
{
    struct dump dump = {description, .parent = span_of("")};
    while (rest.length) {
        struct span line = span_trim(span_take_line(&rest));
        description->line++;
        if (line.length && *line.at != '#')
            read_line(&dump, line);
    }
    free(dump.pairs.items);
}

static int read_dump(struct input *input, struct error *error)
{
    return description_read(input, parse_dump, error);
}

/* A heading such as "Cluster - monthly report" has blanks in what would be the name. */
static bool starts_dump(struct span line)
{
    struct span name;
    return is_one_of("Cluster,Machine,QOS,Parent", take_kind(&line)) && take_value(&line, &name) &&
           !span_find(name, ' ') && !span_find(name, ',');
}

static bool recognise(const struct input *input)
{
    return input_has_record(input, '#', 1, starts_dump);
}

const struct input_format sacctmgr_dump_format = {"sacctmgr dump", recognise, read_dump};
