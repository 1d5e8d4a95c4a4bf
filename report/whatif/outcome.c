#include "report/whatif/outcome.h"

#include "base/text/text.h"
#include "report/partition_phrase.h"

struct wait_outcome wait_outcome_of(const struct experiment *experiment, size_t scenario,
                                    const struct selection *selection)
{
    struct wait_outcome outcome = {experiment_compare(experiment, scenario, selection),
                                   replay_fidelity(experiment->replay, selection),
                                   .whose = "of all jobs"};
    outcome.effect = comparison_effect(&outcome.comparison, &outcome.fidelity, &outcome.why);
    outcome.change_s = or_else(outcome.comparison.figures[SIDE_SCENARIO][WAIT_MEAN] -
                                   outcome.comparison.figures[SIDE_REPLAYED][WAIT_MEAN],
                               0) *
                       outcome.comparison.jobs;
    return outcome;
}

static void name_group(struct wait_outcome *outcome, const struct groups *groups,
                       const struct group *group)
{
    struct strbuf text = {0}, shown = {0};
    for (size_t i = 0; i < groups->keys.count; i++) {
        enum key key = groups->keys.items[i];
        if (key == KEY_PARTITION || key_is_period(key))
            strbuf_addf(&text, " in %s",
                        key == KEY_PARTITION ? PARTITION_PHRASE(group->labels[i])
                                             : group->labels[i]);
        else
            strbuf_addf(&text, " of %s %s", key_infos[key].name,
                        *group->labels[i] ? group->labels[i] : "(none)");
    }
    if (text.length) {
        text_shorten(&shown, text.data + 1, sizeof(outcome->whose) / 4 - 1);
        snprintf(outcome->whose, sizeof(outcome->whose), "%s", shown.data);
    }
    strbuf_release(&text);
    strbuf_release(&shown);
}

struct wait_extremes wait_extremes_of(const struct experiment *experiment, size_t scenario,
                                      const struct groups *groups)
{
    struct wait_extremes extremes = {{.effect = EFFECT_NONE},
                                     {.effect = EFFECT_NONE},
                                     {.effect = EFFECT_NONE},
                                     {.effect = EFFECT_NONE}};
    EACH_GROUP (group, groups) {
        struct wait_outcome outcome = wait_outcome_of(experiment, scenario, &group->selection);
        name_group(&outcome, groups, group);
        if (outcome.effect == EFFECT_BETTER && outcome.change_s < extremes.gain.change_s)
            extremes.gain = outcome;
        if (outcome.effect == EFFECT_WORSE && outcome.change_s > extremes.loss.change_s)
            extremes.loss = outcome;
        if (outcome.effect != EFFECT_NONE && !(outcome.comparison.change.low <= 0) &&
            outcome.change_s > extremes.rise.change_s)
            extremes.rise = outcome;
        if (outcome.effect != EFFECT_NONE &&
            (outcome.change_s != 0 || outcome.comparison.cannot_run > 0) &&
            fabs(outcome.change_s) >= fabs(extremes.greatest.change_s))
            extremes.greatest = outcome;
    }
    return extremes;
}

struct words say_change(double share)
{
    struct words words = say_share(share);
    if (share > 0 && is_digit(words.text[0]))
        snprintf(words.text, sizeof(words.text), "+%s", say_share(share).text);
    return words;
}

void wait_outcome_add_waits(const struct wait_outcome *outcome, struct strbuf *out)
{
    strbuf_addf(out, "from %s to %s",
                say_seconds(outcome->comparison.figures[SIDE_REPLAYED][WAIT_MEAN]).text,
                say_seconds(outcome->comparison.figures[SIDE_SCENARIO][WAIT_MEAN]).text);
}

void wait_outcome_add_change(const struct wait_outcome *outcome, struct strbuf *out)
{
    const struct comparison *comparison = &outcome->comparison;
    if (known(comparison_change(comparison)) && !outcome->fidelity.no_queue)
        strbuf_addf(
            out, " (%s; 90%% interval %s to %s)", say_change(comparison_change(comparison)).text,
            say_change(comparison->change.low).text, say_change(comparison->change.high).text);
}

void wait_outcome_add_doubt(const struct wait_outcome *outcome, struct strbuf *out)
{
    switch (outcome->why) {
    case UNCLEAR_NOISE:
        strbuf_adds(out, "that is within the replay's own noise");
        break;
    case UNCLEAR_ERROR:
        strbuf_addf(out, "that is within the replay's error of %s",
                    say_share(outcome->fidelity.error).text);
        break;
    case UNCLEAR_REPLAY:
        strbuf_adds(out, outcome->fidelity.refuted
                             ? "the replay does not reproduce the recorded waits"
                             : "there are too few jobs to check the replay against");
        break;
    case UNCLEAR_JOBS_BARRED:
        strbuf_addf(out, "that leaves out %s that could no longer run",
                    say_counted(outcome->comparison.cannot_run, "job").text);
        break;
    }
}
