/* Why someone gets a letter, or does not. */
#include "report/letters/letters.h"

static void add_count(struct strbuf *out, double count, const char *what)
{
    if (count > 0)
        strbuf_addf(out, "  %7s %s\n", say_count(count).text, what);
}

static void explain_record(const struct outreach *outreach, const struct record *record,
                           struct strbuf *out)
{
    const struct topic_info *topic = &topics[outreach->topic];
    const double *jobs = record->jobs;
    struct arena texts = {0};
    double all = 0;
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++)
        all += jobs[verdict];
    strbuf_addf(out, "\nFor %s use: %s.\n  %s ended %s%s.\n", topic->label,
                record->listed ? "listed" : "not listed", say_counted(all, "job").text,
                outreach_period(outreach).text,
                outreach->fell_back ? ", the latest window that has data" : "");
    add_count(out, jobs[VERDICT_BESIDE], topic->beside);
    add_count(out, jobs[VERDICT_SHORT], "ran for less than letters.minutes");
    add_count(out, jobs[VERDICT_UNMEASURED], "not measured");
    add_count(out, jobs[VERDICT_DOUBTED],
              arena_format(&texts, "may have used more than was recorded (%s)", topic->doubted));
    add_count(out, jobs[VERDICT_EXEMPT], "exempt by the site file (letters.exempt_*)");
    add_count(out, jobs[VERDICT_FINE],
              arena_format(&texts, "used %s or more", say_share(outreach->low_use).text));
    add_count(out, jobs[VERDICT_LOW],
              arena_format(&texts, "used under %s", say_share(outreach->low_use).text));
    if (jobs[VERDICT_LOW] + jobs[VERDICT_FINE] > 0)
        strbuf_addf(out,
                    "  Jobs of low use: %s, which is %sover the threshold of %s.\n  Unused by "
                    "them: %s %s, which is %sover the threshold of %s.\n",
                    say_count(jobs[VERDICT_LOW]).text,
                    jobs[VERDICT_LOW] > outreach->most_jobs ? "" : "not ",
                    say_count(outreach->most_jobs).text, say_number(record->unused_hours).text,
                    topic->unit, record->unused_hours > outreach->most_hours ? "" : "not ",
                    say_number(outreach->most_hours).text);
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
        struct outreach outreach;
        struct record record = {.listed = false};
        outreach_init(&outreach, query, letters->topics[i]);
        groups_init(&recent, &outreach.query.selection, &keys);
        const struct group *own = find_group(&recent, name, alias);
        if (own)
            record = outreach_record(&outreach, &own->selection);
        explain_record(&outreach, &record, &reasons);
        first = !first && record.listed ? topics[outreach.topic].label : first;
        groups_release(&recent);
        outreach_release(&outreach);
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
