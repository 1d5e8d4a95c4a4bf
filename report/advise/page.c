/* The page for a committee, which prints on two sheets. */
#include "base/util/files.h"
#include "plots/gnuplot.h"
#include "report/advise/advise.h"
#include "report/sheet/sheet.h"

/* So that the second sheet holds them. */
enum { MOST_PARTITIONS = 6, ACCOUNTS_AT_EACH_END = 3 };

struct committee_page {
    struct advice_report *report;
    const struct search *search;
    const char *folder;
    struct strbuf html;
    struct charts charts;
};

#define PUT(page, part, ...)                                                                      \
    template_put(&(page)->html, &(struct template){"report/advise/page.html", escape_html}, part, \
                 VALUES(__VA_ARGS__))

static int put_chart(struct committee_page *page, const struct chart *chart, struct error *error)
{
    struct strbuf svg = {0}, base64 = {0};
    if (chart_is_empty(chart))
        return 0;
    int status = chart_write(chart, page->folder, error) ||
                 chart_render(chart, page->folder, "svg", &svg, error) ||
                 chart_save(chart, page->folder, "svg", &svg, error);
    text_base64(&base64, strbuf_span(&svg));
    PUT(page, "chart", "title", chart->title, "caption", chart->caption, "base64",
        strbuf_text(&base64));
    strbuf_release(&svg);
    strbuf_release(&base64);
    return status;
}

static const struct goal *first_wait_goal(const struct search *search)
{
    EACH (goal, search->goals)
        if (!known(goal->energy_share))
            return goal;
    return NULL;
}

static const struct chart *chart_plans(struct committee_page *page)
{
    enum { TRIED, LISTED, FIRST, TODAY, SERIES };
    const struct search *search = page->search;
    const struct advice_report *report = page->report;
    const struct goal *goal = first_wait_goal(search);
    const char *currency = report->prices->currency;
    struct chart *chart = charts_add(&page->charts, CHART_POINTS, "plans", "Cost against wait");
    chart->x_label =
        !report->prices->all.count
            ? chart_text(chart, "Cost (%s)", unpriced_unit(&search->experiment->today, true))
        : *currency ? chart_text(chart, "Cost (%s)", currency)
                    : "Cost";
    chart->y_label =
        chart_text(chart, "Expected %s wait%s%s (hours)", goal ? goal->target.measure : "mean",
                   goal && *goal->whose ? " " : "", goal ? goal->whose : "");
    chart->mark = goal ? goal->target.wait_s / HOUR_S : MISSING;
    chart->large_points = true;
    chart_add_series(chart, "Tried", COLOUR_GREY);
    chart_add_series(chart, "Listed below", COLOUR_BLUE);
    chart_add_series(chart, "Ranked first", COLOUR_RED);
    chart_add_series(chart, "Today", 0);
    /* A plan that goes very wrong would squash all the others. */
    double most_s = 2 * greater(search->plans.items[0].figure, MINUTE_S), most_cost = 1,
           left_out = 0;
    EACH (plan, search->plans) {
        double values[SERIES] = {MISSING, MISSING, MISSING, MISSING}, figure = plan->figure;
        size_t series = plan == search->plans.items ? TODAY : TRIED;
        EACH (story, report->stories) {
            if (memcmp(story->advised->plan.steps, plan->steps, sizeof(plan->steps)) != 0 ||
                series == TODAY)
                continue;
            series = story == report->stories.items ? FIRST : LISTED;
            figure = goal ? goal_figure(goal, search->experiment, story->advised->scenario)
                          : comparison_expected(&story->advised->all_weeks, WAIT_MEAN);
        }
        if (plan->failed || (series == TRIED && figure > most_s)) {
            left_out++;
            continue;
        }
        values[series] = figure / HOUR_S;
        most_cost = greater(most_cost, plan->cost);
        chart_add_row(chart, (struct chart_row){.x = plan->cost}, values);
    }
    chart->x_from = -most_cost / 40;
    chart->x_to = most_cost * 1.025;
    chart->caption = chart_text(
        chart, "Each point is a plan that was simulated.%s%s",
        goal ? " The dashed line is the goal." : "",
        left_out > 0
            ? chart_text(chart, " Left out: %s that doubled the wait, or left a job unable to run.",
                         say_counted(left_out, "plan").text)
            : "");
    return chart;
}

static void put_plans(struct committee_page *page)
{
    PUT(page, "plans", NULL);
    EACH (story, page->report->stories) {
        const struct advised_plan *advised = story->advised;
        const char *effect = effect_names[advised->effect];
        PUT(page, "plan", "rank", say_count((double)(story - page->report->stories.items) + 1).text,
            "words", story->words, "cost", story->cost, "mean",
            say_seconds(comparison_expected(&advised->all_weeks, WAIT_MEAN)).text, "p90",
            say_seconds(comparison_expected(&advised->all_weeks, WAIT_P90)).text, "change",
            say_change(comparison_change(&advised->held_out)).text, "effect",
            !page->search->goals.count ? effect
                                       : arena_format(&page->report->texts, "%s; %s the goal",
                                                      effect, advised->meets ? "meets" : "misses"));
    }
    SHEET_PUT(&page->html, "table_end", NULL);
}

/* Each group's outcome under the first plan, and their order by the waiting that it adds. Both are
 * for the caller to free. */
static struct wait_outcome *outcomes_of(const struct committee_page *page,
                                        const struct groups *groups, bool by_size, uint32_t **order)
{
    struct wait_outcome *outcomes = xmalloc(groups->all.count, sizeof(*outcomes));
    double *keys = xmalloc(groups->all.count, sizeof(*keys));
    for (size_t i = 0; i < groups->all.count; i++) {
        outcomes[i] = wait_outcome_of(page->search->experiment,
                                      page->report->stories.items->advised->scenario,
                                      &groups->all.items[i].selection);
        const struct comparison *comparison = &outcomes[i].comparison;
        keys[i] = !by_size
                      ? outcomes[i].change_s
                      : -comparison->jobs * greater(comparison->figures[SIDE_REPLAYED][WAIT_MEAN],
                                                    comparison->figures[SIDE_SCENARIO][WAIT_MEAN]);
    }
    *order = order_by(keys, groups->all.count);
    free(keys);
    return outcomes;
}

static const struct chart *chart_partitions(struct committee_page *page)
{
    const struct groups *groups = &page->report->partitions;
    struct chart *chart =
        charts_add(&page->charts, CHART_BARS, "partitions", "Mean wait, by partition");
    uint32_t *order;
    struct wait_outcome *outcomes = outcomes_of(page, groups, true, &order);
    chart->x_label = "Replayed mean wait (hours)";
    chart->caption =
        groups->all.count > MOST_PARTITIONS ? "The partitions with the most waiting." : "";
    chart_add_series(chart, "Today", COLOUR_GREY);
    chart_add_series(chart, "With the plan", COLOUR_BLUE);
    for (size_t i = 0; i < groups->all.count && i < MOST_PARTITIONS; i++) {
        const struct wait_outcome *outcome = &outcomes[order[i]];
        const char *name = groups->all.items[order[i]].labels[0];
        if (outcome->comparison.jobs > 0)
            chart_add_row(
                chart,
                (struct chart_row){*name ? name : "all",
                                   outcome->effect == EFFECT_UNCLEAR ? "unclear" : NULL, 0},
                (const double[]){outcome->comparison.figures[SIDE_REPLAYED][WAIT_MEAN] / HOUR_S,
                                 outcome->comparison.figures[SIDE_SCENARIO][WAIT_MEAN] / HOUR_S});
    }
    free(outcomes);
    free(order);
    return chart;
}

/* The accounts that gain most and those that lose most. */
static void put_accounts(struct committee_page *page)
{
    const struct groups *groups = &page->report->people;
    /* A committee is not shown single users. */
    size_t count = keys_have(&groups->keys, KEY_ACCOUNT) ? groups->all.count : 0;
    uint32_t *order;
    struct wait_outcome *outcomes = outcomes_of(page, groups, false, &order);
    bool any = false;
    for (size_t i = 0; i < count && count > 1; i++) {
        const struct wait_outcome *outcome = &outcomes[order[i]];
        if (outcome->effect == EFFECT_NONE ||
            (outcome->change_s < 0 ? i : count - 1 - i) >= ACCOUNTS_AT_EACH_END)
            continue;
        if (!any)
            PUT(page, "groups", NULL);
        any = true;
        PUT(page, "group", "whose",
            arena_format(&page->report->texts, "account %s", groups->all.items[order[i]].labels[0]),
            "jobs", say_count(outcome->comparison.jobs).text, "before",
            say_seconds(outcome->comparison.figures[SIDE_REPLAYED][WAIT_MEAN]).text, "after",
            say_seconds(outcome->comparison.figures[SIDE_SCENARIO][WAIT_MEAN]).text, "effect",
            effect_names[outcome->effect]);
    }
    if (any)
        SHEET_PUT(&page->html, "table_end", NULL);
    free(outcomes);
    free(order);
}

static void put_figures(struct committee_page *page, const struct plan_story *best)
{
    const struct comparison *all = &best->advised->all_weeks, *held_out = &best->advised->held_out,
                            *today = &page->report->advice->today.all_weeks;
    PUT(page, "figures", "cost", best->cost, "mean",
        say_seconds(comparison_expected(all, WAIT_MEAN)).text, "mean_today",
        say_seconds(comparison_expected(today, WAIT_MEAN)).text, "p90",
        say_seconds(comparison_expected(all, WAIT_P90)).text, "p90_today",
        say_seconds(comparison_expected(today, WAIT_P90)).text, "change",
        say_change(comparison_change(held_out)).text, "interval",
        arena_format(&page->report->texts, "%s to %s", say_change(held_out->change.low).text,
                     say_change(held_out->change.high).text));
    SHEET_PUT(&page->html, "paragraph", "text", best->gain);
}

static void put_trust(struct committee_page *page, const struct plan_story *best)
{
    SHEET_PUT(&page->html, "heading", "text", "How far to trust it");
    SHEET_PUT(&page->html, "notes", NULL);
    if (best && *best->assumes)
        SHEET_PUT(&page->html, "note", "text",
                  arena_format(&page->report->texts, "The plan assumes the following. %s",
                               best->assumes));
    EACH (note, page->report->table.notes)
        sheet_note(&page->html, *note);
    SHEET_PUT(&page->html, "notes_end", NULL);
}

static int render(struct committee_page *page, struct error *error)
{
    struct advice_report *report = page->report;
    const struct zone *zone = &report->query->data->context->zone;
    const struct plan_story *best =
        report->stories.count && report->stories.items->advised->plan.kinds ? report->stories.items
                                                                            : NULL;
    struct interval period = page->search->experiment->workload.period;
    sheet_begin(&page->html, "What to buy or change",
                arena_format(&report->texts,
                             "From a replay of %s, %s to %s. Every figure is an estimate.",
                             say_counted(report->advice->today.all_weeks.jobs, "job").text,
                             say_date(zone, period.from).text, say_date(zone, period.to - 1).text));
    for (struct span rest = strbuf_span(&report->answer); rest.length;) {
        struct span line = span_take(&rest, '\n');
        SHEET_PUT(&page->html, "answer", "text", arena_text(&report->texts, line.at, line.length));
    }
    if (best)
        put_figures(page, best);
    if (page->search->plans.count > 1) {
        SHEET_PUT(&page->html, "heading", "text", "The plans that were tried");
        if (put_chart(page, chart_plans(page), error))
            return -1;
    }
    if (best) {
        put_plans(page);
        PUT(page, "second_sheet", NULL);
        SHEET_PUT(&page->html, "heading", "text", "Before and after");
        if (put_chart(page, chart_partitions(page), error))
            return -1;
        SHEET_PUT(&page->html, "heading", "text", "Who gains and who loses");
        SHEET_PUT(&page->html, "paragraph", "text", best->losers);
        put_accounts(page);
    }
    put_trust(page, best);
    if (best) {
        SHEET_PUT(&page->html, "heading", "text", "For the admin");
        SHEET_PUT(&page->html, "lines", "text",
                  arena_format(&report->texts, "%s%s%s%s",
                               best->lines.slurm_conf.length ? "# In slurm.conf:\n" : "",
                               strbuf_text(&best->lines.slurm_conf),
                               strbuf_text(&best->lines.commands),
                               arena_format(&report->texts, "# To repeat the estimate:\n%s",
                                            best->command)));
    }
    SHEET_PUT(&page->html, "end", NULL);
    return 0;
}

int advice_write_folder(struct advice_report *report, const char *folder, struct error *error)
{
    struct committee_page page = {report, &report->advice->search, folder,
                                  .charts = {.prefix = "advice"}};
    struct table tried = {0};
    advice_tried_table(report, &tried);
    int status =
        render(&page, error) ||
        table_save(&report->table, arena_format(&report->texts, "%s/advice.csv", folder), error) ||
        table_save(&tried, arena_format(&report->texts, "%s/plans.csv", folder), error) ||
        file_write(arena_format(&report->texts, "%s/advice.html", folder), &page.html, error);
    table_release(&tried);
    charts_release(&page.charts);
    strbuf_release(&page.html);
    return status;
}
