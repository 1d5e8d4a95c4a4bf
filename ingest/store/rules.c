#include "ingest/store/rules.h"

#include "ingest/merge/site_rules.h"
#include "ingest/slurm/rule_values.h"

/* A row of the table `rules`: the rule held over [rule.seen, until). */
struct stored_rule {
    struct site_rule rule;
    double until; /* INFINITY if it still holds */
};

typedef ARRAY(struct stored_rule) stored_rules;

static const char *column_text(struct site *site, sqlite3_stmt *statement, int column)
{
    return site_text(site, span_of(sql_column_text(statement, column)));
}

/* Replaces `rows` by those of a query for cluster, kind, subject, key, value, seen and until. */
static void select_rules(struct database *database, sqlite3_stmt *query, struct site *site,
                         stored_rules *rows)
{
    rows->count = 0;
    while (database_step(database, query))
        PUSH(*rows, (struct stored_rule){{column_text(site, query, 0), column_text(site, query, 1),
                                          column_text(site, query, 2), column_text(site, query, 3),
                                          column_text(site, query, 4),
                                          greater(sql_column_number(query, 5), 0)},
                                         or_else(sql_column_number(query, 6), INFINITY)});
}

/* Adds the rules that held at `date`. */
static void add_snapshot(struct site *site, const struct stored_rule *rows, size_t count,
                         double date)
{
    for (size_t i = 0; i < count; i++) {
        struct site_rule rule = rows[i].rule;
        if (rule.seen <= date && date < rows[i].until) {
            rule.seen = date;
            PUSH(site->rules, rule);
        }
    }
}

/* The rows are those of one cluster and kind. The snapshot of the last dump is added even if it
 * changed nothing, since another source may have one from before it. */
static void add_snapshots(struct site *site, const struct stored_rule *rows, size_t count,
                          double last)
{
    ARRAY(double) dates = {0};
    PUSH(dates, last);
    for (size_t i = 0; i < count; i++) {
        PUSH(dates, rows[i].rule.seen);
        PUSH(dates, isfinite(rows[i].until) ? rows[i].until : MISSING);
    }
    dates.count = sort_values(dates.items, dates.count);
    EACH (date, dates)
        if (date == dates.items || *date > date[-1])
            add_snapshot(site, rows, count, *date);
    free(dates.items);
}

/* A row of `options` has the last date at which its value held, or 0. So it is taken to have held
 * from just after the last date of the value before it, and until just after its own, if any later
 * dump lacks it. The rows are sorted by key and date. */
static void date_options(struct stored_rule *rows, size_t count)
{
    double first = INFINITY, first_dated = INFINITY, last = 0;
    for (size_t i = 0; i < count; i++) {
        first = lesser(first, rows[i].rule.seen);
        first_dated = rows[i].rule.seen ? lesser(first_dated, rows[i].rule.seen) : first_dated;
        last = greater(last, rows[i].rule.seen);
    }
    for (size_t i = 0; i < count; i++) {
        double seen = rows[i].rule.seen;
        rows[i].until = seen == last ? INFINITY : seen ? seen + 1 : first_dated;
    }
    for (size_t i = 0; i < count; i++) {
        struct site_rule *rule = &rows[i].rule;
        const struct stored_rule *before = &rows[i ? i - 1 : 0];
        bool follows = i && before->rule.subject == rule->subject && before->rule.key == rule->key;
        rule->seen = !follows                        ? first
                     : before->until < rows[i].until ? before->until
                                                     : before->rule.seen;
    }
}

/* Gives the rows of `options` the spelling of rules, and drops those that are none. */
static void respell_options(struct site *site, stored_rules *rows)
{
    struct strbuf value = {0};
    size_t kept = 0;
    EACH (row, *rows) {
        struct site_rule *rule = &row->rule;
        struct span spelling = span_of(rule->key);
        struct rule_key key = rule_key_find(rule->kind, span_take(&spelling, '['));
        key.form = span_is(key.name, "Nodes") ? FORM_TEXT : key.form;
        rule_value_parse(key, span_of(rule->value), &value);
        rule->key = site_text(site, key.name);
        rule->value = site_text(site, strbuf_span(&value));
        if (value.length)
            rows->items[kept++] = *row;
    }
    rows->count = kept;
    strbuf_release(&value);
}

void store_load_rules(struct database *database, struct site *site)
{
    bool old = database->version < FIRST_VERSION_WITH_RULES;
    stored_rules rows = {0};
    select_rules(database,
                 database_prepare(database, old ? "select_options" : "select_rules", NULL), site,
                 &rows);
    if (old)
        respell_options(site, &rows);
    sqlite3_stmt *last = old ? NULL : database_prepare(database, "last_snapshot", NULL);
    for (size_t from = 0, to; from < rows.count; from = to) {
        const struct site_rule *first = &rows.items[from].rule;
        for (to = from + 1; to < rows.count && rules_share_kind(first, &rows.items[to].rule);)
            to++;
        if (old)
            date_options(rows.items + from, to - from);
        if (strcmp(first->kind, "reservation") != 0)
            add_snapshots(site, rows.items + from, to - from,
                          old ? MISSING
                              : database_number(database, BIND(last, sql_text(first->cluster),
                                                               sql_text(first->kind))));
        else
            for (size_t i = from; i < to; i++)
                PUSH(site->rules, rows.items[i].rule);
    }
    free(rows.items);
}

struct writer {
    struct database *database;
    struct site *site;
    double undated;
    sqlite3_stmt *next, *has_date, *add_date, *select, *insert, *remove, *end, *backdate;
    sqlite3_stmt *remove_older, *remove_other, *insert_first; /* for reservations */
    stored_rules held;
    struct rule_disputes disputes;
};

/* Runs a statement whose parameters are the columns of `rules`. */
static bool write_rule(struct writer *writer, sqlite3_stmt *statement, const struct site_rule *rule,
                       double until)
{
    database_step(writer->database,
                  BIND(statement, sql_text(rule->cluster), sql_text(rule->kind),
                       sql_text(rule->subject), sql_text(rule->key), sql_text(rule->value),
                       sql_number(rule->seen), sql_number(isfinite(until) ? until : MISSING)));
    return !writer->database->failed && sqlite3_changes(writer->database->sqlite);
}

/* Takes [from, to) out of the time for which a stored rule held. */
static void interrupt_rule(struct writer *writer, struct stored_rule old, double from, double to)
{
    write_rule(writer, old.rule.seen < from ? writer->end : writer->remove, &old.rule, from);
    old.rule.seen = to;
    if (to < old.until)
        write_rule(writer, writer->insert, &old.rule, old.until);
}

/* The snapshot replaces what held from its date until that of the next dump; or, if the store has a
 * dump of the same date, unites with it. */
static void write_snapshot(struct writer *writer, struct site_rules snapshot)
{
    struct database *database = writer->database;
    const struct site_rule *rule = snapshot.items, *end = rule + snapshot.count;
    const struct sql_value which[] = {sql_text(rule->cluster), sql_text(rule->kind),
                                      sql_number(rule->seen)};
    double date = rule->seen;
    bool unites =
        database_number(database, sql_bind(writer->has_date, which, COUNT_OF(which), NULL)) > 0;
    bool changed = false;
    double next = or_else(
        database_number(database, sql_bind(writer->next, which, COUNT_OF(which), NULL)), INFINITY);
    select_rules(database, sql_bind(writer->select, which, COUNT_OF(which), NULL), writer->site,
                 &writer->held);
    for (size_t at = 0; at < writer->held.count || rule < end;) {
        const struct stored_rule *old = at < writer->held.count ? &writer->held.items[at] : NULL;
        int order = !old ? 1 : rule == end ? -1 : strcmp(old->rule.subject, rule->subject);
        order = order ? order : strcmp(old->rule.key, rule->key);
        bool stays = order < 0 && unites;
        if (!order)
            stays = !strcmp(old->rule.value,
                            unites ? rule_settle(&writer->disputes, &old->rule, rule->value)
                                   : rule->value);
        if (order <= 0 && !stays)
            interrupt_rule(writer, *old, date, next);
        if (order >= 0 && !stays &&
            !(isfinite(next) && write_rule(writer, writer->backdate, rule, next)))
            write_rule(writer, writer->insert, rule, next);
        changed |= !stays;
        at += order <= 0;
        rule += order >= 0;
    }
    if (!unites && (changed || date != writer->undated))
        database_step(database, sql_bind(writer->add_date, which, COUNT_OF(which), NULL));
}

/* Each key of a reservation has one row, from the latest dump that has it. */
static void write_reservations(struct writer *writer, struct site_rules snapshot)
{
    EACH (rule, snapshot) {
        write_rule(writer,
                   rule->seen == writer->undated ? writer->remove_other : writer->remove_older,
                   rule, INFINITY);
        write_rule(writer, writer->insert_first, rule, INFINITY);
    }
}

void store_add_rules(struct database *database, struct site *site, double undated,
                     struct provenance *provenance)
{
    struct writer writer = {database,
                            site,
                            undated,
                            .next = database_prepare(database, "next_snapshot", NULL),
                            .has_date = database_prepare(database, "has_snapshot", NULL),
                            .add_date = database_prepare(database, "add_snapshot", NULL),
                            .select = database_prepare(database, "select_rules_at", NULL),
                            .insert = database_prepare(database, "insert_rule", NULL),
                            .remove = database_prepare(database, "delete_rule", NULL),
                            .end = database_prepare(database, "end_rule", NULL),
                            .backdate = database_prepare(database, "backdate_rule", NULL),
                            .remove_older = database_prepare(database, "delete_older_rule", NULL),
                            .remove_other = database_prepare(database, "delete_other_value", NULL),
                            .insert_first = database_prepare(database, "insert_first_rule", NULL)};
    site_rules_unite(site, provenance);
    for (size_t at = 0; at < site->rules.count && !database->failed;) {
        struct site_rules snapshot = rules_snapshot_from(site, at);
        at += snapshot.count;
        (strcmp(snapshot.items->kind, "reservation") ? write_snapshot
                                                     : write_reservations)(&writer, snapshot);
    }
    rule_disputes_note(&writer.disputes, provenance);
    free(writer.held.items);
}

void store_drop_cancelled_reservations(struct database *database, struct site *site,
                                       const char *cluster, double from)
{
    ARRAY(const char *) cancelled = {0};
    struct site_rules fetched = site_rules_at(site, cluster, "reservation", INFINITY);
    sqlite3_stmt *stored =
        QUERY(database, "reservations_from", sql_text(cluster), sql_number(from));
    while (database_step(database, stored))
        if (!site_rules_of(fetched, sql_column_text(stored, 0)).count)
            PUSH(cancelled, column_text(site, stored, 0));
    sqlite3_stmt *deletion = database_prepare(database, "delete_reservation", NULL);
    EACH (subject, cancelled)
        database_step(database, BIND(deletion, sql_text(cluster), sql_text(*subject)));
    free(cancelled.items);
}
