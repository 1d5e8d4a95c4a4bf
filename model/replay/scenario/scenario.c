/* Reading scenarios. */
#include "model/replay/scenario/scenario.h"

#include "base/text/ini.h"

enum { MOST_VALUES = 64, MOST_IN_GRID = 256, USUAL_STEPS = 8 }; /* in a sweep */

static int add_change(struct scenarios *scenarios, struct scenario *scenario, struct span key,
                      struct span value, struct error *error)
{
    struct change change;
    if (change_parse(&change, key, value, &scenarios->texts, error))
        return -1;
    PUSH(scenario->changes, change);
    return 0;
}

/* Adds a scenario that starts with another's changes. */
static struct scenario *add_copy(struct scenarios *scenarios, struct scenario model,
                                 const char *name)
{
    model.name = name;
    DUPLICATE(model.changes);
    PUSH(scenarios->all, model);
    return &scenarios->all.items[scenarios->all.count - 1];
}

struct file_reader {
    struct scenarios *scenarios;
    size_t first;           /* the file's first scenario */
    struct scenario common; /* the keys before any section */
};

static int read_entry(void *context, struct span section, struct span key, struct span value,
                      struct error *error)
{
    struct file_reader *reader = context;
    struct scenarios *scenarios = reader->scenarios;
    struct scenario *scenario = section.length ? NULL : &reader->common;
    for (size_t i = reader->first; i < scenarios->all.count && !scenario; i++)
        if (span_is(section, scenarios->all.items[i].name))
            scenario = &scenarios->all.items[i];
    if (!scenario)
        scenario = add_copy(scenarios, reader->common,
                            arena_text(&scenarios->texts, section.at, section.length));
    return add_change(scenarios, scenario, key, value, error);
}

int scenarios_read(struct scenarios *scenarios, const char *path, struct error *error)
{
    struct file_reader reader = {scenarios, scenarios->all.count, {0}};
    int status = ini_read(path, read_entry, &reader, error);
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    if (!status && scenarios->all.count == reader.first)
        add_copy(scenarios, reader.common,
                 arena_text(&scenarios->texts, name, strcspn(name + !!*name, ".") + !!*name));
    scenarios->named = true;
    free(reader.common.changes.items);
    return status;
}

void scenarios_name_proposal(struct scenarios *scenarios, const char *path)
{
    if (!scenarios->all.count)
        PUSH(scenarios->all, (struct scenario){.name = path});
}

int scenarios_add_change(struct scenarios *scenarios, const char *text, struct error *error)
{
    struct span value = span_of(text), key = span_take(&value, '=');
    if (!strchr(text, '='))
        return misuse(error, "--change takes KEY=VALUE, not '%s'", text);
    if (!scenarios->all.count)
        PUSH(scenarios->all, (struct scenario){.name = ""});
    EACH (scenario, scenarios->all) {
        if (add_change(scenarios, scenario, span_trim(key), span_trim(value), error))
            return -1;
        if (!scenarios->named)
            scenario->name = arena_format(&scenarios->texts, "%s%s%s", scenario->name,
                                          *scenario->name ? " " : "", text);
    }
    return 0;
}

/* A value's sign, number and unit, as in +8, 20% or 12h. */
struct point {
    bool has_sign;
    double number;
    struct span unit;
};

static bool read_point(struct span text, struct point *point)
{
    point->has_sign = span_eat(&text, '+') || span_starts(text, "-");
    point->number = MISSING;
    bool read = span_take_number(&text, '.', &point->number);
    point->unit = text;
    return read;
}

static int expand_range(struct span range, const char *dots, struct strbuf *list,
                        struct error *error)
{
    struct span rest = span_between(dots + 2, span_end(range)), last = span_take(&rest, ':');
    struct point from, to, step = {.number = MISSING};
    /* After the range and any step may come a node to copy. */
    struct span node = rest;
    rest = span_take(&node, ':');
    if (rest.length && !span_number(rest, &step.number) && !is_digit(rest.at[0])) {
        node = span_between(rest.at, span_end(range));
        rest.length = 0;
    }
    if (!read_point(span_between(range.at, dots), &from) || !read_point(last, &to) ||
        (rest.length && (!read_point(rest, &step) || !(step.number > 0))) ||
        !(from.number < to.number) || (from.unit.length && !span_equals(from.unit, to.unit)))
        return misuse(error, "a range rises, in one unit, as in +0..+8:2 or 6h..48h; not '%.*s'",
                      SPAN_BRIEF(range));
    double width = to.number - from.number;
    double each = or_else(step.number,
                          width == floor(width) ? ceil(width / USUAL_STEPS) : width / USUAL_STEPS);
    for (int i = 0; i <= MOST_VALUES; i++) {
        double value = lesser(from.number + i * each, to.number);
        strbuf_addf(list, "%s%s%.10g%.*s", i ? "," : "",
                    (from.has_sign || to.has_sign) && value >= 0 ? "+" : "", value,
                    SPAN_BRIEF(to.unit));
        if (node.length)
            strbuf_addf(list, ":%.*s", (int)node.length, node.at);
        if (value >= to.number)
            break;
    }
    return 0;
}

/* Notes how a value of the sweep's first key is written, and gives it to the scenario. */
static void note_first_value(struct scenarios *scenarios, struct scenario *scenario,
                             struct span value)
{
    struct point point;
    double seconds;
    read_point(value, &point);
    scenarios->swept_relative = point.has_sign;
    scenarios->swept_percent = span_starts(point.unit, "%");
    scenarios->swept_duration = known(point.number) && point.unit.length && !point.has_sign &&
                                change_parse_duration(value, &seconds);
    scenario->swept_value = scenarios->swept_duration ? seconds / HOUR_S : point.number;
    scenario->swept_text = arena_text(&scenarios->texts, value.at, value.length);
    scenario->series = "";
    if (++scenarios->swept_values == 1)
        scenarios->swept_partition = scenario->changes.items[scenario->changes.count - 1].subject;
}

static int add_swept(struct scenarios *scenarios, struct scenario base, struct span key,
                     struct span value, struct error *error)
{
    bool first = !base.series;
    if (scenarios->all.count == (first ? MOST_VALUES : MOST_IN_GRID))
        return misuse(error, "a sweep has at most %d values, and a grid at most %d combinations",
                      MOST_VALUES, MOST_IN_GRID);
    const char *own = arena_format(&scenarios->texts, "%.*s=%.*s", (int)key.length, key.at,
                                   (int)value.length, value.at);
    struct scenario *scenario = add_copy(
        scenarios, base, first ? own : arena_format(&scenarios->texts, "%s %s", base.name, own));
    if (add_change(scenarios, scenario, key, value, error))
        return -1;
    const struct change *change = &scenario->changes.items[base.changes.count];
    if (first)
        note_first_value(scenarios, scenario, value);
    else
        scenario->series =
            arena_format(&scenarios->texts, "%s%s%s", base.series, *base.series ? " " : "", own);
    if (!(change->kind->flags & CHANGE_OF_PARTITION)
            ? first
            : change->subject && scenarios->swept_partition &&
                  strcmp(change->subject, scenarios->swept_partition) != 0)
        scenarios->swept_partition = NULL;
    return 0;
}

int scenarios_sweep(struct scenarios *scenarios, const char *text, struct error *error)
{
    struct span values = span_of(text), key = span_trim(span_take(&values, '='));
    if (scenarios->all.count > 1 && !scenarios->swept_key)
        return misuse(error, "--sweep goes with at most one scenario");
    if (!values.length)
        return misuse(error, "--sweep takes KEY=A,B,C or KEY=FROM..TO[:STEP], not '%s'", text);
    if (!scenarios->all.count)
        PUSH(scenarios->all, (struct scenario){0});
    struct scenarios before = {.all = scenarios->all};
    struct strbuf list = {0};
    const char *dots = strstr(values.at, "..");
    scenarios->all = (__typeof__(scenarios->all)){0};
    if (!scenarios->swept_key)
        scenarios->swept_key = arena_text(&scenarios->texts, key.at, key.length);
    int status = dots && expand_range(values, dots, &list, error);
    for (values = dots ? span_of(strbuf_text(&list)) : values; values.length && !status;) {
        struct span value = span_trim(span_take(&values, ','));
        EACH (base, before.all)
            status = status || add_swept(scenarios, *base, key, value, error);
    }
    strbuf_release(&list);
    scenarios_release(&before);
    return status;
}

int scenarios_add(struct scenarios *scenarios, const char *changes, struct error *error)
{
    PUSH(scenarios->all,
         (struct scenario){.name = arena_text(&scenarios->texts, changes, strlen(changes))});
    for (struct span rest = span_of(changes); rest.length;) {
        struct span value = span_take(&rest, ';'), key = span_take(&value, '=');
        if (add_change(scenarios, &scenarios->all.items[scenarios->all.count - 1], key, value,
                       error))
            return -1;
    }
    return 0;
}

void scenarios_release(struct scenarios *scenarios)
{
    EACH (scenario, scenarios->all)
        free(scenario->changes.items);
    free(scenarios->all.items);
    arena_release(&scenarios->texts);
}

int wait_target_parse(struct wait_target *target, const char *option, const char *text,
                      struct error *error)
{
    static const char *const measures[] = {"mean", "p50", "p90", "p99"};
    *target = (struct wait_target){WAIT_P90, "p90", MISSING};
    if (!text)
        return 0;
    struct span measure = span_trim((struct span){text, strcspn(text, "<=")}),
                rest = span_of(text + strcspn(text, "<="));
    span_eat(&rest, '<');
    span_eat(&rest, '=');
    measure = span_is_nocase(measure, "median") ? span_of("p50") : measure;
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        target->figure = (enum wait_figure)i;
        target->measure = measures[i];
        if (span_is_nocase(measure, measures[i]) &&
            change_parse_duration(span_trim(rest), &target->wait_s))
            return 0;
    }
    return misuse(error, "%s takes mean, p50, p90 or p99 and a time, as in p90=4h; not '%s'",
                  option, text);
}
