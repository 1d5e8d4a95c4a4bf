/* The tables of advice: the plans that are put forward, and all that were tried. */
#include "features/energy/cost.h"
#include "report/advise/advise.h"

static double yearly_kwh(const struct advice_report *report, const struct advised_plan *advised)
{
    struct interval period = report->advice->search.experiment->workload.period;
    return advised->change_kwh * ratio(YEAR_S, period.to - period.from);
}

double plan_yearly_cost(const struct advice_report *report, const struct advised_plan *advised)
{
    const struct search *search = &report->advice->search;
    double cost = yearly_kwh(report, advised) * tariff_of(report->query->data)->money_per_kwh;
    EACH_REMEDY(i, search, &advised->plan)
    if (search->remedies->all.items[i].kind == REMEDY_BUY)
        cost +=
            plan_step(search, &advised->plan, i)->cost / search->remedies->all.items[i].life_years;
    return cost;
}

static enum unit cost_unit(const struct advice_report *report)
{
    return report->prices->all.count ? UNIT_MONEY : UNIT_COUNT;
}

void advice_fill_table(struct advice_report *report)
{
    const struct search *search = &report->advice->search;
    const struct tariff *tariff = tariff_of(report->query->data);
    const char *currency = report->prices->currency;
    struct table *table = &report->table;
    TABLE_COLUMNS(table, {"rank", "Rank", UNIT_PLAIN}, {"changes", "Changes", UNIT_TEXT});
    table->key_count = 2;
    TABLE_COLUMNS(
        table, {"cost", "Cost", cost_unit(report)}, {"expected_mean_s", "Mean wait", UNIT_SECONDS},
        {"expected_p90_s", "90th", UNIT_SECONDS}, {"change_share", "Change", UNIT_SHARE},
        {"change_low", "from", UNIT_SHARE}, {"change_high", "to", UNIT_SHARE},
        {"change_kwh", "Energy (est.)", UNIT_KWH}, {"meets_goal", "Meets the goal", UNIT_FLAG},
        {"effect", "Effect", UNIT_TEXT}, {"plan", "Plan", UNIT_TEXT},
        {"cost_unit", "Cost is in", UNIT_TEXT}, {"today_mean_s", "Mean wait today", UNIT_SECONDS},
        {"today_p90_s", "90th today", UNIT_SECONDS},
        {"all_weeks_change_share", "Change, all weeks", UNIT_SHARE},
        {"gain_share", "Jobs that gain", UNIT_SHARE}, {"lose_share", "that lose", UNIT_SHARE},
        {"yearly_kwh", "Energy in a year (est.)", UNIT_KWH},
        {"yearly_energy_cost", "Its cost", UNIT_MONEY}, {"yearly_co2_kg", "kg CO2e", UNIT_NUMBER},
        {"yearly_cost", "Cost in a year, in all", UNIT_MONEY}, {"losers", "Who loses", UNIT_TEXT},
        {"slurm_conf", "slurm.conf", UNIT_TEXT}, {"commands", "Commands", UNIT_TEXT},
        {"whatif", "To repeat it", UNIT_TEXT});
    EACH (story, report->stories) {
        const struct advised_plan *advised = story->advised;
        const struct comparison *all = &advised->all_weeks,
                                *today = &report->advice->today.all_weeks;
        double kwh = yearly_kwh(report, advised);
        TABLE_NUMBERS(table, (double)(story - report->stories.items) + 1);
        table_text(table, story->changes);
        TABLE_NUMBERS(table, advised->plan.cost, comparison_expected(all, WAIT_MEAN),
                      comparison_expected(all, WAIT_P90), comparison_change(&advised->held_out),
                      advised->held_out.change.low, advised->held_out.change.high,
                      advised->change_kwh, search->goals.count ? advised->meets : MISSING);
        table_text(table, effect_names[advised->effect]);
        table_text(table, story->words);
        if (report->prices->all.count)
            table_text(table, *currency ? currency : "money");
        else
            table_text(table, unpriced_unit(&search->experiment->today, true));
        TABLE_NUMBERS(table, comparison_expected(today, WAIT_MEAN),
                      comparison_expected(today, WAIT_P90), comparison_change(all), all->gain_share,
                      all->lose_share, kwh, kwh * tariff->money_per_kwh, kwh * tariff->kg_per_kwh,
                      plan_yearly_cost(report, advised));
        table_text(table, story->losers);
        table_text(table, strbuf_text(&story->lines.slurm_conf));
        table_text(table, strbuf_text(&story->lines.commands));
        table_text(table, story->command);
    }
}

void advice_tried_table(const struct advice_report *report, struct table *table)
{
    const struct search *search = &report->advice->search;
    TABLE_COLUMNS(table, {"changes", "Changes", UNIT_TEXT}, {"cost", "Cost", cost_unit(report)},
                  {"expected_s", "Expected wait", UNIT_SECONDS},
                  {"meets_goal", "Meets the goal", UNIT_FLAG});
    table->key_count = 1;
    EACH (plan, search->plans) {
        struct strbuf changes = {0};
        plan_changes(search, plan, &changes);
        if (!plan->failed) {
            table_textf(table, "%s", strbuf_text(&changes));
            TABLE_NUMBERS(table, plan->cost, plan->figure,
                          search->goals.count ? plan->meets : MISSING);
        }
        strbuf_release(&changes);
    }
}
