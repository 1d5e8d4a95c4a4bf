#include "base/data/settings.h"

#include "base/data/job.h"
#include "base/text/ini.h"
#include "base/text/text.h"

#include <fnmatch.h>

enum setting_type { SETTING_NUMBER, SETTING_TEXT, SETTING_MAP };

static const struct setting {
    enum setting_type type;
    size_t offset;
    const char *key;
    const char *fallback; /* the default, or a map's example */
    double least, most;
    const char *unit, *choices, *help;
} table[] = {
#define AT(member) offsetof(struct settings, member)
#define NUMBER(member, key, fallback, least, most, unit, help) \
    {SETTING_NUMBER, AT(member), key, fallback, least, most, unit, NULL, help},
#define TEXT(member, key, fallback, help) \
    {SETTING_TEXT, AT(member), key, fallback, 0, 0, NULL, NULL, help},
#define CHOICE(member, key, fallback, choices, help) \
    {SETTING_TEXT, AT(member), key, fallback, 0, 0, NULL, choices, help},
#define MAP(member, key, example, help) \
    {SETTING_MAP, AT(member), key, example, 0, 0, NULL, NULL, help},
#include "base/data/settings/all.def"
};

static void *member_of(struct settings *settings, const struct setting *setting)
{
    return (char *)settings + setting->offset;
}

static const char *keep(struct settings *settings, struct span text)
{
    return arena_text(&settings->texts, text.at, text.length);
}

static void map_put(struct settings *settings, setting_map *map, struct span key, struct span value)
{
    size_t at = 0;
    while (at < map->count && !span_is(key, map->items[at].key))
        at++;
    if (at == map->count)
        PUSH(*map, (struct setting_pair){keep(settings, key), NULL});
    map->items[at].value = keep(settings, value);
}

static int check_states(struct span list, struct error *error)
{
    while (list.length) {
        struct span word = span_trim(span_take(&list, ','));
        if (!state_parse(word))
            return misuse(error, "waste.states has '%.*s', which is no job state",
                          SPAN_BRIEF(word));
    }
    return 0;
}

/* Gives `value` the spelling of the choice that it names, in any case. */
static bool find_choice(const char *choices, struct span *value)
{
    for (struct span rest = span_of(choices); rest.length;) {
        struct span choice = span_take(&rest, '|');
        if (span_equals_nocase(choice, *value)) {
            *value = choice;
            return true;
        }
    }
    return false;
}

static int assign(struct settings *settings, const struct setting *setting, struct span value,
                  struct error *error)
{
    if (setting->type == SETTING_NUMBER) {
        double number = MISSING;
        bool unset = !value.length && !*setting->fallback;
        if (!unset &&
            (!span_number(value, &number) || number < setting->least || number > setting->most))
            return misuse(error, "%s takes a number from %g to %g, not '%.*s'", setting->key,
                          setting->least, setting->most, SPAN_BRIEF(value));
        *(double *)member_of(settings, setting) = number;
        return 0;
    }
    if (setting->choices && !find_choice(setting->choices, &value))
        return misuse(error, "%s takes %s, not '%.*s'", setting->key, setting->choices,
                      SPAN_BRIEF(value));
    if (setting->offset == AT(wasted_states) && check_states(value, error))
        return -1;
    *(const char **)member_of(settings, setting) = keep(settings, value);
    return 0;
}

void settings_init(struct settings *settings)
{
    struct error error;
    *settings = (struct settings){0};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].type != SETTING_MAP &&
            assign(settings, &table[i], span_of(table[i].fallback), &error))
            abort();
}

void settings_release(struct settings *settings)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].type == SETTING_MAP)
            free(((setting_map *)member_of(settings, &table[i]))->items);
    free(settings->changed.items);
    arena_release(&settings->texts);
}

int settings_set(struct settings *settings, struct span key, struct span value, struct error *error)
{
    struct suggestion suggestion = {.typed = key};
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++) {
        size_t length = strlen(setting->key);
        if (setting->type == SETTING_MAP && span_starts_nocase(key, setting->key) &&
            key.length > length + 1 && key.at[length] == '.') {
            if (setting->offset == AT(own_states) && !state_parse(value))
                return misuse(error, "%.*s takes one of Slurm's job states, not '%.*s'",
                              SPAN_BRIEF(key), SPAN_BRIEF(value));
            map_put(settings, member_of(settings, setting), span_skip(key, length + 1), value);
        } else if (setting->type == SETTING_MAP || !span_is_nocase(key, setting->key)) {
            suggestion_consider(&suggestion, setting->key);
            continue;
        } else if (assign(settings, setting, value, error)) {
            return -1;
        }
        char *spelled =
            xformat("%s%.*s", setting->key, (int)(key.length - length), key.at + length);
        map_put(settings, &settings->changed, span_of(spelled), value);
        free(spelled);
        return 0;
    }
    return suggestion_refuse(&suggestion, "setting", error);
}

static int set_from_file(void *settings, struct span section, struct span key, struct span value,
                         struct error *error)
{
    char *full = xformat("%.*s%s%.*s", (int)section.length, section.at, section.length ? "." : "",
                         (int)key.length, key.at);
    int status = settings_set(settings, span_of(full), value, error);
    free(full);
    return status;
}

int settings_load(struct settings *settings, const char *path, struct error *error)
{
    return ini_read(path, set_from_file, settings, error);
}

static void add_comment(struct strbuf *out, const char *text)
{
    size_t column = 0;
    for (struct span rest = span_of(text), word; (word = span_take_word(&rest)).length;) {
        if (!column || column + word.length >= 80) {
            strbuf_adds(out, "\n#");
            column = 1;
        }
        strbuf_addf(out, " %.*s", (int)word.length, word.at);
        column += word.length + 1;
    }
}

static struct span section_of(const struct setting *setting)
{
    struct span key = span_of(setting->key);
    if (setting->type == SETTING_MAP)
        return key;
    return span_find(key, '.') ? span_take(&key, '.') : span_of("");
}

static void describe(struct strbuf *out, const struct setting *setting)
{
    struct strbuf help = {0};
    strbuf_adds(&help, setting->help);
    if (setting->choices || (setting->unit && *setting->unit))
        strbuf_addf(&help, " (%s)", setting->choices ? setting->choices : setting->unit);
    add_comment(out, help.data);
    if (setting->type == SETTING_MAP)
        strbuf_addf(out, "\n# %s\n", setting->fallback);
    else
        strbuf_addf(out, "\n%s =%s%s\n",
                    setting->key + section_of(setting).length + (section_of(setting).length > 0),
                    *setting->fallback ? " " : "", setting->fallback);
    strbuf_release(&help);
}

void settings_describe(struct strbuf *out)
{
    bool done[COUNT_OF(table)] = {0};
    strbuf_adds(out, "# A qwatt site file, with every default. Use it with --config FILE.\n");
    for (size_t first = 0; first < COUNT_OF(table); first++) {
        struct span section = section_of(&table[first]);
        if (done[first])
            continue;
        if (section.length)
            strbuf_addf(out, "\n[%.*s]", (int)section.length, section.at);
        for (size_t i = first; i < COUNT_OF(table); i++) {
            if (span_equals(section_of(&table[i]), section)) {
                describe(out, &table[i]);
                done[i] = true;
            }
        }
    }
}

bool patterns_match(const char *patterns, const char *text)
{
    bool found = false;
    for (struct span rest = span_of(patterns); rest.length && !found;) {
        struct span pattern = span_trim(span_take(&rest, ','));
        if (!span_find(pattern, '*') && !span_find(pattern, '?')) {
            found = pattern.length && span_is(pattern, text);
            continue;
        }
        if (pattern.at[0] != *text && !strchr("*?[\\", pattern.at[0]))
            continue;
        char *terminated = xformat("%.*s", (int)pattern.length, pattern.at);
        found = !fnmatch(terminated, text, 0);
        free(terminated);
    }
    return found;
}
