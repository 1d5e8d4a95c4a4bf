/* Advice in words: the answer, a story for each plan, and the notes. */
#include "base/text/text.h"
#include "features/energy/cost.h"
#include "report/advise/advise.h"
#include "report/analyses/energy/energy_sums.h"
#include "report/whatif/describe.h"
#include "report/whatif/whatif.h"

static const char *keep(struct advice_report *report, struct strbuf *text)
{
    return strbuf_move(text, &report->texts).at;
}

static const char *say_amount(struct advice_report *report, double money)
{
    const char *currency = report->prices->currency;
    return arena_format(&report->texts, "%s%s%s", say_count(round(money)).text,
                        *currency ? " " : "", currency);
}

const char *advice_say_cost(struct advice_report *report, const struct cluster *cluster,
                            double cost)
{
    return cost == 0                   ? "nothing"
           : report->prices->all.count ? say_amount(report, cost)
                                       : arena_format(&report->texts, "%s %s", say_count(cost).text,
                                                      unpriced_unit(cluster, cost != 1));
}

static void add_running_cost(struct advice_report *report, const struct advised_plan *advised,
                             struct strbuf *out)
{
    const struct experiment *experiment = report->advice->search.experiment;
    const struct tariff *tariff = tariff_of(experiment->data);
    struct interval period = experiment->workload.period;
    double kwh = advised->change_kwh * ratio(YEAR_S, period.to - period.from),
           total = plan_yearly_cost(report, advised);
    if (!(fabs(advised->change_kwh) * JOULES_PER_KWH >=
          0.001 * or_else(experiment->baseline.use[experiment->today.used_partitions].joules, 1)))
        return;
    strbuf_addf(out, " In a year it %s an estimated %s", kwh < 0 ? "saves" : "adds",
                say_kwh(fabs(kwh)).text);
    if (known(tariff->money_per_kwh))
        strbuf_addf(out, ", which costs %s", say_amount(report, fabs(kwh) * tariff->money_per_kwh));
    if (known(tariff->kg_per_kwh))
        strbuf_addf(out, ", and %s kg of CO2e",
                    say_count(round(fabs(kwh) * tariff->kg_per_kwh)).text);
    if (advised->plan.cost > 0 && known(total))
        strbuf_addf(out, "; with the price spread over its life, it costs %s a year",
                    say_amount(report, total));
    strbuf_addc(out, '.');
}

/* What is expected over all weeks, and how it did on those that it was not chosen on. */
static void add_gain(struct advice_report *report, const struct advised_plan *advised,
                     const struct wait_extremes *partitions, struct strbuf *out)
{
    const struct search *search = &report->advice->search;
    const struct comparison *today = &report->advice->today.all_weeks;
    struct wait_outcome held_out = {advised->held_out,
                                    replay_fidelity(search->experiment->replay, &search->jobs),
                                    advised->effect,
                                    advised->why,
                                    0,
                                    ""};
    strbuf_addf(out, "The mean wait goes from %s to %s, and the p90 wait from %s to %s.",
                say_seconds(comparison_expected(today, WAIT_MEAN)).text,
                say_seconds(comparison_expected(&advised->all_weeks, WAIT_MEAN)).text,
                say_seconds(comparison_expected(today, WAIT_P90)).text,
                say_seconds(comparison_expected(&advised->all_weeks, WAIT_P90)).text);
    if (partitions->gain.effect == EFFECT_BETTER && report->goals->partitions.all.count > 1) {
        strbuf_addf(out, " The greatest gain is %s, where the replayed mean goes ",
                    partitions->gain.whose);
        wait_outcome_add_waits(&partitions->gain, out);
        strbuf_addc(out, '.');
    }
    strbuf_addf(out, " On the weeks that it was not chosen on, the mean wait %s",
                advised->effect == EFFECT_BETTER  ? "falls"
                : advised->effect == EFFECT_WORSE ? "rises"
                : advised->effect == EFFECT_NONE  ? "hardly moves"
                                                  : "moves");
    wait_outcome_add_change(&held_out, out);
    if (advised->effect == EFFECT_UNCLEAR) {
        strbuf_adds(out, ", but the effect is unclear: ");
        wait_outcome_add_doubt(&held_out, out);
    }
    strbuf_addc(out, '.');
    add_running_cost(report, advised, out);
}

static void add_losers(const struct advice_report *report, const struct advised_plan *advised,
                       struct strbuf *out)
{
    const struct experiment *experiment = report->advice->search.experiment;
    const struct groups *all[] = {&report->partitions, &report->people};
    struct comparison everyone =
        experiment_compare(experiment, advised->scenario, report->everyone);
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        struct wait_outcome loss = wait_extremes_of(experiment, advised->scenario, all[i]).rise;
        if (!(loss.change_s > 0))
            continue;
        strbuf_addf(out, "%s %s goes ", any ? "; that" : "Who loses most: the mean wait",
                    loss.whose);
        wait_outcome_add_waits(&loss, out);
        any = true;
    }
    if (!any)
        strbuf_addf(out, "No partition%s%s clearly loses", report->people.all.count ? " or " : "",
                    report->people.all.count ? key_infos[report->people.keys.items[0]].name : "");
    strbuf_addf(out, ". Of all jobs, %s start later and %s sooner.",
                say_share(everyone.lose_share).text, say_share(everyone.gain_share).text);
}

static struct plan_story tell_story(struct advice_report *report,
                                    const struct advised_plan *advised)
{
    const struct search *search = &report->advice->search;
    const struct scenario *scenario = &report->advice->scenarios.all.items[advised->scenario];
    struct wait_extremes partitions =
        wait_extremes_of(search->experiment, advised->scenario, &report->goals->partitions);
    struct plan_story story = {
        advised, .cost = advice_say_cost(report, &search->experiment->today, advised->plan.cost)};
    struct strbuf text = {0};
    plan_changes(search, &advised->plan, &text);
    story.changes = keep(report, &text);
    plan_words(search, &advised->plan, &text);
    story.words = keep(report, &text);
    add_gain(report, advised, &partitions, &text);
    story.gain = keep(report, &text);
    add_losers(report, advised, &text);
    story.losers = keep(report, &text);
    EACH_REMEDY(i, search, &advised->plan)
    {
        const char *assumes = search->remedies->all.items[i].assumes;
        if (assumes && !strstr(strbuf_text(&text), assumes))
            strbuf_join(&text, " ", assumes);
    }
    story.assumes = keep(report, &text);
    strbuf_adds(&text, scenario->changes.count ? report->whatif_command : "");
    EACH (change, scenario->changes) {
        strbuf_adds(&text, " --change ");
        escape_shell(&text, arena_format(&report->texts, "%s=%s", change->key, change->value));
    }
    story.command = keep(report, &text);
    EACH_REMEDY(i, search, &advised->plan)
    if (search->remedies->all.items[i].reason)
        story.lines.cap_reason = search->remedies->all.items[i].reason;
    config_lines_for(&story.lines, &search->experiment->today, scenario->changes.items,
                     scenario->changes.count);
    return story;
}

/* Each goal's figure today and under a plan, for the first few goals that today misses or, failing
 * that, the plan does. */
static void add_goal_figures(const struct advice_report *report, const struct advised_plan *advised,
                             struct strbuf *out)
{
    enum { MOST_SAID = 3 };
    const struct search *search = &report->advice->search;
    size_t said = 0;
    EACH (goal, search->goals) {
        double today = goal_figure(goal, search->experiment, 0),
               then = goal_figure(goal, search->experiment, advised->scenario);
        if ((advised->plan.kinds && goal_is_met(goal, today) && goal_is_met(goal, then)) ||
            said++ >= MOST_SAID)
            continue;
        strbuf_adds(out, said == 1 ? " The " : "; the ");
        if (known(goal->energy_share))
            strbuf_addf(out, "cluster's energy is estimated to change by %s",
                        say_change(then).text);
        else if (advised->plan.kinds)
            strbuf_addf(out, "%s wait%s%s is expected to go from %s to %s", goal->target.measure,
                        *goal->whose ? " " : "", goal->whose, say_seconds(today).text,
                        say_seconds(then).text);
        else
            strbuf_addf(out, "%s wait%s%s is %s", goal->target.measure, *goal->whose ? " " : "",
                        goal->whose, say_seconds(today).text);
    }
    strbuf_adds(out, said ? "." : "");
}

static void answer_goals(struct advice_report *report, const char *budget, struct strbuf *out)
{
    const struct plan_story *best = report->stories.items;
    if (report->advice->today.meets) {
        strbuf_adds(out, "Nothing needs to change for ");
        goals_describe(report->goals, out);
        strbuf_addc(out, '.');
    } else if (best->advised->meets) {
        strbuf_adds(out, "The cheapest plan found for ");
        goals_describe(report->goals, out);
        strbuf_addf(out, " is to %s. It costs %s.", best->words, best->cost);
    } else {
        strbuf_addf(out, "No plan that was tried%s%s gives ", budget ? " within " : "",
                    budget ? budget : "");
        goals_describe(report->goals, out);
        if (best->advised->plan.kinds)
            strbuf_addf(out, ". The nearest is to %s, which costs %s.", best->words, best->cost);
        else
            strbuf_adds(out, ", and none comes nearer to it than today's rules.");
    }
    add_goal_figures(report, best->advised, out);
    strbuf_adds(out, report->advice->nodes_alone_fail
                         ? " No plan that only buys nodes was found to meet it."
                         : "");
}

void advice_add_untried(const struct advice_report *report, const struct remedies *remedies,
                        struct strbuf *out)
{
    if (remedies->unpriced.length)
        strbuf_addf(out, "Buying more of these was not tried, as %s has no price for them: %s.\n",
                    report->prices->path, remedies->unpriced.data);
    if (remedies->untested.length)
        strbuf_addf(out,
                    "Raising these limits was not tried, as their amounts are unknown: %s. Name "
                    "sacctmgr's dumps as sources, or use --sacct.\n",
                    remedies->untested.data);
}

static void add_answer(struct advice_report *report, struct strbuf *out)
{
    const struct advice *advice = report->advice;
    const struct search *search = &advice->search;
    const struct plan_story *best = report->stories.count ? report->stories.items : NULL;
    const char *budget = isinf(search->budget) ? NULL
                         : search->budget > 0
                             ? advice_say_cost(report, &search->experiment->today, search->budget)
                             : "a budget of 0";
    struct fidelity fidelity = replay_fidelity(search->experiment->replay, &search->jobs);
    if (fidelity.refuted)
        strbuf_adds(out, "Do not act on this: the replay does not reproduce the recorded waits. "
                         "Name slurm.conf and sacctmgr's dumps as sources, or use --sacct.\n");
    else if (!fidelity.trusted)
        strbuf_adds(out,
                    "Do not act on this: the log has too few jobs to check the replay against.\n");
    if (search->goals.count && best) {
        answer_goals(report, budget, out);
    } else if (!best) {
        strbuf_addf(
            out,
            "There is nothing to gain%s%s%s: under today's rules the replayed mean wait is %s, and "
            "no change that was tried takes five minutes off that of any partition.",
            search->remedies->unpriced.length || search->remedies->untested.length ||
                    search->remedies->kinds != EVERY_REMEDY
                ? " from what was tried"
                : "",
            budget ? " within " : "", budget ? budget : "",
            say_seconds(advice->today.all_weeks.figures[SIDE_REPLAYED][WAIT_MEAN]).text);
    } else {
        strbuf_addf(
            out, "%s%s is to %s. It costs %s, and is expected to take the mean wait from %s to %s.",
            budget ? "The best plan found within "
            : best->advised->effect == EFFECT_BETTER
                ? "The first thing to do"
                : "No gain is clear. The most promising change",
            budget ? budget : "", best->words, best->cost,
            say_seconds(comparison_expected(&advice->today.all_weeks, WAIT_MEAN)).text,
            say_seconds(comparison_expected(&best->advised->all_weeks, WAIT_MEAN)).text);
    }
    if (best && best->advised->plan.kinds && best->advised->effect == EFFECT_UNCLEAR &&
        fidelity.trusted && !advice_is_open_ended(advice))
        strbuf_adds(
            out,
            " But its effect on the waits is unclear, on the weeks that it was not chosen on.");
    strbuf_addc(out, '\n');
    advice_add_untried(report, search->remedies, out);
    EACH (minor, advice->minor) {
        strbuf_adds(out, minor == advice->minor.items ? "Free changes that gain less: " : "; ");
        plan_words(search, &minor->plan, out);
        strbuf_addf(out, " (%s, with ", say_change(comparison_change(&minor->held_out)).text);
        plan_changes(search, &minor->plan, out);
        strbuf_adds(out, minor + 1 == advice->minor.items + advice->minor.count ? ").\n" : ")");
    }
}

void advice_note_basis(const struct advice_report *report, const struct experiment *experiment,
                       struct table *table)
{
    if (!report->prices->all.count)
        table_note(table,
                   "Cost is in %s, whatever their type, as no prices were given; see --prices.",
                   unpriced_unit(&experiment->today, true));
    if (experiment->rules_differed)
        table_note(table, "The rules changed within the log. Today's waits are those that all its "
                          "jobs would have had under the rules of today.");
    replay_note_error(experiment->replay, &report->query->selection, table);
    replay_note_model(experiment->replay, table);
}

static void add_notes(struct advice_report *report, struct table *table)
{
    const struct search *search = &report->advice->search;
    const struct experiment *experiment = search->experiment;
    table_note(
        table,
        "The search simulated %s. It ranked them on half of the log, in stretches of %s, and the "
        "change in the mean wait is from the other half. Expected waits%s are over the whole log.",
        say_counted((double)search->plans.count, "plan").text, say_seconds(search->block_s).text,
        search->goals.count ? ", and whether the goal is met," : "");
    if (search->block_s < WEEK_S)
        table_note(table, "The log is under eight weeks long, so its two halves share queues, and "
                          "the test is weak.");
    advice_note_basis(report, experiment, table);
    if (experiment->today.on_nodes && report->stories.count)
        note_energy_price(experiment->data, table);
    if (report->stories.count && rests_on_nominal_watts(&experiment->today))
        note_nominal_watts(dataset_settings(experiment->data), table);
    if (advice_is_open_ended(report->advice) && experiment->today.on_nodes)
        table_note(table,
                   "This is about waits. For energy, give a goal such as --goal energy=-10%%.");
}

void advice_report_make(struct advice_report *report, const struct advice *advice)
{
    const struct dataset *data = report->query->data;
    report->advice = advice;
    groups_init(&report->partitions, report->everyone, &(struct keys){{KEY_PARTITION}, 1});
    if (data->fields & (HAS(ACCOUNT) | HAS(USER)))
        groups_init(&report->people, report->everyone,
                    &(struct keys){{dataset_has(data, HAS(ACCOUNT)) ? KEY_ACCOUNT : KEY_USER}, 1});
    EACH (advised, advice->ranked)
        PUSH(report->stories, tell_story(report, advised));
    add_answer(report, &report->answer);
    advice_fill_table(report);
    add_notes(report, &report->table);
}

void advice_report_release(struct advice_report *report)
{
    EACH (story, report->stories)
        config_lines_release(&story->lines);
    free(report->stories.items);
    groups_release(&report->partitions);
    groups_release(&report->people);
    strbuf_release(&report->answer);
    table_release(&report->table);
    arena_release(&report->texts);
}
