#include "ingest/store/new_store.h"

#include "base/text/strbuf.h"
#include "base/time/zone.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAUSE_MS = 20 };

/* A link to a file that is not there yet is left for SQLite to follow. */
bool new_store_is_needed(const char *path)
{
    struct stat about;
    return lstat(path, &about) ? errno == ENOENT : S_ISREG(about.st_mode) && !about.st_size;
}

static int folder_length(const char *path)
{
    return strrchr(path, '/') ? (int)(strrchr(path, '/') - path) + 1 : 0;
}

int store_check_path(const char *path, struct error *error)
{
    struct stat about;
    int length = folder_length(path), status = 0;
    char *folder = xformat("%.*s", length - (length > 1), path);
    if (length && stat(folder, &about))
        status = fail(error, "%s: the folder '%s' %s%s", path, folder,
                      errno == ENOENT ? "does not exist" : "cannot be reached: ",
                      errno == ENOENT ? "" : strerror(errno));
    else if (length && !S_ISDIR(about.st_mode))
        status = fail(error, "%s: '%s' is not a folder", path, folder);
    else if (!path[length] || (!stat(path, &about) && S_ISDIR(about.st_mode)))
        status = fail(error, "%s: that is a folder, and --db needs the name of a file", path);
    free(folder);
    return status;
}

/* SQLite would apply a journal that an earlier file of this name left to the new one. */
static void remove_journal(const char *path)
{
    char *journal = xformat("%s-journal", path);
    unlink(journal);
    free(journal);
}

/* Opens the hidden file and locks it. Returns 0, EAGAIN if another program has it or has just
 * renamed it, or the system's error. The lock is on the first byte, which SQLite does not lock, and
 * belongs to the descriptor, so that it lasts while SQLite opens and closes the file. */
static int take_draft(struct new_store *draft)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
    struct stat opened, named;
    int cause = 0;
    draft->fd = open(draft->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
    if (draft->fd < 0)
        return errno;
    if (fcntl(draft->fd, F_OFD_SETLK, &lock))
        cause = errno == EACCES ? EAGAIN : errno;
    else if (fstat(draft->fd, &opened) || lstat(draft->path, &named) ||
             opened.st_ino != named.st_ino)
        cause = EAGAIN;
    else if (ftruncate(draft->fd, 0))
        cause = errno;
    if (cause)
        close(draft->fd);
    return cause;
}

int new_store_begin(struct new_store *draft, const char *path, double timeout_s,
                    struct error *error)
{
    struct stat empty;
    if (!new_store_is_needed(path))
        return 0;
    double deadline = clock_now() + timeout_s;
    int cause;
    draft->path = xformat("%.*s.%s.new", folder_length(path), path, path + folder_length(path));
    while ((cause = take_draft(draft)) == EAGAIN && clock_now() < deadline)
        poll(NULL, 0, PAUSE_MS);
    if (cause) {
        free(draft->path);
        draft->path = NULL;
        if (cause == EAGAIN)
            return fail(error, STORE_IS_BUSY, path, timeout_s);
        return fail(error, "%s: %s", path, cause == EACCES ? STORE_IS_READ_ONLY : strerror(cause));
    }
    if (!new_store_is_needed(path))
        return new_store_end(draft, NULL, error);
    remove_journal(draft->path);
    if (!stat(path, &empty))
        fchmod(draft->fd, empty.st_mode & ACCESSPERMS);
    return 0;
}

int new_store_end(struct new_store *draft, const char *path, struct error *error)
{
    int status = 0;
    if (!draft->path)
        return 0;
    if (path)
        remove_journal(path);
    if (path && rename(draft->path, path))
        status =
            fail(error, "%s: cannot put the new store in its place: %s", path, strerror(errno));
    if (status || !path) {
        remove_journal(draft->path);
        unlink(draft->path);
    }
    close(draft->fd);
    free(draft->path);
    draft->path = NULL;
    return status;
}
