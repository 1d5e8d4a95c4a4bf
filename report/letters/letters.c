#include "report/letters/letters.h"

#include "report/analysis.h"
#include "report/letters/change.h"
#include "report/letters/mail.h"

/* .invalid is reserved, so a draft that is sent unedited goes nowhere. */
#define NO_SENDER "support@example.invalid"

static int check_addresses(const struct settings *settings, struct error *error)
{
    char *example = xformat("user@%s", settings->letter_domain);
    bool sound = !*settings->letter_domain || mail_address_is_plain(example);
    free(example);
    if (!sound)
        return misuse(error, "letters.domain takes a domain such as example.org, not '%s'",
                      settings->letter_domain);
    if (*settings->letter_from && !mail_address_is_plain(settings->letter_from))
        return misuse(error, "letters.from takes one bare address, NAME@DOMAIN, not '%s'",
                      settings->letter_from);
    for (size_t i = 0; i < settings->letter_addresses.count; i++)
        if (!mail_address_is_plain(settings->letter_addresses.items[i].value))
            return misuse(error, "addresses.%s takes one bare address, NAME@DOMAIN, not '%s'",
                          settings->letter_addresses.items[i].key,
                          settings->letter_addresses.items[i].value);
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
    free(letters->notes.items);
    wording_release(&letters->wording);
    arena_release(&letters->texts);
}

/* An address would undo a pseudonym. */
static const char *address_of(struct letters *letters, const struct dataset *data, const char *name)
{
    const struct settings *settings = dataset_settings(data);
    if (data->anonymous)
        return NULL;
    for (size_t i = 0; i < settings->letter_addresses.count; i++)
        if (!strcmp(settings->letter_addresses.items[i].key, name))
            return settings->letter_addresses.items[i].value;
    const char *address = arena_format(&letters->texts, "%s@%s", name, settings->letter_domain);
    return letters->key == KEY_USER && mail_address_is_plain(address) ? address : NULL;
}

/* A text from the log as one short line. */
static const char *tame(struct letters *letters, const char *text)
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

static const char *list_latest(struct letters *letters, const struct outreach *outreach,
                               const struct selection *jobs)
{
    enum { MOST_LISTED = 5 };
    const struct dataset *data = jobs->data;
    double *ages = xmalloc(jobs->count, sizeof(*ages));
    struct strbuf list = {0};
    for (size_t i = 0; i < jobs->count; i++) {
        const struct job *job = &data->jobs[jobs->jobs[i]];
        ages[i] = outreach_read(outreach, job).verdict == VERDICT_LOW
                      ? -or_else(job_booked_end(job), (double)i)
                      : MISSING;
    }
    uint32_t *order = order_by(ages, jobs->count);
    for (size_t i = 0; i < jobs->count && i < MOST_LISTED && known(ages[order[i]]); i++) {
        const struct job *job = &data->jobs[jobs->jobs[order[i]]];
        struct reading reading = outreach_read(outreach, job);
        strbuf_addf(
            &list, "%s  %-9s %s  %s for %s, used %s%s", i ? "\n" : "",
            job->id ? tame(letters, job->id) : say_value(UNIT_PLAIN, job->raw_id, NULL).text,
            say_date(&data->context->zone, job_booked_end(job)).text,
            say_held(outreach->topic, job).text, say_seconds(job->elapsed_s).text,
            reading.bound && reading.use > 0 ? "at most " : "", say_share(reading.use).text);
        if (letters->key != KEY_USER && job->user)
            strbuf_addf(&list, "  %s", tame(letters, dataset_name(data, job->user)));
        if (job->name)
            strbuf_addf(&list, "  %s", tame(letters, dataset_name(data, job->name)));
    }
    const char *kept = arena_text(&letters->texts, strbuf_text(&list), list.length);
    strbuf_release(&list);
    free(order);
    free(ages);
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

static void set_record(struct values *values, const struct outreach *outreach,
                       const struct record *record)
{
    static const char *const amounts[TOPIC_COUNT] = {"GPU time", "CPU time", "memory"},
                             *const wholes[TOPIC_COUNT] = {"GPUs' compute", "CPUs", "memory"};
    bool bound = record->bound && record->low.above > 0;
    set(values, "resource", "%s", amounts[outreach->topic]);
    set(values, "resources", "%s", wholes[outreach->topic]);
    set(values, "period", "%s", outreach_period(outreach).text);
    set(values, "judged_jobs", "%s",
        say_counted(record->jobs[VERDICT_LOW] + record->jobs[VERDICT_FINE], "job").text);
    set(values, "low_jobs", "%s", say_count(record->jobs[VERDICT_LOW]).text);
    set(values, "threshold", "%s", say_share(outreach->low_use).text);
    set(values, "use", "%s%s", bound ? "at most " : "",
        say_share(fraction_value(record->low)).text);
    set(values, "unused", "%s%s %s", bound ? "at least " : "",
        say_number(record->unused_hours).text, topics[outreach->topic].unit);
}

static const char *fill(const struct letters *letters, const char *part,
                        const struct values *values)
{
    return wording_fill(&letters->wording, part, values->all.items, values->texts);
}

static void compose(struct letters *letters, const struct outreach *outreach,
                    const struct selection *jobs, struct letter *letter)
{
    const struct dataset *data = jobs->data;
    const char *signature = data->anonymous ? "" : dataset_settings(data)->letter_signature;
    struct change change = change_for(outreach, jobs, &letters->texts);
    const struct job *example = change.example;
    struct values values = {.texts = &letters->texts};
    struct strbuf body = {0};
    bool to_user = letters->key == KEY_USER;
    set_record(&values, outreach, &letter->record);
    set(&values, "name", "%s", tame(letters, letter->name));
    set(&values, "jobs", "%s", list_latest(letters, outreach, jobs));
    set(&values, "user", "%s",
        example->user ? tame(letters, dataset_name(data, example->user)) : "their owner");
    if (example->name)
        set(&values, "work", "\"%s\"", tame(letters, dataset_name(data, example->name)));
    else
        set(&values, "work", "this work");
    set(&values, "peak", "%s", change.peak.text);
    set(&values, "suggestion", "%s", tame(letters, change.suggestion));
    /* Each of these may use the keys before it. */
    set(&values, "signature", "%s", *signature ? signature : fill(letters, "signature", &values));
    set(&values, "change", "%s", fill(letters, change.part, &values));
    set(&values, "closing", "%s", fill(letters, "closing", &values));
    letter->subject = fill(letters, to_user ? "subject" : "group_subject", &values);
    wording_wrap(&body, fill(letters, to_user ? "letter" : "group_letter", &values));
    letter->body = arena_text(&letters->texts, strbuf_text(&body), body.length);
    strbuf_release(&body);
    free(values.all.items);
}

static void draft_topic(struct letters *letters, const struct outreach *outreach,
                        struct names *written)
{
    struct groups groups;
    groups_init(&groups, &outreach->query.selection, &(struct keys){{letters->key}, 1});
    EACH_GROUP (group, &groups) {
        struct record record = outreach_record(outreach, &group->selection);
        const char *topic = topics[outreach->topic].name;
        if (!record.listed || !*group->labels[0])
            continue;
        name_id number = names_add(written, span_of(group->labels[0]));
        if (number <= letters->all.count) {
            struct letter *earlier = &letters->all.items[number - 1];
            earlier->topics = arena_format(&letters->texts, "%s,%s", earlier->topics, topic);
            continue;
        }
        struct letter letter = {
            .name = arena_format(&letters->texts, "%s", group->labels[0]),
            .address = address_of(letters, outreach->query.data, group->labels[0]),
            .topics = topic,
            .topic = outreach->topic,
            .record = record,
            .date = or_else(lesser(group->selection.to, outreach->query.data->last), 0)};
        compose(letters, outreach, &group->selection, &letter);
        PUSH(letters->all, letter);
    }
    groups_release(&groups);
}

static void add_caveats(struct letters *letters, const struct dataset *data)
{
    struct table caveats = {0};
    outreach_note_caveats(data, &caveats);
    for (size_t i = 0; i < caveats.notes.count; i++)
        PUSH(letters->notes, arena_format(&letters->texts, "%s", caveats.notes.items[i]));
    table_release(&caveats);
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
    letters->from = *settings->letter_from && !data->anonymous ? settings->letter_from : NO_SENDER;
    for (int i = 0; i < letters->topic_count; i++) {
        struct outreach outreach;
        const char *label = topics[letters->topics[i]].label;
        outreach_init(&outreach, query, letters->topics[i]);
        if (!outreach.measured)
            PUSH(letters->notes,
                 arena_format(&letters->texts, "No job could be judged on its %s use.", label));
        else
            draft_topic(letters, &outreach, &written);
        if (outreach.fell_back)
            PUSH(letters->notes,
                 arena_format(&letters->texts,
                              "No recent job could be judged on its %s use, so that is taken from "
                              "the latest window that has one, %s.",
                              label, outreach_period(&outreach).text));
        measured |= outreach.measured;
        outreach_release(&outreach);
    }
    names_release(&written);
    add_caveats(letters, data);
    return measured ? 0
                    : fail(error,
                           "no job's use was measured, so nobody can be judged; ask sacct for "
                           "State, TotalCPU and TRESUsageInTot, with steps, or add GPU telemetry");
}
