#include "features/energy/excuses.h"

#include "base/text/text.h"
#include "features/energy/outcomes.h"

static const struct subject {
    const char *name;
    enum field field;
    double unit; /* of a number; 0 for a name or a state */
} subjects[] = {
    {"user", FIELD_USER, 0},
    {"account", FIELD_ACCOUNT, 0},
    {"name", FIELD_NAME, 0},
    {"partition", FIELD_PARTITION, 0},
    {"qos", FIELD_QOS, 0},
    {"state", FIELD_STATE, 0},
    {"exit_code", FIELD_EXIT_CODE, 0},
    {"cpus", FIELD_CPUS, 1},
    {"gpus", FIELD_GPUS, 1},
    {"nodes", FIELD_NODES, 1},
    {"mem_gb", FIELD_MEM, BYTES_PER_GB},
    {"limit_min", FIELD_TIMELIMIT, MINUTE_S},
};

enum answer { ANSWER_UNASKED, ANSWER_NO, ANSWER_YES };

struct excuse_condition {
    const struct subject *subject;
    const char *patterns; /* for a name */
    uint8_t *answers;     /* enum answer, by name id */
    double number;        /* for a number or a state */
    bool ends_line;
};

static int parse_condition(struct excuses *excuses, struct span word, struct error *error)
{
    struct suggestion suggestion = {.typed = span_take(&word, '=')};
    struct excuse_condition condition = {.subject = NULL};
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        condition.subject =
            span_is_nocase(suggestion.typed, subjects[i].name) ? &subjects[i] : condition.subject;
        suggestion_consider(&suggestion, subjects[i].name);
    }
    if (!condition.subject)
        return suggestion_refuse(&suggestion, "condition", error);
    if (!word.length)
        return misuse(error, "'%s' has no value", condition.subject->name);
    if (condition.subject->field == FIELD_STATE) {
        condition.number = state_parse(word);
        if (condition.number == STATE_UNKNOWN)
            return misuse(error, "'%.*s' is no job state", SPAN_BRIEF(word));
    } else if (condition.subject->unit == 0) {
        condition.patterns = arena_text(&excuses->texts, word.at, word.length);
    } else if (span_number(word, &condition.number)) {
        condition.number *= condition.subject->unit;
    } else {
        return misuse(error, "%s takes a number, not '%.*s'", condition.subject->name,
                      SPAN_BRIEF(word));
    }
    PUSH(excuses->conditions, condition);
    return 0;
}

static int parse_line(struct excuses *excuses, const char *line, struct error *error)
{
    size_t before = excuses->conditions.count;
    for (struct span rest = span_of(line), word; (word = span_take_word(&rest)).length;) {
        if (parse_condition(excuses, word, error)) {
            excuses->conditions.count = before;
            return -1;
        }
    }
    if (excuses->conditions.count == before)
        return misuse(error, "it has no condition");
    excuses->conditions.items[excuses->conditions.count - 1].ends_line = true;
    return 0;
}

int excuses_check(const struct settings *settings, struct error *error)
{
    struct excuses excuses = {0};
    int status = 0;
    for (size_t i = 0; i < settings->excused.count && !status; i++) {
        status = parse_line(&excuses, settings->excused.items[i].value, error);
        if (status)
            error_prefix(error, "entry %zu of [excused]", i + 1);
    }
    excuses_release(&excuses);
    return status;
}

void excuses_init(struct excuses *excuses, const struct dataset *data)
{
    const setting_map *lines = &dataset_settings(data)->excused;
    struct error ignored;
    *excuses = (struct excuses){.data = data};
    EACH (line, *lines)
        parse_line(excuses, line->value, &ignored);
}

void excuses_release(struct excuses *excuses)
{
    EACH (condition, excuses->conditions)
        free(condition->answers);
    free(excuses->conditions.items);
    arena_release(&excuses->texts);
}

static bool meets(const struct dataset *data, struct excuse_condition *condition,
                  const struct job *job)
{
    enum field field = condition->subject->field;
    double value = or_else(job_number(job, field), 0);
    /* Memory is written to a few digits. */
    if (!condition->patterns)
        return fabs(value - condition->number) <= (field == FIELD_MEM ? 1e-3 * value : 0);
    if (!condition->answers)
        condition->answers = xcalloc(names_limit(&data->names), sizeof(*condition->answers));
    uint8_t *answer = &condition->answers[(name_id)value];
    if (*answer == ANSWER_UNASKED)
        *answer = dataset_name_listed(data, field, (name_id)value, condition->patterns) ? ANSWER_YES
                                                                                        : ANSWER_NO;
    return *answer == ANSWER_YES;
}

bool excuses_cover(struct excuses *excuses, const struct job *job)
{
    bool so_far = true;
    EACH (condition, excuses->conditions) {
        so_far = so_far && meets(excuses->data, condition, job);
        if (condition->ends_line && so_far)
            return true;
        so_far |= condition->ends_line;
    }
    return false;
}

void excuse_suggest(const struct dataset *data, const struct job *job, struct strbuf *out)
{
    uint64_t fields = job_is_named(job) ? HAS(USER) | HAS(NAME)
                                        : HAS(USER) | HAS(PARTITION) | HAS(CPUS) | HAS(GPUS) |
                                              HAS(NODES) | HAS(MEM) | HAS(TIMELIMIT);
    const char *separator = "";
    for (const struct subject *it = subjects; it < subjects + COUNT_OF(subjects); it++) {
        if (!(fields & FIELD_BIT(it->field)) || !job_has(job, it->field))
            continue;
        strbuf_addf(out, "%s%s=", separator, it->name);
        separator = " ";
        if (it->unit != 0)
            strbuf_add_number(out, job_number(job, it->field) / it->unit, 6);
        for (const char *c = it->unit != 0 ? "" : job_text(job, it->field, &data->names); *c; c++)
            strbuf_addc(out, strchr(" \t\n,#;*[\\", *c) ? '?' : *c);
    }
}
