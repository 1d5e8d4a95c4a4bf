/* The site's settings: what the site file and --set can change. settings/all.def lists them. */
#ifndef BASE_DATA_SETTINGS_H
#define BASE_DATA_SETTINGS_H

#include "base/text/span.h"
#include "base/text/strbuf.h"
#include "base/util/memory.h"

struct setting_pair {
    const char *key, *value;
};

typedef ARRAY(struct setting_pair) setting_map;

struct settings {
#define NUMBER(member, ...) double member;
#define TEXT(member, ...) const char *member;
#define CHOICE(member, ...) const char *member;
#define MAP(member, ...) setting_map member;
#include "base/data/settings/all.def"
    setting_map changed; /* every key that was set, in order, for the report's record */
    struct arena texts;
};

/* Every default. */
void settings_init(struct settings *settings);
void settings_release(struct settings *settings);
/* An unknown key or a bad value is misuse. Keys and choices may be in any case, but the site's own
 * names within a key keep theirs. */
int settings_set(struct settings *settings, struct span key, struct span value,
                 struct error *error);
int settings_load(struct settings *settings, const char *path, struct error *error);
/* A commented site file with every default. */
void settings_describe(struct strbuf *out);

/* Whether `text` matches one of a comma list of patterns, in which * and ? are wildcards. */
bool patterns_match(const char *patterns, const char *text);

#endif
