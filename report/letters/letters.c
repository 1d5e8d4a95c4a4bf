#include "report/letters/letters.h"

#include "report/letters/advice.h"
#include "report/letters/mail.h"
#include "report/letters/sent.h"

static int check_addresses(const struct settings *settings, struct error *error)
{
    char *example = xformat("user@%s", settings->letter_domain);
    bool valid = !*settings->letter_domain || mail_address_is_plain(example);
    free(example);
    if (!valid)
        return misuse(error, "letters.domain takes a domain such as example.org, not '%s'",
                      settings->letter_domain);
    if (*settings->letter_from && !mail_address_is_plain(settings->letter_from))
        return misuse(error, "letters.from takes one bare address, NAME@DOMAIN, not '%s'",
                      settings->letter_from);
    EACH (letter_address, settings->letter_addresses)
        if (!mail_address_is_plain(letter_address->value))
            return misuse(error, "addresses.%s takes one bare address, NAME@DOMAIN, not '%s'",
                          letter_address->key, letter_address->value);
    return 0;
}

int letters_init(struct letters *letters, const struct settings *settings, const char *by,
                 struct error *error)
{
    if (by && !list_has("user,account,group", ',', span_of(by)))
        return misuse(error, "letters go --by user, account or group, not '%s'", by);
    letters->key = !by || !strcmp(by, "user") ? KEY_USER
                   : !strcmp(by, "account")   ? KEY_ACCOUNT
                                              : KEY_GROUP;
    letters->topic_count = topics_chosen(settings, letters->topics, error);
    if (letters->topic_count < 0 || check_addresses(settings, error))
        return -1;
    return wording_load(&letters->wording, settings->letter_template, error);
}

void letters_release(struct letters *letters)
{
    free(letters->all.items);
    table_release(&letters->notes);
    wording_release(&letters->wording);
    arena_release(&letters->texts);
}

/* Null if none is known, and under --anonymous, where an address would reveal the person. */
static const char *address_of(struct letters *letters, const struct dataset *data, const char *name)
{
    const struct settings *settings = dataset_settings(data);
    if (data->anonymous)
        return NULL;
    EACH (letter_address, settings->letter_addresses)
        if (!strcmp(letter_address->key, name))
            return letter_address->value;
    const char *address = arena_format(&letters->texts, "%s@%s", name, settings->letter_domain);
    return letters->key == KEY_USER && mail_address_is_plain(address) ? address : NULL;
}

/* A name from the log, cleaned and shortened to fit in a line of a letter. */
static const char *short_line(struct letters *letters, const char *text)
{
    enum { WIDEST = 40 };
    struct strbuf line = {0}, shorter = {0};
    escape_terminal(&line, text);
    text_shorten(&shorter, strbuf_text(&line), WIDEST);
    const char *kept = arena_text(&letters->texts, strbuf_text(&shorter), shorter.length);
    strbuf_release(&line);
    strbuf_release(&shorter);
    return kept;
}

static struct words say_held(enum topic topic, const struct job *job)
{
    return topic == TOPIC_MEMORY ? say_bytes(job->mem_bytes)
           : topic == TOPIC_GPU  ? say_counted(job->gpus, "GPU")
                                 : say_counted(job->cpus, "CPU");
}

static const char *list_latest_jobs(struct letters *letters, const struct underuse_rule *rule,
                                    const struct selection *jobs)
{
    enum { MOST_LISTED = 5 };
    const struct dataset *data = jobs->data;
    double *sort_keys = xmalloc(jobs->count, sizeof(*sort_keys));
    struct strbuf list = {0};
    for (size_t i = 0; i < jobs->count; i++) {
        const struct job *job = &data->jobs[jobs->jobs[i]];
        sort_keys[i] = underuse_judge(rule, job).verdict == USE_LOW
                           ? -or_else(job_booked_end(job), (double)i)
                           : MISSING;
    }
    uint32_t *order = order_by(sort_keys, jobs->count);
    for (size_t i = 0; i < jobs->count && i < MOST_LISTED && known(sort_keys[order[i]]); i++) {
        const struct job *job = &data->jobs[jobs->jobs[order[i]]];
        struct job_use use = underuse_judge(rule, job);
        strbuf_addf(&list, "%s  %-9s %s  %s for %s, used %s%s", i ? "\n" : "",
                    job->id ? short_line(letters, job->id)
                            : say_value(UNIT_PLAIN, job->raw_id, NULL).text,
                    say_date(&data->context->zone, job_booked_end(job)).text,
                    say_held(rule->topic, job).text, say_seconds(job->elapsed_s).text,
                    use.upper_bound && use.share > 0 ? "at most " : "", say_share(use.share).text);
        if (letters->key != KEY_USER && job->user)
            strbuf_addf(&list, "  %s", short_line(letters, dataset_name(data, job->user)));
        if (job->name)
            strbuf_addf(&list, "  %s", short_line(letters, dataset_name(data, job->name)));
    }
    const char *kept = arena_text(&letters->texts, strbuf_text(&list), list.length);
    strbuf_release(&list);
    free(order);
    free(sort_keys);
    return kept;
}

/* Keys and their values in turn, and then a null, as wording_fill takes them. */
struct values {
    ARRAY(const char *) all;
    struct arena *texts;
};

static void set(struct values *values, const char *key, const char *format, ...) PRINTF_LIKE(3);

static void set(struct values *values, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(values->texts, format, arguments);
    va_end(arguments);
    values->all.count -= values->all.count > 0;
    PUSH(values->all, key);
    PUSH(values->all, text);
    PUSH(values->all, NULL);
}

static void set_sums(struct values *values, const struct underuse_rule *rule,
                     const struct underuse_sums *sums)
{
    static const char *const amounts[TOPIC_COUNT] = {"GPU time", "CPU time", "memory"},
                             *const resources[TOPIC_COUNT] = {"GPUs' compute", "CPUs", "memory"};
    bool bound = sums->upper_bound && sums->low.above > 0;
    set(values, "resource", "%s", amounts[rule->topic]);
    set(values, "resources", "%s", resources[rule->topic]);
    set(values, "period", "%s", underuse_period(rule).text);
    set(values, "judged_jobs", "%s",
        say_counted(sums->jobs[USE_LOW] + sums->jobs[USE_FINE], "job").text);
    set(values, "low_jobs", "%s", say_count(sums->jobs[USE_LOW]).text);
    set(values, "threshold", "%s", say_share(rule->low_use).text);
    set(values, "use", "%s%s", bound ? "at most " : "", say_share(fraction_value(sums->low)).text);
    set(values, "unused", "%s%s %s", bound ? "at least " : "", say_number(sums->unused_hours).text,
        topics[rule->topic].unit);
}

static const char *fill(const struct letters *letters, const char *part,
                        const struct values *values)
{
    return wording_fill(&letters->wording, part, values->all.items, values->texts);
}

static void compose(struct letters *letters, const struct underuse_rule *rule,
                    const struct selection *jobs, struct letter *letter)
{
    const struct dataset *data = jobs->data;
    const char *signature = data->anonymous ? "" : dataset_settings(data)->letter_signature;
    struct letter_advice advice = advice_for(rule, jobs, &letters->texts);
    const struct job *example = advice.example;
    struct values values = {.texts = &letters->texts};
    struct strbuf body = {0};
    bool to_user = letters->key == KEY_USER;
    set_sums(&values, rule, &letter->sums);
    set(&values, "name", "%s", short_line(letters, letter->name));
    set(&values, "jobs", "%s", list_latest_jobs(letters, rule, jobs));
    set(&values, "user", "%s",
        example->user ? short_line(letters, dataset_name(data, example->user)) : "their owner");
    if (example->name)
        set(&values, "work", "\"%s\"", short_line(letters, dataset_name(data, example->name)));
    else
        set(&values, "work", "this work");
    set(&values, "peak", "%s", advice.peak.text);
    set(&values, "suggestion", "%s", short_line(letters, advice.suggestion));
    /* Each of these may use the keys before it. */
    set(&values, "signature", "%s", *signature ? signature : fill(letters, "signature", &values));
    set(&values, "change", "%s", fill(letters, advice.part, &values));
    set(&values, "closing", "%s", fill(letters, "closing", &values));
    letter->subject = fill(letters, to_user ? "subject" : "group_subject", &values);
    wording_wrap(&body, fill(letters, to_user ? "letter" : "group_letter", &values));
    letter->body = arena_text(&letters->texts, strbuf_text(&body), body.length);
    strbuf_release(&body);
    free(values.all.items);
}

static void draft_topic(struct letters *letters, const struct underuse_rule *rule,
                        struct names *written)
{
    struct groups groups;
    groups_init(&groups, &rule->query.selection, &(struct keys){{letters->key}, 1});
    EACH_GROUP (group, &groups) {
        struct underuse_sums sums = underuse_sum(rule, &group->selection);
        const char *topic = topics[rule->topic].name;
        if (!sums.listed || !*group->labels[0])
            continue;
        if (known(sent_recently(rule, letters->key, group->labels[0]))) {
            letters->held_back++;
            continue;
        }
        name_id number = names_add(written, span_of(group->labels[0]));
        if (number <= letters->all.count) {
            struct letter *earlier = &letters->all.items[number - 1];
            earlier->topics = arena_format(&letters->texts, "%s,%s", earlier->topics, topic);
            continue;
        }
        struct letter letter = {
            .name = arena_format(&letters->texts, "%s", group->labels[0]),
            .address = address_of(letters, rule->query.data, group->labels[0]),
            .topics = topic,
            .topic = rule->topic,
            .sums = sums,
            .date = or_else(lesser(group->selection.to, rule->query.data->last), 0)};
        compose(letters, rule, &group->selection, &letter);
        PUSH(letters->all, letter);
    }
    groups_release(&groups);
}

int letters_draft(struct letters *letters, const struct query *query, struct error *error)
{
    const struct dataset *data = query->data;
    const struct settings *settings = dataset_settings(data);
    const struct field_info *field = &job_fields[key_infos[letters->key].field];
    struct names written = {0};
    bool measured = false;
    if (!can_group_by(data, letters->key))
        return fail(error, "the log has no %s to write to; ask sacct for %s", field->label,
                    field->unlock);
    letters->anonymous = data->anonymous;
    letters->from = *settings->letter_from && !data->anonymous ? settings->letter_from : NO_SENDER;
    for (int i = 0; i < letters->topic_count; i++) {
        struct underuse_rule rule;
        const char *label = topics[letters->topics[i]].label;
        underuse_init(&rule, query, letters->topics[i]);
        if (!rule.measured)
            table_note(&letters->notes, "No job could be judged on its %s use.", label);
        else
            draft_topic(letters, &rule, &written);
        if (rule.fell_back)
            table_note(&letters->notes,
                       "No recent job could be judged on its %s use, so that is taken from "
                       "the latest window that has one, %s.",
                       label, underuse_period(&rule).text);
        measured |= rule.measured;
        underuse_release(&rule);
    }
    names_release(&written);
    if (letters->held_back > 0)
        table_note(&letters->notes,
                   "Not drafted: %s, as the same people got one on the same topic in the last %s "
                   "(letters.repeat_days).",
                   say_counted(letters->held_back, "letter").text,
                   say_counted(settings->letter_repeat_days, "day").text);
    underuse_note_caveats(data, &letters->notes);
    return measured ? 0
                    : fail(error,
                           "no job's use was measured, so nobody can be judged; ask sacct for "
                           "State, TotalCPU and TRESUsageInTot, with steps, or add GPU telemetry");
}
