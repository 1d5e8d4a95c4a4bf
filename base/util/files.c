#include "base/util/files.h"

#include "base/util/memory.h"
#include "base/util/output.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

int file_read(const char *path, struct strbuf *out, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail(error, "cannot read '%s': %s", path, strerror(errno));
    char chunk[1 << 14];
    for (size_t got; (got = fread(chunk, 1, sizeof(chunk), file));)
        strbuf_add(out, chunk, got);
    int status = ferror(file) ? fail(error, "cannot read '%s': %s", path, strerror(errno)) : 0;
    fclose(file);
    return status;
}

int file_write(const char *path, const struct strbuf *bytes, struct error *error)
{
    struct output output;
    if (output_open(&output, path, error))
        return -1;
    fwrite(strbuf_text(bytes), 1, bytes->length, output.file);
    return output_close(&output, error);
}

bool file_exists(const char *path)
{
    struct stat status;
    return !lstat(path, &status);
}

int folder_make(const char *path, struct error *error)
{
    char *partial = xstrdup(path);
    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(partial, 0777);
        *slash = '/';
    }
    free(partial);
    struct stat status;
    if (!mkdir(path, 0777) || (errno == EEXIST && !stat(path, &status) && S_ISDIR(status.st_mode)))
        return 0;
    return fail(error, "cannot make the folder '%s': %s", path, strerror(errno));
}

char *folder_make_temporary(const char *prefix, struct error *error)
{
    const char *scratch = getenv("TMPDIR");
    char *path = prefix ? xformat("%sXXXXXX", prefix)
                        : xformat("%s/qwatt-XXXXXX", scratch && *scratch ? scratch : "/tmp");
    if (mkdtemp(path))
        return path;
    error_set(error, false, "cannot make the folder '%s': %s", path, strerror(errno));
    free(path);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
