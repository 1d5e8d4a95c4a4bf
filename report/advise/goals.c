#include "report/advise/goals.h"

#include "base/text/text.h"
#include "report/partition_phrase.h"

int goals_parse(struct goals *goals, const char *text, struct error *error)
{
    static const enum key keys[] = {KEY_PARTITION, KEY_ACCOUNT};
    struct stated_goal goal = {KEY_COUNT, .energy_share = MISSING};
    struct span name = span_trim((struct span){text, strcspn(text, "<=")});
    struct span value =
        span_of(text + strcspn(text, "<=") + strspn(text + strcspn(text, "<="), "<="));
    const char *dot = name.length ? memrchr(name.at, '.', name.length) : NULL, *target = text;
    if (span_is_nocase(name, "energy")) {
        value = span_trim(value);
        if (!span_take_number(&value, '.', &goal.energy_share) || !span_is(span_trim(value), "%") ||
            !(goal.energy_share < 0 && goal.energy_share > -100))
            return misuse(
                error, "a goal for energy is a share to save, as in energy=-10%%; not '%s'", text);
        goal.energy_share /= 100;
    }
    for (size_t i = 0; dot && i < COUNT_OF(keys); i++) {
        struct span subject = span_between(name.at, dot);
        if (!span_is_nocase(span_take(&subject, '.'), key_infos[keys[i]].name) || !subject.length)
            continue;
        goal.key = keys[i];
        goal.subject = arena_text(&goals->texts, subject.at, subject.length);
        target = dot + 1;
    }
    struct span time = span_trim(value);
    double number;
    if (!known(goal.energy_share) && wait_target_parse(&goal.target, "--goal", target, error))
        return misuse(error,
                      "--goal takes a mean, p50, p90 or p99 wait, as in p90=2h, "
                      "partition.NAME.p90=2h or account.NAME.mean=1h; or energy=-10%%; not '%s'",
                      text);
    if (!known(goal.energy_share) && span_number(time, &number) && number != 0)
        return misuse(error, "--goal %s has no unit; write %gm or %gh", text, number, number);
    PUSH(goals->stated, goal);
    return 0;
}

static void add_goal(struct goals *goals, const struct stated_goal *stated,
                     const struct groups *groups, const struct group *group)
{
    const char *whose =
        !groups->keys.count ? ""
        : groups->keys.items[0] == KEY_PARTITION
            ? arena_format(&goals->texts, "in %s", PARTITION_PHRASE(group->labels[0]))
            : arena_format(&goals->texts, "for account %s",
                           *group->labels[0] ? group->labels[0] : "(none)");
    PUSH(goals->all, (struct goal){group->selection, stated->target, stated->energy_share, whose,
                                   groups->keys.count ? group->labels[0] : ""});
}

static bool any_ran(const struct selection *selection)
{
    EACH_JOB (job, selection)
        if (known(job->wait_s) && job_has_run_times(job))
            return true;
    return false;
}

int goals_resolve(struct goals *goals, const struct query *query, const struct keys *by,
                  struct error *error)
{
    groups_init(&goals->by_key, &query->selection, by);
    groups_init(&goals->partitions, &query->selection, &(struct keys){{KEY_PARTITION}, 1});
    groups_init(&goals->accounts, &query->selection, &(struct keys){{KEY_ACCOUNT}, 1});
    if (!any_ran(&query->selection))
        return fail(error, "no job that ran matches the window and the filters");
    EACH (stated, goals->stated) {
        if (known(stated->energy_share)) {
            PUSH(goals->all,
                 (struct goal){query->selection, stated->target, stated->energy_share, "", ""});
            continue;
        }
        const struct groups *groups = stated->key == KEY_PARTITION ? &goals->partitions
                                      : stated->key == KEY_ACCOUNT ? &goals->accounts
                                                                   : &goals->by_key;
        struct words room;
        const char *subject = stated->key == KEY_ACCOUNT ? dataset_alias(query->data, FIELD_ACCOUNT,
                                                                         stated->subject, &room)
                                                         : stated->subject;
        struct suggestion suggestion = {.typed = span_of(subject ? subject : "")};
        size_t before = goals->all.count;
        EACH_GROUP (group, groups) {
            if (!any_ran(&group->selection))
                continue;
            if (!subject || !strcmp(subject, group->labels[0]))
                add_goal(goals, stated, groups, group);
            else
                suggestion_consider(&suggestion, group->labels[0]);
        }
        if (goals->all.count == before && subject && query->filtered)
            return misuse(error, "the filters leave no job that ran in the %s '%s'",
                          key_infos[stated->key].name, subject);
        if (goals->all.count == before && subject)
            return suggestion_refuse(&suggestion, key_infos[stated->key].name, error);
    }
    return 0;
}

bool goals_have_energy(const struct goals *goals)
{
    EACH (stated, goals->stated)
        if (known(stated->energy_share))
            return true;
    return false;
}

void goals_describe(const struct goals *goals, struct strbuf *out)
{
    EACH (stated, goals->stated) {
        strbuf_adds(out, stated == goals->stated.items ? "" : " and ");
        if (known(stated->energy_share)) {
            strbuf_addf(out, "%s less energy", say_share(-stated->energy_share).text);
            continue;
        }
        struct words room;
        strbuf_addf(out, "a %s wait of at most %s", stated->target.measure,
                    say_seconds(stated->target.wait_s).text);
        if (stated->key == KEY_PARTITION)
            strbuf_addf(out, " in %s", PARTITION_PHRASE(stated->subject));
        else if (stated->key == KEY_ACCOUNT)
            strbuf_addf(out, " for account %s",
                        dataset_alias(goals->all.items[0].jobs.data, FIELD_ACCOUNT, stated->subject,
                                      &room));
        else if (goals->by_key.keys.count)
            strbuf_addf(out, " for each %s", key_infos[goals->by_key.keys.items[0]].name);
    }
}

void goals_release(struct goals *goals)
{
    groups_release(&goals->by_key);
    groups_release(&goals->partitions);
    groups_release(&goals->accounts);
    free(goals->stated.items);
    free(goals->all.items);
    arena_release(&goals->texts);
}
