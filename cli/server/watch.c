#include "cli/server/watch.h"

#include "cli/console.h"
#include "ingest/load.h"
#include "ingest/store/store.h"

void watch_init(struct watch *watch, const struct run *run)
{
    *watch = (struct watch){.run = run};
    for (size_t i = 0; i < run->reading.sources.count; i++) {
        struct watched_store store = {.path = run->reading.sources.items[i]};
        struct store_summary summary;
        struct error ignored;
        if (!strcmp(store.path, "-") || stat(store.path, &store.file) ||
            !(S_ISREG(store.file.st_mode) || S_ISDIR(store.file.st_mode))) {
            watch->stores.count = 0;
            return;
        }
        if (S_ISREG(store.file.st_mode) && !store_summarise(store.path, &summary, &ignored))
            PUSH(watch->stores, store);
    }
}

void watch_release(struct watch *watch)
{
    free(watch->stores.items);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* A store that is away for a moment, while another is moved into its place, has not changed. */
static bool any_file_changed(struct watch *watch)
{
    bool changed = false;
    for (size_t i = 0; i < watch->stores.count; i++) {
        struct watched_store *store = &watch->stores.items[i];
        struct stat now;
        if (stat(store->path, &now) || is_same_file(&now, &store->file))
            continue;
        store->file = now;
        changed = true;
    }
    return changed;
}

void watch_check(struct watch *watch, struct shelf *shelf)
{
    if (!any_file_changed(watch))
        return;
    const struct run *run = watch->run;
    struct dataset data;
    struct error error = {.misuse = false};
    dataset_init(&data, &run->context);
    if (load_dataset(&data, &run->reading, &error)) {
        console_say("%s; still showing what was read before.", error.message);
    } else {
        if (!run->quiet)
            console_say("read the changed store: %s.", say_counted((double)data.count, "job").text);
        error.message[0] = '\0';
        shelf_replace(shelf, &data);
    }
    shelf_set_trouble(shelf, &error);
    dataset_release(&data);
}
