/* Why someone gets a letter, or does not. */
#include "report/letters/letters.h"
#include "report/letters/sent.h"

static void add_count(struct strbuf *out, double count, const char *what)
{
    if (count > 0)
        strbuf_addf(out, "  %7s %s\n", say_count(count).text, what);
}

static void explain_sums(const struct underuse_rule *rule, const struct underuse_sums *sums,
                         struct strbuf *out)
{
    const struct topic_info *topic = &topics[rule->topic];
    const double *jobs = sums->jobs;
    struct arena texts = {0};
    double all = 0;
    for (int verdict = 0; verdict < USE_VERDICT_COUNT; verdict++)
        all += jobs[verdict];
    strbuf_addf(out, "\nFor %s use: %s.\n  %s ended %s%s.\n", topic->label,
                sums->listed ? "listed" : "not listed", say_counted(all, "job").text,
                underuse_period(rule).text,
                rule->fell_back ? ", the latest window that has data" : "");
    add_count(out, jobs[USE_NOT_APPLICABLE], topic->why_not_applicable);
    add_count(out, jobs[USE_TOO_SHORT], "ran for less than letters.minutes");
    add_count(out, jobs[USE_UNMEASURED], "not measured");
    add_count(
        out, jobs[USE_UNRELIABLE],
        arena_format(&texts, "may have used more than was recorded (%s)", topic->why_unreliable));
    add_count(out, jobs[USE_EXEMPT], "exempt by the site file (letters.exempt_*)");
    add_count(out, jobs[USE_FINE],
              arena_format(&texts, "used %s or more", say_share(rule->low_use).text));
    add_count(out, jobs[USE_LOW],
              arena_format(&texts, "used under %s", say_share(rule->low_use).text));
    if (jobs[USE_LOW] + jobs[USE_FINE] > 0)
        strbuf_addf(out,
                    "  Jobs of low use: %s, which is %sover the threshold of %s.\n  Unused by "
                    "them: %s %s, which is %sover the threshold of %s.\n",
                    say_count(jobs[USE_LOW]).text, jobs[USE_LOW] > rule->most_jobs ? "" : "not ",
                    say_count(rule->most_jobs).text, say_number(sums->unused_hours).text,
                    topic->unit, sums->unused_hours > rule->most_hours ? "" : "not ",
                    say_number(rule->most_hours).text);
    arena_release(&texts);
}

/* Under --anonymous either spelling finds them, and only the pseudonym is printed. */
static const struct group *find_group(const struct groups *groups, const char *name,
                                      const char *alias)
{
    EACH_GROUP (group, groups)
        if (!strcmp(group->labels[0], name) || !strcmp(group->labels[0], alias))
            return group;
    return NULL;
}

int letters_explain(const struct letters *letters, const struct query *query, const char *name,
                    struct strbuf *out, struct error *error)
{
    const struct keys keys = {{letters->key}, 1};
    struct words room;
    const char *alias = dataset_alias(query->data, key_infos[letters->key].field, name, &room),
               *first = NULL;
    struct groups everyone, recent;
    struct strbuf reasons = {0};
    groups_init(&everyone, &query->selection, &keys);
    const struct group *found = find_group(&everyone, name, alias);
    for (int i = 0; found && i < letters->topic_count; i++) {
        struct underuse_rule rule;
        struct underuse_sums sums = {.listed = false};
        underuse_init(&rule, query, letters->topics[i]);
        groups_init(&recent, &rule.query.selection, &keys);
        const struct group *own = find_group(&recent, name, alias);
        if (own)
            sums = underuse_sum(&rule, &own->selection);
        explain_sums(&rule, &sums, &reasons);
        double sent = sent_recently(&rule, letters->key, found->labels[0]);
        if (known(sent))
            strbuf_addf(&reasons,
                        "  A letter on this was sent on %s, so there is no other yet "
                        "(letters.repeat_days).\n",
                        say_date(&query->data->context->zone, sent).text);
        first = !first && sums.listed && !known(sent) ? topics[rule.topic].label : first;
        groups_release(&recent);
        underuse_release(&rule);
    }
    if (found) {
        escape_terminal(out, found->labels[0]);
        if (first)
            strbuf_addf(out, " gets a letter, about %s use.\n", first);
        else
            strbuf_adds(out, " gets no letter.\n");
        strbuf_adds(out, strbuf_text(&reasons));
    }
    int status = found ? 0
                       : fail(error, "no job of the %s '%s' is in the window and the filters",
                              key_infos[letters->key].name, alias);
    strbuf_release(&reasons);
    groups_release(&everyone);
    return status;
}
