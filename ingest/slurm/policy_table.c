/* The tables of `sacctmgr show qos`, `show assoc` and `show reservation`, and of sshare: delimited,
 * or in fixed widths. One file may hold several, each under its header. */
#include "ingest/formats.h"
#include "ingest/slurm/describe.h"
#include "ingest/table/split.h"

#define CUT_ADVICE " was cut to its column's width; -P cuts nothing"

/* The columns that say what a row is about. All others are keys of rules. */
enum role { CLUSTER, NAME, ACCOUNT, USER, PARTITION, START, END, ROLE_COUNT };

static const char *const role_titles[ROLE_COUNT] = {"Cluster",   "Name",      "Account", "User",
                                                    "Partition", "TimeStart", "TimeEnd"};

#define ROLE(name) (1u << (name))

/* A table is of the first type whose columns it has. Logs of jobs have Account, User, Partition,
 * QOS and Priority too, so those alone are not enough. */
static const struct table_type {
    const char *kind, *format;
    unsigned needed, optional; /* roles */
    const char *common;        /* keys that do not show the type */
} types[] = {
    {"reservation", "sacctmgr show reservation", ROLE(NAME) | ROLE(START) | ROLE(END),
     ROLE(CLUSTER), NULL},
    /* With no names its rows are rejected, but are not taken for outages. */
    {"reservation", "sacctmgr show reservation", ROLE(START) | ROLE(END), ROLE(CLUSTER),
     "ID,Comment,TRES,NodeName,NodeNames,Nodes,Partition"},
    {"usage", "sshare", ROLE(ACCOUNT) | ROLE(USER), ROLE(CLUSTER) | ROLE(PARTITION),
     "ID,FairShare,GrpTRESMins"},
    {"association", "sacctmgr show assoc", ROLE(ACCOUNT) | ROLE(USER),
     ROLE(CLUSTER) | ROLE(PARTITION), "ID,QOS,Priority,Comment,Flags"},
    {"qos", "sacctmgr show qos", ROLE(NAME), 0, "ID,Flags"},
};

struct policy_table {
    const struct table_type *type;
    struct dialect dialect;
    struct cell_list titles, cells;
    struct rule_key keys[MOST_COLUMNS];
    int places[ROLE_COUNT];    /* -1 for a column that it lacks */
    size_t rows;               /* so far under this header */
    bool indented;             /* the indentation of accounts shows the tree */
    ARRAY(struct span) path;   /* the accounts down to the last one; one that was cut is empty */
    struct span cut_cluster;   /* the name of its only cluster, if that was cut */
    struct numbering subjects; /* those of its rows so far */
    struct arena scratch;
};

static bool fits_type(struct policy_table *table, const struct table_type *type)
{
    unsigned roles = 0;
    size_t unknown = 0, telling = 0;
    for (int role = 0; role < ROLE_COUNT; role++)
        table->places[role] = -1;
    for (size_t i = 0; i < table->titles.count; i++) {
        struct span title = table->titles.items[i];
        int role = 0;
        while (role < ROLE_COUNT && !((type->needed | type->optional) & ROLE(role) &&
                                      spelled_alike(span_of(role_titles[role]), title)))
            role++;
        bool is_key = role == ROLE_COUNT && title.length;
        table->keys[i] =
            is_key ? rule_key_find(type->kind, title) : (struct rule_key){.form = FORM_IGNORED};
        if (role < ROLE_COUNT) {
            roles |= ROLE(role);
            table->places[role] = (int)i;
        }
        if (is_one_of("JobID,JobIDRaw,JobName,Submit,Start,End,Elapsed,State", title))
            return false;
        unknown += table->keys[i].form == FORM_UNKNOWN;
        telling += is_key && table->keys[i].form != FORM_UNKNOWN && type->common &&
                   !is_one_of(type->common, title);
    }
    return (roles & type->needed) == type->needed && (telling || !type->common) &&
           4 * unknown <= table->titles.count;
}

/* If the line is a header, starts its table, and takes any line of dashes off `rest`. */
static bool take_header(struct policy_table *table, struct span line, struct span *rest)
{
    struct span after = *rest;
    table->type = NULL;
    if (!dialect_from_header(&table->dialect, line, &after))
        return false;
    split_line(&table->dialect, line, &table->titles, &table->scratch);
    if (table->titles.count >= MOST_COLUMNS)
        return false;
    EACH (title, table->titles)
        *title = span_trim(*title);
    for (size_t i = 0; i < COUNT_OF(types) && !table->type; i++)
        table->type = fits_type(table, &types[i]) ? &types[i] : NULL;
    *rest = table->type ? after : *rest;
    table->rows = table->path.count = 0;
    return table->type;
}

/* A number that is too long for its column is not cut, and moves the rest of the line. */
static void split_row(struct policy_table *table, struct span line)
{
    const struct dialect *dialect = &table->dialect;
    if (!dialect->width_count) {
        split_line(dialect, line, &table->cells, &table->scratch);
        return;
    }
    table->cells.count = table->titles.count;
    for (size_t i = 0, shift = 0; i < table->titles.count; i++) {
        size_t from = dialect->starts[i] + shift, to = from + dialect->widths[i];
        for (; to < line.length && !is_blank(line.at[to]); to++)
            shift++;
        table->cells.items[i] = span_between(line.at + (from < line.length ? from : line.length),
                                             line.at + (to < line.length ? to : line.length));
    }
}

static struct span cell_for(const struct policy_table *table, enum role role)
{
    return table->places[role] < 0 ? span_of("")
                                   : span_trim(table->cells.items[table->places[role]]);
}

static bool is_cut(const struct policy_table *table, struct span text)
{
    return table->dialect.width_count && span_ends(text, "+");
}

/* The account above this row's, if the indentation shows it. Only a tree starts at the margin. */
static struct span parent_by_indentation(struct policy_table *table)
{
    struct span cell = table->cells.items[table->places[ACCOUNT]], name = span_trim(cell);
    size_t depth = (size_t)(name.at - cell.at);
    if (!table->rows)
        table->indented = !depth && name.length &&
                          (!table->dialect.width_count ||
                           name.length < table->dialect.widths[table->places[ACCOUNT]]);
    if (!table->indented || cell_for(table, USER).length || depth > table->path.count)
        return span_of("");
    table->path.count = depth;
    PUSH(table->path, is_cut(table, name) ? span_of("") : name);
    return depth ? table->path.items[depth - 1] : span_of("");
}

/* Of a cut list of limits or flags, the whole items still hold. Part of a list of allowed QOS or of
 * reserved nodes would say something else. */
static struct span uncut_value(struct policy_table *table, struct site_description *description,
                               size_t at)
{
    struct span value = span_trim(table->cells.items[at]);
    struct rule_key key = table->keys[at];
    if (!is_cut(table, value))
        return value;
    char *cause = xformat("%.*s" CUT_ADVICE, SPAN_BRIEF(key.name));
    description_fault(description, FAULT_VALUE, value, cause);
    free(cause);
    const char *comma = memrchr(value.at, ',', value.length);
    bool divisible = key.form == FORM_TRES || is_one_of("Flags,Preempt", key.name);
    return divisible && comma ? span_between(value.at, comma) : span_of("");
}

static void read_reservation(struct policy_table *table, struct site_description *description)
{
    conf_pairs pairs = {0};
    for (size_t i = 0; i < table->titles.count; i++)
        if (table->keys[i].form > FORM_IGNORED)
            PUSH(pairs,
                 (struct conf_pair){table->titles.items[i], uncut_value(table, description, i)});
    describe_reservation(description, cell_for(table, NAME), cell_for(table, START),
                         cell_for(table, END), &pairs);
    free(pairs.items);
}

/* Whether the row's names are whole. Records a fault if they are not. */
static bool admit_names(struct policy_table *table, struct site_description *description,
                        struct span line)
{
    for (enum role role = CLUSTER; role <= PARTITION; role++) {
        struct span name = cell_for(table, role);
        bool needed = (role == NAME || role == ACCOUNT) && table->type->needed & ROLE(role);
        if (is_cut(table, name) && !(role == CLUSTER && span_equals(name, table->cut_cluster))) {
            description_fault(description, FAULT_REJECTED, name, "a name" CUT_ADVICE);
            return false;
        }
        if ((needed && !name.length) || span_find(name, '|')) {
            description_fault(description, FAULT_REJECTED, line, "a name is missing or malformed");
            return false;
        }
    }
    return true;
}

/* Without the column Partition, a user has a row for each partition, and all look alike. Their
 * usage adds up, but their limits cannot. */
static void read_repeated_row(struct policy_table *table, struct site_description *description,
                              struct rule_subject subject, struct span line)
{
    if (strcmp(subject.kind, "usage") != 0 || table->places[PARTITION] >= 0 ||
        !cell_for(table, USER).length) {
        description_fault(description, FAULT_REJECTED, line,
                          "a row has the names of an earlier one, as when the column Partition or "
                          "Cluster is left out");
        return;
    }
    for (size_t i = 0; i < table->titles.count; i++) {
        struct span key = table->keys[i].name;
        double before, own;
        if (!span_is(key, "RawUsage") ||
            !span_number(span_of(description_get(description, subject, key)), &before))
            continue;
        describe_rule(description, subject, table->keys[i], uncut_value(table, description, i));
        char *sum =
            xformat("%.0f", span_number(span_of(description_get(description, subject, key)), &own)
                                ? before + own
                                : before);
        description_set(description, subject, key, span_of(sum));
        free(sum);
    }
}

static void read_row(struct policy_table *table, struct site_description *description,
                     struct span line)
{
    const struct table_type *type = table->type;
    struct span parent = table->places[ACCOUNT] >= 0 ? parent_by_indentation(table) : span_of("");
    struct span cluster = cell_for(table, CLUSTER);
    table->rows++;
    if (!admit_names(table, description, line))
        return;
    if (table->places[CLUSTER] >= 0)
        description->rules_cluster =
            is_cut(table, cluster) ? "" : site_text(description->site, cluster);
    if (table->places[START] >= 0) {
        read_reservation(table, description);
        return;
    }
    struct rule_subject subject =
        table->places[NAME] >= 0
            ? describe_subject(description, type->kind, cell_for(table, NAME))
            : describe_association(description, type->kind, cell_for(table, ACCOUNT),
                                   cell_for(table, USER), cell_for(table, PARTITION));
    uint32_t earlier = table->subjects.count;
    uint64_t key = key_mix(key_mix(0, (double)(uintptr_t)subject.name), (double)span_hash(cluster));
    if (numbering_add(&table->subjects, key) < earlier) {
        read_repeated_row(table, description, subject, line);
        return;
    }
    if (parent.length)
        description_set(description, subject, span_of("Parent"), parent);
    for (size_t i = 0; i < table->titles.count; i++) {
        bool of_user = span_is(table->keys[i].name, "Parent") && cell_for(table, USER).length;
        if (table->keys[i].form <= FORM_IGNORED || of_user)
            continue;
        struct span value = uncut_value(table, description, i);
        if (value.length)
            describe_rule(description, subject, table->keys[i], value);
    }
}

/* Whether a line could be a header, which is cheaper to ask than take_header. */
static bool has_titles(struct span line)
{
    static const char *const words[] = {"name", "account"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        for (size_t at = 0, length = strlen(words[i]); at + length <= line.length; at++)
            if (span_is_nocase((struct span){line.at + at, length}, words[i]))
                return true;
    return false;
}

static bool starts_table(struct span line, struct span rest)
{
    struct policy_table *trial = has_titles(line) ? xcalloc(1, sizeof(*trial)) : NULL;
    bool starts = trial && take_header(trial, line, &rest);
    if (trial)
        arena_release(&trial->scratch);
    free(trial);
    return starts;
}

/* A cut name of a cluster can stand for "any cluster" only if the table has no other. */
static struct span find_cut_cluster(struct policy_table *table, struct span rest)
{
    struct span only = span_of("");
    while (table->dialect.width_count && rest.length) {
        struct span line = span_take_line(&rest);
        if (starts_table(line, rest))
            break;
        split_row(table, line);
        struct span name = cell_for(table, CLUSTER);
        if (name.length && (!is_cut(table, name) || (only.length && !span_equals(name, only))))
            return span_of("");
        only = name.length ? name : only;
    }
    return only;
}

static void start_table(struct policy_table *table, struct site_description *description,
                        struct span line, struct span *rest)
{
    take_header(table, line, rest);
    numbering_release(&table->subjects);
    input_source(description->input)->format = table->type->format;
    for (size_t i = 0; i < table->titles.count; i++)
        if (table->keys[i].form == FORM_UNKNOWN)
            description_fault(description, FAULT_NOTICE, table->titles.items[i],
                              "a column is not known, and is passed over");
    table->cut_cluster = find_cut_cluster(table, *rest);
    if (table->cut_cluster.length)
        description_fault(description, FAULT_NOTICE, table->cut_cluster,
                          "these rules are taken to hold in any cluster, as its name" CUT_ADVICE);
    description->line += table->dialect.width_count > 0;
}

/* Spreadsheets add empty rows and columns. */
static size_t count_filled(const struct cell_list *cells)
{
    size_t count = cells->count;
    while (count && count <= MOST_CELLS && !span_trim(cells->items[count - 1]).length)
        count--;
    return count;
}

static void parse_tables(struct site_description *description, struct span rest)
{
    struct policy_table *table = xcalloc(1, sizeof(*table));
    const char *named_cluster = "";
    while (rest.length) {
        struct span line = span_take_line(&rest);
        description->line++;
        if (span_starts(line, "CLUSTER: ")) {
            /* sshare -M prints this before each cluster's table. */
            named_cluster =
                site_text(description->site, span_trim(span_skip(line, strlen("CLUSTER: "))));
        } else if (starts_table(line, rest)) {
            description->rules_cluster = named_cluster;
            start_table(table, description, line, &rest);
        } else if (table->type && !span_starts(line, "#")) {
            split_row(table, line);
            size_t filled = count_filled(&table->cells);
            if (filled &&
                (filled > table->titles.count || table->cells.count < count_filled(&table->titles)))
                description_fault(description, FAULT_REJECTED, line,
                                  "not as many fields as the header has");
            else if (filled)
                read_row(table, description, line);
        }
    }
    free(table->path.items);
    numbering_release(&table->subjects);
    arena_release(&table->scratch);
    free(table);
}

static int read_tables(struct input *input, struct error *error)
{
    return description_read(input, parse_tables, error);
}

static bool recognise(const struct input *input)
{
    struct span rest = input->head;
    for (int tried = 0; tried < 10 && rest.length; tried++) {
        struct span line = span_take_line(&rest);
        if (starts_table(line, rest))
            return true;
    }
    return false;
}

const struct input_format policy_table_format = {"sacctmgr show", recognise, read_tables};
