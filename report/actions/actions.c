#include "report/actions/actions.h"

#include "report/thresholds.h"

static const struct {
    const char *name, *label;
} certainties[] = {[CERTAINTY_SIMULATED] = {"simulated", "Simulated"},
                   [CERTAINTY_AT_MOST] = {"at_most", "At most"},
                   [CERTAINTY_UNTESTED] = {"untested", "Not tested"}};

static const char *const measure_names[] = {
    [GAIN_WAITING] = "waiting",     [GAIN_ENERGY] = "energy",
    [GAIN_FAILURES] = "failures",   [GAIN_CPU_HOURS] = "cpu_hours",
    [GAIN_GPU_HOURS] = "gpu_hours", [GAIN_MEMORY_HOURS] = "mem_gb_hours"};

static void say_gain(const struct dataset *data, const struct action *action, struct strbuf *out)
{
    static const char *const units[] = {[GAIN_WAITING] = "hours of waiting",
                                        [GAIN_FAILURES] = "failed jobs",
                                        [GAIN_CPU_HOURS] = "CPU-hours",
                                        [GAIN_GPU_HOURS] = "GPU-hours",
                                        [GAIN_MEMORY_HOURS] = "GB-hours of memory"};
    struct energy_figure energy = action->energy;
    strbuf_adds(out, action->certainty == CERTAINTY_SIMULATED ? "Saves about " : "Saves up to ");
    if (action->measure == GAIN_ENERGY) {
        strbuf_addf(out, "%s, which is %s of the energy.", say_energy_and_cost(data, energy).text,
                    say_share(action->share).text);
        return;
    }
    strbuf_addf(out, "%s %s, which is %s of %s.", say_count(round(action->amount)).text,
                units[action->measure], say_share(action->share).text,
                action->measure == GAIN_WAITING    ? "all waiting"
                : action->measure == GAIN_FAILURES ? "all failures"
                                                   : "all that were held");
    if (fabs(energy.kwh) >= 1)
        strbuf_addf(out, " It also %s %s.", energy.kwh > 0 ? "saves up to" : "adds about",
                    say_energy_and_cost(data, (struct energy_figure){fabs(energy.kwh),
                                                                     fabs(energy.estimated_kwh),
                                                                     fabs(energy.nominal_kwh)})
                        .text);
}

static void add_row(const struct dataset *data, const struct action *action, struct table *table)
{
    bool simulated = action->certainty == CERTAINTY_SIMULATED;
    struct energy_range range = nominal_range(dataset_settings(data), fabs(action->energy.kwh),
                                              fabs(action->energy.nominal_kwh));
    double kwh = action->energy.kwh != 0 ? action->energy.kwh : MISSING;
    bool ranged = action->energy.nominal_kwh != 0, of_energy = action->measure == GAIN_ENERGY;
    struct strbuf gain = {0};
    say_gain(data, action, &gain);
    TABLE_NUMBERS(table, (double)table_rows(table) + 1);
    table_textf(table, "%s", action->text);
    table_textf(table, "%s", gain.data);
    table_term(table, certainties[action->certainty].name, certainties[action->certainty].label);
    table_textf(table, "%s", action->caveat);
    table_text(table, measure_names[action->measure]);
    TABLE_NUMBERS(table, action->share, of_energy ? kwh : action->amount,
                  simulated ? action->low : MISSING, simulated ? action->high : MISSING, kwh,
                  !ranged   ? MISSING
                  : kwh > 0 ? range.low
                            : -range.high,
                  !ranged   ? MISSING
                  : kwh > 0 ? range.high
                            : -range.low,
                  kwh * tariff_of(data)->money_per_kwh);
    table_textf(table, "%s", action->evidence);
    table_textf(table, "%s", action->changes ? action->changes : "");
    strbuf_release(&gain);
}

void actions_table(const struct query *query, const struct findings *findings,
                   const struct simulated_actions *simulated, struct table *table)
{
    struct findings all = {0};
    EACH (action, simulated->findings.actions)
        PUSH(all.actions, *action);
    EACH (action, findings->actions)
        if (!simulated->trusted || action->certainty != CERTAINTY_UNTESTED)
            PUSH(all.actions, *action);
    TABLE_COLUMNS(table, {"rank", "Rank", UNIT_PLAIN}, {"action", "Action", UNIT_TEXT},
                  {"gain", "Gain", UNIT_TEXT}, {"certainty", "The gain is", UNIT_TEXT},
                  {"caveat", "How sure", UNIT_TEXT}, {"measure", "Measure", UNIT_TEXT},
                  {"share", "Share saved", UNIT_SHARE}, {"saved", "Saved", UNIT_NUMBER},
                  {"saved_low", "from", UNIT_NUMBER}, {"saved_high", "to", UNIT_NUMBER},
                  {"saved_kwh", "Energy saved", UNIT_KWH}, {"saved_low_kwh", "from", UNIT_KWH},
                  {"saved_high_kwh", "to", UNIT_KWH}, {"saved_cost", "Money saved", UNIT_MONEY},
                  {"evidence", "Evidence", UNIT_TEXT}, {"changes", "For whatif", UNIT_TEXT});
    table->key_count = 1;
    table->main_columns = actions_analysis.columns;
    double *keys = xmalloc(all.actions.count, sizeof(*keys));
    for (size_t i = 0; i < all.actions.count; i++)
        keys[i] = -all.actions.items[i].share;
    uint32_t *order = order_by(keys, all.actions.count);
    for (size_t i = 0; i < all.actions.count; i++)
        if (all.actions.items[order[i]].share >= LEAST_ACTION_SHARE)
            add_row(query->data, &all.actions.items[order[i]], table);
    if (!table_rows(table))
        table_note(table,
                   "Nothing was found that would save %s of the waiting, the energy, the failures "
                   "or the hours.",
                   say_share(LEAST_ACTION_SHARE).text);
    else
        table_note(
            table,
            "Actions are ranked by the share that each would save, of the waiting, the energy, the "
            "failures or the hours. Gains are for the period of the log, and do not add up.");
    if (known(table_max(table, "saved_kwh")) && !known(tariff_of(query->data)->money_per_kwh))
        table_note(table, "To see the gains in money, set energy.price in the site file.");
    free(order);
    free(keys);
    findings_release(&all);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    struct findings findings = {0};
    for (size_t i = 0; i < analysis_count; i++) {
        struct query own = *query;
        struct table evidence = {0};
        findings.evidence = analyses[i]->name;
        if (analyses[i]->flags & ANALYSIS_ACTIONS &&
            !analysis_run(analyses[i], &own, NULL, &evidence, &(struct error){0}) &&
            table_rows(&evidence))
            analyses[i]->findings(&own, &evidence, &findings);
        table_release(&evidence);
    }
    struct simulated_actions simulated = simulate_actions(query);
    actions_table(query, &findings, &simulated, table);
    findings_release(&simulated.findings);
    findings_release(&findings);
    return 0;
}

const struct analysis actions_analysis = {
    .name = "actions",
    .columns = "action,gain,caveat",
    .title = "What to do",
    .about = "The changes that would save the most waiting, energy, failures or hours, and how "
             "sure each gain is.",
    .section = SECTION_POLICY,
    .flags = ANALYSIS_SHOW_ONLY,
    .run = run,
};
