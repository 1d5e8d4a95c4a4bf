#include "ingest/io/sources.h"

#include "base/text/strbuf.h"
#include "ingest/formats.h"
#include "ingest/slurm/slurm_conf.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_FOLDER = 16 };

static int read_path(struct ingest *ingest, const char *path, int depth, struct error *error);

static int read_fd(struct ingest *ingest, int fd, const char *name, bool optional,
                   struct error *error)
{
    struct stream stream = stream_over_fd(fd, name);
    stream.optional = optional;
    struct span head;
    int status = stream_peek(&stream, 16, &head, error);
    bool is_store = !status && span_starts(head, "SQLite format 3");
    if (is_store && (stream.size < 0 || fd == STDIN_FILENO))
        status = fail(error, "%s: a store cannot be read from a pipe; name its file", name);
    else if (is_store)
        PUSH(ingest->stores, arena_text(&ingest->data->provenance.texts, name, strlen(name)));
    else if (!status)
        status = formats_read(ingest, &stream, error);
    stream_release(&stream);
    return status;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int read_folder(struct ingest *ingest, const char *path, int depth, struct error *error)
{
    struct dirent **entries;
    if (depth == DEEPEST_FOLDER)
        return fail(error, "%s: folders nest deeper than the limit of %d", path, DEEPEST_FOLDER);
    int count = scandir(path, &entries, is_visible, versionsort), status = 0;
    if (count < 0)
        return fail(error, "cannot list '%s': %s", path, strerror(errno));
    for (int i = 0; i < count; i++) {
        char *inside =
            xformat("%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/", entries[i]->d_name);
        status = status ? status : read_path(ingest, inside, depth + 1, error);
        free(inside);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static int read_path(struct ingest *ingest, const char *path, int depth, struct error *error)
{
    struct stat about;
    if (stat(path, &about))
        return fail(error, "cannot read '%s': %s", path, strerror(errno));
    if (S_ISDIR(about.st_mode))
        return read_folder(ingest, path, depth, error);
    if (depth && !S_ISREG(about.st_mode))
        return 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(error, "cannot read '%s': %s", path, strerror(errno));
    int status = read_fd(ingest, fd, path, depth > 0, error);
    close(fd);
    return status;
}

int sources_read(struct ingest *ingest, struct error *error)
{
    for (size_t i = 0; i < ingest->options->sources.count; i++) {
        const char *source = ingest->options->sources.items[i];
        if (strcmp(source, "-") ? read_path(ingest, source, 0, error)
                                : read_fd(ingest, STDIN_FILENO, "standard input", false, error))
            return -1;
    }
    return slurm_conf_finish(ingest, error);
}
