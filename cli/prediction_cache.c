#include "cli/prediction_cache.h"

#include "base/util/files.h"
#include "base/util/keyed_hash.h"
#include "report/prediction.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILES = 16, MAX_DEPTH = 16 };

static const char prefix[] = "predictor-";
#define SHARED_SUFFIX ".forecast"

/* The first bytes count too: SQLite keeps a change counter there, and file times may be coarse. */
static bool stamp_file(struct strbuf *stamp, const char *path, const struct stat *status)
{
    char head[128];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = file < 0 ? -1 : read(file, head, sizeof(head));
    if (file >= 0)
        close(file);
    if (got < 0)
        return false;
    strbuf_addf(stamp, "%ju %jd %jd.%ld %jd.%ld %jx\n", (uintmax_t)status->st_ino,
                (intmax_t)status->st_size, (intmax_t)status->st_mtim.tv_sec,
                status->st_mtim.tv_nsec, (intmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec,
                (uintmax_t)span_hash((struct span){head, (size_t)got}));
    return true;
}

/* Appends the state of a file or folder. False if a change would not show, as with a pipe. */
static bool stamp_path(struct strbuf *stamp, const char *path, int depth)
{
    struct stat status;
    struct dirent **entries;
    if (stat(path, &status) || depth > MAX_DEPTH)
        return false;
    if (!S_ISDIR(status.st_mode))
        return S_ISREG(status.st_mode) && stamp_file(stamp, path, &status);
    int count = scandir(path, &entries, NULL, alphasort);
    bool stamped = count >= 0;
    for (int i = 0; i < count; i++) {
        char *inner = xformat("%s/%s", path, entries[i]->d_name);
        if (stamped && entries[i]->d_name[0] != '.') {
            strbuf_addf(stamp, "%s/", entries[i]->d_name);
            stamped = stamp_path(stamp, inner, depth + 1);
        }
        free(inner);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return stamped;
}

/* By its bytes, as each login node may have its own copy. */
static void stamp_program(struct strbuf *stamp)
{
    struct strbuf bytes = {0};
    file_read("/proc/self/exe", &bytes, &(struct error){0});
    strbuf_addf(stamp, "%jx\n",
                (uintmax_t)keyed_hash((const uint64_t[]){0, 0}, strbuf_span(&bytes)));
    strbuf_release(&bytes);
}

static void add_part(struct strbuf *key, const char *text)
{
    strbuf_addf(key, "%zu:%s,", text ? strlen(text) : 0, text ? text : "");
}

static void add_zone(struct strbuf *key, const struct zone *zone)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < zone->changes.count; i++)
        hash = key_mix(key_mix(hash, zone->changes.items[i]), zone->offsets_s.items[i]);
    strbuf_addf(key, "%jx,", (uintmax_t)hash);
}

static void describe_options(struct strbuf *options, const struct run *run)
{
    const setting_map *changed = &run->context.settings.changed;
    strbuf_addf(options, "%ju %d ", (uintmax_t)run->context.seed, run->reading.strict);
    add_zone(options, &run->context.zone);
    add_zone(options, &run->context.log_zone);
    add_part(options, run->reading.columns);
    add_part(options, run->reading.since);
    add_part(options, run->reading.until);
    EACH (map, run->reading.maps)
        add_part(options, *map);
    for (size_t i = 0; i < changed->count; i++) {
        if (!strcmp(changed->items[i].key, "source"))
            continue;
        add_part(options, changed->items[i].key);
        add_part(options, changed->items[i].value);
    }
}

void prediction_cache_init(struct prediction_cache *cache, const struct run *run)
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    /* Pseudonyms depend on a secret key, which may differ in the next run. */
    bool possible = !run->reading.sacct && !run->reading.anonymous;
    *cache = (struct prediction_cache){0};
    strbuf_adds(&cache->stamp, QWATT_VERSION);
    stamp_program(&cache->stamp);
    describe_options(&cache->options, run);
    for (size_t i = 0; possible && i < run->reading.sources.count; i++) {
        const char *source = run->reading.sources.items[i];
        char *path = strcmp(source, "-") != 0 ? realpath(source, NULL) : NULL;
        possible = path && stamp_path(&cache->stamp, path, 0);
        add_part(&cache->options, path);

        if (possible && run->reading.sources.count == 1)
            cache->source = xstrdup(path);

        free(path);
    }
    if (possible && base && *base == '/')
        cache->folder = xformat("%s/qwatt", base);
    else if (possible && home && *home == '/')
        cache->folder = xformat("%s/.cache/qwatt", home);
}

void prediction_cache_release(struct prediction_cache *cache)
{
    free(cache->folder);
    free(cache->source);
    strbuf_release(&cache->options);
    strbuf_release(&cache->stamp);
}

/* Returns the hash of the part that names a file. */
static uint64_t make_key(const struct prediction_cache *cache, const char *at, struct strbuf *key)
{
    strbuf_adds(key, strbuf_text(&cache->options));
    add_part(key, at);
    uint64_t hash = span_hash(strbuf_span(key));
    strbuf_adds(key, strbuf_text(&cache->stamp));
    return hash;
}

/* Returns the file's path, for the caller to free, and fills `key`. */
static char *locate(const struct prediction_cache *cache, const char *at, struct strbuf *key)
{
    return xformat("%s/%s%016jx", cache->folder, prefix, (uintmax_t)make_key(cache, at, key));
}

/* What someone else could have written is neither read nor written. */
static bool is_private(const char *path, mode_t type)
{
    struct stat status;
    return !stat(path, &status) && (status.st_mode & S_IFMT) == type &&
           status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static bool load_private(const struct prediction_cache *cache, const char *at,
                         struct predictor *predictor)
{
    struct strbuf key = {0}, bytes = {0};
    struct error ignored;
    char *path = locate(cache, at, &key);
    bool found = is_private(cache->folder, S_IFDIR) && is_private(path, S_IFREG) &&
                 !file_read(path, &bytes, &ignored) &&
                 predictor_unpack(predictor, span_of(key.data),
                                  (struct span){strbuf_text(&bytes), bytes.length});
    free(path);
    strbuf_release(&key);
    strbuf_release(&bytes);
    return found;
}

/* The predictor that ingest left beside a store. Only the store's owner may have written it. */
static bool load_shared(const struct prediction_cache *cache, struct predictor *predictor)
{
    struct strbuf key = {0}, bytes = {0};
    struct stat store, own;
    char *path = xformat("%s" SHARED_SUFFIX, cache->source);
    make_key(cache, NULL, &key);
    bool found = !stat(cache->source, &store) && !stat(path, &own) && S_ISREG(own.st_mode) &&
                 own.st_uid == store.st_uid && !(own.st_mode & (S_IWGRP | S_IWOTH)) &&
                 !file_read(path, &bytes, &(struct error){0}) &&
                 predictor_unpack(predictor, span_of(key.data), strbuf_span(&bytes));
    free(path);
    strbuf_release(&key);
    strbuf_release(&bytes);
    return found;
}

bool prediction_cache_load(const struct prediction_cache *cache, const char *at,
                           struct predictor *predictor)
{
    *predictor = (struct predictor){0};
    if (!at && cache->source && load_shared(cache, predictor))
        return true;
    predictor_release(predictor);
    return cache->folder && load_private(cache, at, predictor);
}

static void drop_oldest(const char *folder)
{
    DIR *listing = opendir(folder);
    struct strbuf oldest = {0};
    time_t oldest_time = 0;
    size_t count = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct stat status;
        if (!span_starts(span_of(entry->d_name), prefix) ||
            fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        if (!count++ || status.st_mtime < oldest_time) {
            oldest_time = status.st_mtime;
            strbuf_cut(&oldest, 0);
            strbuf_adds(&oldest, entry->d_name);
        }
    }
    if (count >= MAX_FILES)
        unlinkat(dirfd(listing), oldest.data, 0);
    if (listing)
        closedir(listing);
    strbuf_release(&oldest);
}

void prediction_cache_save(const struct prediction_cache *cache, const char *at,
                           const struct predictor *predictor)
{
    struct strbuf key = {0}, bytes = {0};
    struct error ignored;
    if (!cache->folder)
        return;
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    bool usable = !folder_make(cache->folder, &ignored) && is_private(cache->folder, S_IFDIR);
    char *path = locate(cache, at, &key);
    if (usable) {
        drop_oldest(cache->folder);
        predictor_pack(predictor, span_of(key.data), &bytes);
        /* A file that is not private would never be read, and its replacement would be as open. */
        if (!is_private(path, S_IFREG))
            unlink(path);
        file_write(path, &bytes, &ignored);
    }
    umask(mask);
    free(path);
    strbuf_release(&key);
    strbuf_release(&bytes);
}

int prediction_load(struct run *run, struct error *error)
{
    /* A training set is drawn from no more of the latest jobs than this. */
    if (!run->request.at && !run->reading.sacct)
        run->reading.history = (struct history){
            INFINITY, 0, (size_t)run->context.settings.forecast_training_jobs * TRAINING_LOOK_BACK};
    return run_load(run, EVERY_FIELD, error) || prediction_check(&run->data, error) ? -1 : 0;
}

/* It is as readable as the store is, and nobody else can write to it. */
static int save_shared(const struct prediction_cache *cache, const struct predictor *predictor,
                       struct error *error)
{
    struct strbuf key = {0}, bytes = {0};
    struct stat store = {0};
    char *path = xformat("%s" SHARED_SUFFIX, cache->source);
    make_key(cache, NULL, &key);
    predictor_pack(predictor, span_of(key.data), &bytes);
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    int status = file_write(path, &bytes, error);
    umask(mask);
    if (!status && !stat(cache->source, &store) && !chown(path, (uid_t)-1, store.st_gid))
        chmod(path, store.st_mode & (S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH));
    free(path);
    strbuf_release(&key);
    strbuf_release(&bytes);
    return status;
}

int prediction_cache_share(const struct invocation *invocation, const char *store,
                           struct error *error)
{
    struct run run;
    struct prediction_cache cache = {0};
    int status = run_init(&run, invocation, 0, error);
    free(run.reading.sources.items);
    free(run.reading.maps.items);
    run.reading = (struct read_options){.fields = EVERY_FIELD};
    run.request = (struct request){0};

    run.brief = true;
    PUSH(run.reading.sources, store);
    zone_release(&run.context.log_zone);
    status = status || zone_init(&run.context.log_zone, invocation_value(invocation, "tz"), error);
    if (!status) {
        prediction_cache_init(&cache, &run);
        status = prediction_load(&run, error);
    }
    if (!status && cache.source)
        status = save_shared(&cache, predictor_of(&run.data, MISSING), error);
    prediction_cache_release(&cache);
    run_release(&run);
    return status;
}
