#include "ingest/pseudonyms.h"

#include "base/util/files.h"
#include "base/util/keyed_hash.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

enum { KEY_BYTES = 16 };

static char *default_key_path(struct error *error)
{
    const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (!(config && *config) && !(home && *home)) {
        error_set(error, false, "--anonymous needs a key file: set HOME, or privacy.key_file");
        return NULL;
    }
    char *folder =
        config && *config ? xformat("%s/qwatt", config) : xformat("%s/.config/qwatt", home);
    char *path = folder_make(folder, error) ? NULL : xformat("%s/pseudonym-key", folder);
    free(folder);
    return path;
}

/* The key is written to a temporary file and then linked into place, so that two first runs at once
 * end up with the same, whole key. */
static int make_key(const char *path, struct error *error)
{
    unsigned char secret[KEY_BYTES];
    struct strbuf text = {0};
    if (getentropy(secret, sizeof(secret)))
        return fail(error, "cannot make a key: %s", strerror(errno));
    for (size_t i = 0; i < sizeof(secret); i++)
        strbuf_addf(&text, "%02x", secret[i]);
    char *temporary = xformat("%s.XXXXXX", path);
    int fd = mkstemp(temporary), status = 0;
    if (fd < 0 || write(fd, text.data, text.length) != (ssize_t)text.length ||
        (link(temporary, path) && errno != EEXIST))
        status = fail(error, "cannot write the key file '%s': %s", path, strerror(errno));
    if (fd >= 0) {
        close(fd);
        unlink(temporary);
    }
    free(temporary);
    strbuf_release(&text);
    return status;
}

static int read_key(const char *given, uint64_t key[2], struct error *error)
{
    char *path = *given ? xstrdup(given) : default_key_path(error);
    struct strbuf text = {0};
    int status =
        !path || (access(path, F_OK) && make_key(path, error)) || file_read(path, &text, error) ? -1
                                                                                                : 0;
    struct span secret = span_trim(strbuf_span(&text));
    if (!status && secret.length < KEY_BYTES)
        status = fail(error, "the key file '%s' holds fewer than %d characters", path, KEY_BYTES);
    key[0] = keyed_hash((const uint64_t[]){0, 0}, secret);
    key[1] = keyed_hash((const uint64_t[]){0, 1}, secret);
    strbuf_release(&text);
    free(path);
    return status;
}

static void forget_free_text(struct dataset *data)
{
    struct provenance *provenance = &data->provenance;
    EACH (fault, provenance->faults)
        fault->example[0] = '\0';
    for (size_t i = 0; i < provenance->sources.count; i++)
        provenance->sources.items[i].name = arena_format(&provenance->texts, "source-%zu", i + 1);
    EACH (outage, data->site.outages)
        outage->reason = "";
}

/* Moves a field's names to a new pool, as pseudonyms where they are private. The old pool is then
 * dropped, and the real names with it. */
static void rename_field(struct dataset *data, struct names *pool, enum field field)
{
    name_id *renamed = xcalloc(names_limit(&data->names), sizeof(*renamed));
    for (size_t i = 0; i < data->count; i++) {
        name_id *id = job_member(&data->jobs[i], field);
        if (*id && !renamed[*id]) {
            struct words alias;
            renamed[*id] = names_add(
                pool, span_of(dataset_alias(data, field, dataset_name(data, *id), &alias)));
        }
        *id = renamed[*id];
    }
    free(renamed);
}

/* Appends the pseudonym of a name. In a reservation's list, a minus before it means "all but". */
static void add_alias(const struct dataset *data, enum field field, struct span name,
                      struct strbuf *out)
{
    struct words room;
    strbuf_adds(out, span_eat(&name, '-') ? "-" : "");
    char *real = xformat("%.*s", (int)name.length, name.at);
    strbuf_adds(out, dataset_alias(data, field, real, &room));
    free(real);
}

/* The field whose names a rule's value lists, or FIELD_COUNT. A group counts as an account. */
static enum field field_of_value(const struct site_rule *rule, bool is_association)
{
    if (!strcmp(rule->key, "Name") && is_association)
        return span_ends(span_of(rule->subject), "||") ? FIELD_ACCOUNT : FIELD_USER;
    if (!strcmp(rule->key, "Name"))
        return strcmp(rule->kind, "reservation") ? FIELD_COUNT : FIELD_RESERVATION;
    if (list_has("Parent,Accounts,AllowAccounts,DenyAccounts,Groups,AllowGroups", ',',
                 span_of(rule->key)))
        return FIELD_ACCOUNT;
    return strcmp(rule->key, "Users") ? FIELD_COUNT : FIELD_USER;
}

void pseudonyms_apply_to_rules(const struct dataset *data, struct site *site)
{
    struct strbuf text = {0};
    if (!data->anonymous || !site->rules.count)
        return;
    EACH (rule, site->rules) {
        bool is_association = list_has("association,usage", ',', span_of(rule->kind));
        enum field field = field_of_value(rule, is_association);
        strbuf_cut(&text, 0);
        for (struct span rest = span_of(rule->value); field != FIELD_COUNT && rest.length;) {
            strbuf_adds(&text, text.length ? "," : "");
            add_alias(data, field, span_take(&rest, ','), &text);
        }
        rule->value = field == FIELD_COUNT ? rule->value : site_text(site, strbuf_span(&text));
        if (!is_association && strcmp(rule->kind, "reservation") != 0)
            continue;
        struct span rest = span_of(rule->subject);
        strbuf_cut(&text, 0);
        add_alias(data, is_association ? FIELD_ACCOUNT : FIELD_RESERVATION, span_take(&rest, '|'),
                  &text);
        if (is_association) {
            strbuf_addc(&text, '|');
            add_alias(data, FIELD_USER, span_take(&rest, '|'), &text);
        }
        strbuf_addf(&text, "|%s", rest.at);
        rule->subject = site_text(site, strbuf_span(&text));
    }
    qsort(site->rules.items, site->rules.count, sizeof(*site->rules.items), site_rule_order);
    strbuf_release(&text);
}

int pseudonyms_apply(struct dataset *data, struct error *error)
{
    struct names pool = {0};
    if (read_key(dataset_settings(data)->key_file, data->pseudonym_key, error))
        return -1;
    data->anonymous = true;
    for (int field = 0; field < FIELD_COUNT; field++)
        if (job_fields[field].type == TYPE_NAME)
            rename_field(data, &pool, field);
    for (name_id id = 1; id < names_limit(&data->sibling_clusters); id++)
        names_add(&pool, span_of(names_text(&data->sibling_clusters, id)));
    names_release(&data->names);
    data->names = pool;
    name_id *renumbered = names_sort(&data->names);
    for (size_t i = 0; i < data->count; i++)
        job_renumber(&data->jobs[i], renumbered);
    free(renumbered);
    pseudonyms_apply_to_rules(data, &data->site);
    EACH (letter, data->site.letters) {
        struct words room;
        enum field field = strcmp(letter->kind, "user") ? FIELD_ACCOUNT : FIELD_USER;
        letter->name =
            site_text(&data->site, span_of(dataset_alias(data, field, letter->name, &room)));
    }
    forget_free_text(data);
    return 0;
}
