/* When each goal will be missed, as a table and in words. */
#include "report/advise/advise.h"

/* 2026-03; "already"; or "" if it is unknown or beyond the horizon. */
static struct words say_month(const struct zone *zone, double time)
{
    struct words month = isfinite(time) ? say_date(zone, time)
                         : time < 0     ? (struct words){"already"}
                                        : (struct words){""};
    month.text[strlen("2026-03")] = 0;
    return month;
}

static void add_row(struct advice_report *report, const struct outlook *outlook)
{
    const struct zone *zone = &report->query->data->context->zone;
    struct table *table = &report->table;
    table_text(table, outlook->goal->name);
    table_textf(table, "%s=%s", outlook->goal->target.measure,
                say_seconds(outlook->goal->target.wait_s).text);
    TABLE_NUMBERS(table, outlook->figure, outlook->yearly, outlook->yearly_range.low,
                  outlook->yearly_range.high,
                  isinf(outlook->headroom) ? MISSING : outlook->headroom);
    table_textf(table, "%s", say_month(zone, outlook->missed_at).text);
    table_textf(table, "%s", say_month(zone, outlook->missed_range.from).text);
    table_textf(table, "%s", say_month(zone, outlook->missed_range.to).text);
    table_text(table, outlook->changes ? outlook->changes : "");
    TABLE_NUMBERS(table, outlook->cost, outlook->demand_then, outlook->trusted);
}

static void add_when(const struct zone *zone, const struct outlook *outlook, struct strbuf *out)
{
    struct interval range = outlook->missed_range;
    if (!known(outlook->missed_at)) {
        strbuf_adds(out, "is met, but these jobs are too irregular to show a trend; state one, as "
                         "in --growth 20%");
    } else if (outlook->missed_at == -INFINITY) {
        strbuf_adds(out, outlook->headroom > 0 ? "is already missed, at the demand of the log's end"
                                               : "is already missed");
    } else if (isinf(outlook->missed_at)) {
        if (isinf(outlook->headroom))
            strbuf_addf(out, "is still met at %g times the demand", 1 + MOST_GROWTH);
        else if (!(outlook->yearly > 0))
            strbuf_addf(out, "is met with %s of demand to spare, and demand is not rising",
                        say_share(outlook->headroom).text);
        else
            strbuf_addf(
                out, "is not expected to be missed within %g years, as that takes %s more demand",
                HORIZON_S / YEAR_S, say_share(outlook->headroom).text);
        if (isfinite(range.from))
            strbuf_addf(out, ", though it could be missed from %s",
                        say_month(zone, range.from).text);
        else if (range.from < 0)
            strbuf_adds(out, ", though the range allows that it is missed already");
    } else {
        strbuf_addf(out, "will be missed in %s (between %s and %s), at %s more demand",
                    say_month(zone, outlook->missed_at).text,
                    isfinite(range.from) ? say_month(zone, range.from).text : "now",
                    isfinite(range.to) ? say_month(zone, range.to).text : "over five years away",
                    say_share(outlook->headroom).text);
    }
}

static void add_sentence(struct advice_report *report, const struct growth *growth,
                         const struct outlook *outlook)
{
    const struct goal *goal = outlook->goal;
    struct strbuf *out = &report->answer;
    strbuf_addf(out, "The goal of a %s wait of %s%s%s ", goal->target.measure,
                say_seconds(goal->target.wait_s).text, *goal->whose ? " " : "", goal->whose);
    add_when(&report->query->data->context->zone, outlook, out);
    strbuf_addc(out, '.');
    if (!known(growth->stated) && known(outlook->yearly))
        strbuf_addf(out, " Demand changes by %s a year (%s to %s)%s.",
                    say_change(outlook->yearly).text, say_change(outlook->yearly_range.low).text,
                    say_change(outlook->yearly_range.high).text,
                    outlook->yearly_range.low < 0 && outlook->yearly_range.high > 0
                        ? ", which is no clear trend"
                        : "");
    const char *until =
        !known(outlook->lasts_to)
            ? (isfinite(outlook->missed_at) ? "for a year from then" : "for a year from now")
        : isfinite(outlook->lasts_to)
            ? arena_format(&report->texts, "only until %s",
                           say_month(&report->query->data->context->zone, outlook->lasts_to).text)
            : "for less demand than there already is";
    if (outlook->words && outlook->cost > 0)
        strbuf_addf(out, " To meet it %s, at %s more demand than the log's mean%s, %s%s%s.", until,
                    say_share(outlook->demand_then).text,
                    known(outlook->lasts_to) ? ", which is the most that is tried" : "",
                    outlook->words, report->prices->all.count ? " for " : "",
                    report->prices->all.count
                        ? advice_say_cost(report, &growth->experiment->today, outlook->cost)
                        : "");
    else if (!outlook->words && known(outlook->demand_then))
        strbuf_adds(out, " No purchase that was tried meets it for a year; `qwatt advise` without "
                         "--growth tries the rules too.");
    strbuf_adds(out, outlook->trusted ? "\n" : " But the replay is not to be trusted there.\n");
}

void growth_report_make(struct advice_report *report, const struct growth *growth)
{
    enum key key = report->goals->stated.items[0].key != KEY_COUNT
                       ? report->goals->stated.items[0].key
                   : report->goals->by_key.keys.count ? report->goals->by_key.keys.items[0]
                                                      : KEY_PARTITION;
    struct interval period = growth->experiment->workload.period;
    struct table *table = &report->table;
    TABLE_COLUMNS(table, {key_infos[key].name, key_infos[key].label, UNIT_TEXT},
                  {"goal", "Goal", UNIT_TEXT});
    table->key_count = 2;
    TABLE_COLUMNS(table, {"expected_s", "Wait now", UNIT_SECONDS},
                  {"yearly_growth_share", "Growth a year", UNIT_SHARE},
                  {"growth_low", "from", UNIT_SHARE}, {"growth_high", "to", UNIT_SHARE},
                  {"headroom_share", "Headroom", UNIT_SHARE}, {"missed_in", "Missed in", UNIT_TEXT},
                  {"missed_from", "from", UNIT_TEXT}, {"missed_to", "to", UNIT_TEXT},
                  {"changes", "To buy", UNIT_TEXT},
                  {"cost", "Cost", report->prices->all.count ? UNIT_MONEY : UNIT_COUNT},
                  {"demand_share", "For demand", UNIT_SHARE}, {"trusted", "Trusted", UNIT_FLAG});
    double *keys = xmalloc(growth->outlooks.count, sizeof(*keys));
    for (size_t i = 0; i < growth->outlooks.count; i++)
        keys[i] = growth->outlooks.items[i].missed_at;
    uint32_t *order = order_by(keys, growth->outlooks.count);
    for (size_t i = 0; i < growth->outlooks.count; i++) {
        add_row(report, &growth->outlooks.items[order[i]]);
        add_sentence(report, growth, &growth->outlooks.items[order[i]]);
    }
    advice_add_untried(report, &(struct remedies){.unpriced = growth->unpriced}, &report->answer);
    free(order);
    free(keys);
    table_note(table,
               "More demand is more submissions like the log's, in all partitions at once. Each "
               "purchase is for its own goal, and the range allows for %sthe replay's error.",
               known(growth->stated) ? "" : "the trend's 90% interval and ");
    if (!known(growth->stated) && period.to - period.from < 2 * YEAR_S)
        table_note(table, "The log is under two years long, so its trend may be only the seasons.");
    if (!known(growth->stated))
        table_note(
            table,
            "A full cluster shows no more demand than it can run, so its trend may be too low.");
    advice_note_basis(report, growth->experiment, table);
}
