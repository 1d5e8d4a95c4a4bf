#include "cli/server/reload.h"

#include "cli/console.h"
#include "ingest/load.h"
#include "ingest/store/store.h"

void reloader_init(struct reloader *reloader, const struct run *run)
{
    *reloader = (struct reloader){.run = run};
    EACH (source, run->reading.sources) {
        struct watched_store store = {.path = *source};
        struct store_summary summary;
        struct error ignored;
        if (!strcmp(store.path, "-") || stat(store.path, &store.file) ||
            !(S_ISREG(store.file.st_mode) || S_ISDIR(store.file.st_mode))) {
            reloader->stores.count = 0;
            return;
        }
        if (S_ISREG(store.file.st_mode) &&
            !store_summarise(store.path, MINUTE_S, &summary, &ignored))
            PUSH(reloader->stores, store);
    }
}

void reloader_release(struct reloader *reloader)
{
    free(reloader->stores.items);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* A store that is missing, as while a new one is moved into its place, counts as unchanged. */
static bool any_file_changed(struct reloader *reloader)
{
    bool changed = false;
    EACH (store, reloader->stores) {
        struct stat now;
        if (stat(store->path, &now) || is_same_file(&now, &store->file))
            continue;
        store->file = now;
        changed = true;
    }
    return changed;
}

bool reloader_poll(struct reloader *reloader, struct result_cache *cache)
{
    if (!any_file_changed(reloader))
        return false;
    const struct run *run = reloader->run;
    struct dataset data;
    struct error error;
    dataset_init(&data, &run->context);
    int status = load_dataset(&data, &run->reading, &error);
    if (status)
        console_say("%s; still showing what was read before.", error.message);
    else if (!run->quiet)
        console_say("read the changed store: %s.", say_counted((double)data.count, "job").text);
    result_cache_reloaded(cache, &data, status ? &error : NULL);
    dataset_release(&data);
    return !status;
}
