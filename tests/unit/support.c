#include "base/util/files.h"
#include "ingest/load.h"

#include "tests/unit/support.h"

void fixture_load(struct fixture *fixture, const char *const *texts)
{
    struct error error;
    struct arena paths = {0};
    struct read_options options = {.fields = EVERY_FIELD, .strict = true};
    char *folder = folder_make_temporary(NULL, &error);
    fixture->context = (struct context){.threads = 2, .seed = 1};
    settings_init(&fixture->context.settings);
    dataset_init(&fixture->data, &fixture->context);
    assert_non_null(folder);
    for (size_t i = 0; texts[i]; i++) {
        PUSH(options.sources, arena_format(&paths, "%s/%zu", folder, i));
        struct strbuf text = {(char *)texts[i], strlen(texts[i]), 0};
        assert_int_equal(file_write(options.sources.items[i], &text, &error), 0);
    }
    int status = load_dataset(&fixture->data, &options, &error);
    folder_remove(folder);
    free(folder);
    free(options.sources.items);
    arena_release(&paths);
    if (status)
        fail_msg("%s", error.message);
}

void fixture_release(struct fixture *fixture)
{
    dataset_release(&fixture->data);
    settings_release(&fixture->context.settings);
}
