/* Whether those who got a letter then used more of what they held, against like people who got
 * none. */
#include "base/util/numbering.h"
#include "model/stats/matching.h"
#include "report/letters/underuse_rule.h"

/* Controls are also taken from this many earlier dates, half a window apart. */
enum { EARLIER_DATES = 8 };
/* A letter is judged once this much of the log follows it. */
#define LEAST_AFTER_S (14 * DAY_S)
/* Letters that were sent this close together are of one round. */
#define ROUND_S WEEK_S
/* A smaller change in the share that is used is called none. */
#define LEAST_EFFECT 0.02

/* One person's judged jobs, by their ends. */
struct use_history {
    const char *name;
    size_t count;
    double *ends;
    struct fraction *sums; /* hours used over hours held, by the jobs before each and by all */
    double first_letter;   /* on any topic; or infinite */
};

struct follow_up {
    const struct query *query;
    struct underuse_rule rule;
    enum key key;
    ARRAY(struct use_history) people;
    double window_s, first_letter;
    matched_sample sample;
    double letters, too_early;
};

static struct use_history history_of(const struct follow_up *study, const struct group *group)
{
    const struct selection *jobs = &group->selection;
    struct use_history history = {.name = group->labels[0], .first_letter = INFINITY};
    double *ends = xmalloc(jobs->count, sizeof(*ends));
    for (size_t i = 0; i < jobs->count; i++) {
        const struct job *job = &jobs->data->jobs[jobs->jobs[i]];
        bool judged = job_ran(job) && job_is_over(job) &&
                      underuse_judge(&study->rule, job).verdict >= USE_FINE;
        ends[i] = judged ? job_booked_end(job) : MISSING;
    }
    uint32_t *order = order_by(ends, jobs->count);
    history.count = sort_values(ends, jobs->count);
    history.ends = ends;
    history.sums = xcalloc(history.count + 1, sizeof(*history.sums));
    for (size_t i = 0; i < history.count; i++) {
        struct job_use use = underuse_judge(&study->rule, &jobs->data->jobs[jobs->jobs[order[i]]]);
        history.sums[i + 1] = history.sums[i];
        fraction_add(&history.sums[i + 1], lesser(use.share, 1) * use.hours, use.hours);
    }
    free(order);
    EACH (letter, jobs->data->site.letters)
        if (!strcmp(letter->name, history.name) &&
            !strcmp(letter->kind, key_infos[study->key].name))
            history.first_letter = lesser(history.first_letter, letter->sent);
    return history;
}

static struct fraction use_within(const struct use_history *history, double from, double to)
{
    struct fraction a = history->sums[count_below(history->ends, history->count, from)],
                    b = history->sums[count_below(history->ends, history->count, to)];
    return (struct fraction){b.above - a.above, b.below - a.below, b.count - a.count};
}

static double after_s(const struct follow_up *study, const struct sent_letter *letter)
{
    return lesser(study->window_s, study->query->data->last - letter->sent);
}

/* A person's use in a letter's two windows, both moved back by `earlier_s`. */
static struct person_change change_of(const struct follow_up *study, uint32_t person,
                                      const struct sent_letter *letter, double earlier_s)
{
    const struct use_history *history = &study->people.items[person];
    double judged_to = letter->judged_to - earlier_s, sent = letter->sent - earlier_s;
    struct fraction before = use_within(history, judged_to - study->window_s, judged_to);
    return (struct person_change){
        person, fraction_value(before),
        fraction_value(use_within(history, sent, sent + after_s(study, letter))), before.below};
}

/* Those who had no letter at the same date; and as everyone over the thresholds may have had one,
 * anyone at dates before the first letter. */
static struct matched_effect match(struct follow_up *study, struct person_change treated,
                                   const struct sent_letter *letter)
{
    ARRAY(struct person_change) candidates = {0};
    double clear_s =
        greater(letter->sent + after_s(study, letter) - study->first_letter, study->window_s);
    for (uint32_t person = 0; person < study->people.count; person++) {
        const struct use_history *history = &study->people.items[person];
        if (!history->count || !*history->name || person == treated.person)
            continue;
        if (history->first_letter >= letter->sent + ROUND_S)
            PUSH(candidates, change_of(study, person, letter, 0));
        for (int date = 0; date < EARLIER_DATES; date++) {
            double earlier_s = clear_s + date * study->window_s / 2;
            if (letter->judged_to - earlier_s - study->window_s >= study->query->data->first)
                PUSH(candidates, change_of(study, person, letter, earlier_s));
        }
    }
    struct matched_effect effect =
        matching_add(&study->sample, treated, candidates.items, candidates.count);
    free(candidates.items);
    return effect;
}

static void add_row(const struct follow_up *study, const struct sent_letter *letter,
                    struct matched_effect effect, const char *verdict, struct table *table)
{
    table_text(table, topics[study->rule.topic].name);
    table_term(table, letter ? letter->name : "", letter ? letter->name : "(all)");
    table_text(table, key_infos[study->key].name);
    TABLE_NUMBERS(table, letter ? letter->sent : MISSING, letter ? 1 : effect.treated,
                  effect.before, effect.after, effect.controls, effect.control_change,
                  effect.effect, effect.low, effect.high);
    table_text(table, verdict);
}

static void add_letter(struct follow_up *study, const struct sent_letter *letter,
                       struct table *table)
{
    struct person_change treated = {NO_INDEX, MISSING, MISSING, 0};
    bool too_early = after_s(study, letter) < lesser(LEAST_AFTER_S, study->window_s);
    for (uint32_t person = 0; person < study->people.count; person++)
        if (!strcmp(study->people.items[person].name, letter->name))
            treated = change_of(study, person, letter, 0);
    treated.after = too_early ? MISSING : treated.after;
    struct matched_effect effect = match(study, treated, letter);
    effect.before = treated.before;
    effect.after = treated.after;
    study->letters++;
    study->too_early += too_early;
    add_row(study, letter, effect,
            too_early               ? "too early"
            : !known(treated.after) ? "no jobs since"
            : effect.controls == 0  ? "nobody like them"
                                    : "",
            table);
}

static void add_total(const struct follow_up *study, struct table *table)
{
    struct matched_effect effect = matching_effect(study->sample.items, study->sample.count);
    const char *label = topics[study->rule.topic].label;
    const char *verdict = study->too_early == study->letters                         ? "too early"
                          : effect.low > 0 && effect.effect >= LEAST_EFFECT          ? "better"
                          : effect.high < 0 && effect.effect <= -LEAST_EFFECT        ? "worse"
                          : effect.low > -LEAST_EFFECT && effect.high < LEAST_EFFECT ? "none"
                                                                                     : "unclear";
    add_row(study, NULL, effect, verdict, table);
    if (known(effect.low))
        table_note(table,
                   "After a letter, %s use went from %s to %s. Like people with no letter changed "
                   "by %+.0f points, which leaves %+.0f (%+.0f to %+.0f) for the letters: %s.",
                   label, say_share(effect.before).text, say_share(effect.after).text,
                   100 * effect.control_change, 100 * effect.effect, 100 * effect.low,
                   100 * effect.high,
                   !strcmp(verdict, "better")  ? "they seem to work"
                   : !strcmp(verdict, "worse") ? "use fell"
                                               : "no effect can be shown");
    else
        table_note(
            table,
            "Too few letters on %s use can be compared to tell whether they work. That takes three "
            "people with two weeks of jobs since, and three like them with no letter.",
            label);
}

static bool is_chosen(const struct query *query, const struct sent_letter *letter, enum topic topic,
                      enum key key)
{
    bool windowed = query->request.since || query->request.until;
    return !strcmp(letter->topic, topics[topic].name) &&
           !strcmp(letter->kind, key_infos[key].name) &&
           (!windowed || selection_holds(&query->selection, letter->sent)) &&
           (key == KEY_GROUP ||
            query_admits(query, key, names_find(&query->data->names, span_of(letter->name))));
}

static void add_study(const struct query *query, const struct query *everyone, enum topic topic,
                      enum key key, struct table *table)
{
    const struct dataset *data = query->data;
    struct follow_up study = {.query = query,
                              .key = key,
                              .first_letter = INFINITY,
                              .window_s = dataset_settings(data)->letter_days * DAY_S};
    struct groups groups;
    bool any = false;
    EACH (letter, data->site.letters) {
        any |= is_chosen(query, letter, topic, key);
        study.first_letter = lesser(study.first_letter, letter->sent);
    }
    if (!any)
        return;
    underuse_init(&study.rule, everyone, topic);
    groups_init(&groups, &everyone->selection, &(struct keys){{key}, 1});
    EACH_GROUP (group, &groups)
        PUSH(study.people, history_of(&study, group));
    const struct sent_letter *previous = NULL;
    EACH (letter, data->site.letters) {
        /* A draft may have been marked as sent twice. */
        if (!is_chosen(query, letter, topic, key) ||
            (previous && previous->judged_to == letter->judged_to &&
             !strcmp(previous->name, letter->name)))
            continue;
        add_letter(&study, letter, table);
        previous = letter;
    }
    add_total(&study, table);
    EACH (history, study.people) {
        free(history->ends);
        free(history->sums);
    }
    free(study.people.items);
    free(study.sample.items);
    groups_release(&groups);
    underuse_release(&study.rule);
}

static int check(const struct dataset *data, struct error *error)
{
    return data->site.letters.count
               ? 0
               : fail(error,
                      "no letter is recorded as sent; record them in a store with `qwatt sent`");
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    static const enum key kinds[] = {KEY_USER, KEY_ACCOUNT, KEY_GROUP};
    struct query everyone;
    if (query_init(&everyone, query->data, &(struct request){0}, error))
        return -1;
    TABLE_COLUMNS(
        table, {"topic", "Topic", UNIT_TEXT}, {"name", "To", UNIT_TEXT},
        {"kind", "Kind", UNIT_TEXT}, {"sent", "Sent", UNIT_TIME}, {"people", "People", UNIT_COUNT},
        {"use_before", "Use before", UNIT_SHARE}, {"use_after", "Use after", UNIT_SHARE},
        {"like_people", "Like people", UNIT_COUNT}, {"like_change", "Their change", UNIT_SHARE},
        {"change", "Change beyond theirs", UNIT_SHARE}, {"change_low", "Low", UNIT_SHARE},
        {"change_high", "High", UNIT_SHARE}, {"effect", "Effect", UNIT_TEXT});
    table->key_count = 2;
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            add_study(query, &everyone, topic, kinds[i], table);
    table_note(table,
               "Use is the share of the held hours that was used, in the %s that the letter was "
               "about and as many after it was sent. Changes are in points of that share, and the "
               "interval is of 99%%. One person's change may be chance.",
               say_counted(dataset_settings(query->data)->letter_days, "day").text);
    query_release(&everyone);
    return 0;
}

const struct analysis follow_up_analysis = {
    .name = "follow-up",
    .columns = "sent,use_before,use_after,like_change,change,effect",
    .title = "Did the letters work?",
    .about = "Each person's use before and after a letter, against like people who got none. The "
             "worst cases improve by chance alone.",
    .section = SECTION_REQUESTS,
    .needs = HAS(STATE) | HAS(END),
    .check = check,
    .run = run,
};
