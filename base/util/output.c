#include "base/util/output.h"

#include "base/util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, MOST_TRIES = 1000 };

static int cannot_write(const char *path, int cause, struct error *error)
{
    return fail(error, "cannot write '%s': %s", path, strerror(cause));
}

/* Of the path up to and with its last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* Unlike realpath, it follows a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
    char *target = xformat("%s", path), link[PATH_MAX];
    ssize_t length;
    for (int i = 0; i < MOST_LINKS && (length = readlink(target, link, sizeof(link))) > 0; i++) {
        char *next = xformat("%.*s%.*s", link[0] == '/' ? 0 : folder_length(target), target,
                             (int)length, link);
        free(target);
        target = next;
    }
    return target;
}

/* The descriptor of standard output or standard error, if it is this file; otherwise -1. */
static int standard_stream(const struct stat *file)
{
    struct stat stream;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (!fstat(fd, &stream) && stream.st_dev == file->st_dev && stream.st_ino == file->st_ino)
            return fd;
    return -1;
}

/* If the group cannot be kept, the new one gets no more rights than everyone has. */
static int copy_permissions(int fd, const struct stat *old)
{
    mode_t mode = old->st_mode & ACCESSPERMS;
    if (fchown(fd, old->st_uid, old->st_gid) && fchown(fd, (uid_t)-1, old->st_gid))
        mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
    return fchmod(fd, mode);
}

/* mkstemp would ignore the umask and the folder's default ACL. */
static int create_temporary(struct output *output, const struct stat *old)
{
    int fd = -1;
    for (int attempt = 0; attempt < MOST_TRIES; attempt++) {
        free(output->temporary);
        output->temporary = xformat("%.*s.qwatt-%ld-%d", folder_length(output->target),
                                    output->target, (long)getpid(), attempt);
        fd = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
        if (fd >= 0 || errno != EEXIST)
            break;
    }
    /* Some file systems have no modes, so a failure here is no reason to stop. */
    if (fd >= 0 && old)
        copy_permissions(fd, old);
    return fd;
}

static int open_descriptor(struct output *output)
{
    struct stat old;
    if (stat(output->path, &old))
        return errno == ENOENT ? create_temporary(output, NULL) : -1;
    int stream = standard_stream(&old);
    if (stream >= 0)
        return fflush(stdout) ? -1 : fcntl(stream, F_DUPFD_CLOEXEC, 0);
    if (!S_ISREG(old.st_mode))
        return open(output->path, O_WRONLY | O_CLOEXEC);
    output->replaces = true;
    return access(output->path, W_OK) ? -1 : create_temporary(output, &old);
}

static void release(struct output *output)
{
    free(output->target);
    free(output->temporary);
}

int output_open(struct output *output, const char *path, struct error *error)
{
    *output = (struct output){.path = path, .target = follow_links(path)};
    int fd = open_descriptor(output);
    output->file = fd < 0 ? NULL : fdopen(fd, "w");
    if (output->file)
        return 0;
    int cause = errno;
    if (fd >= 0)
        close(fd);
    if (fd >= 0 && output->temporary)
        unlink(output->temporary);
    release(output);
    return cannot_write(path, cause, error);
}

int output_close(struct output *output, struct error *error)
{
    /* Without fsync, a crash could leave an empty file in place of a good one. */
    bool failed = fflush(output->file) || ferror(output->file) ||
                  (output->replaces && fsync(fileno(output->file)) && errno != EINVAL);
    int cause = failed ? (errno ? errno : EIO) : 0;
    if (fclose(output->file) && !cause)
        cause = errno;
    if (!cause && output->temporary && rename(output->temporary, output->target))
        cause = errno;
    if (cause && output->temporary)
        unlink(output->temporary);
    release(output);
    return cause ? cannot_write(output->path, cause, error) : 0;
}

void output_discard(struct output *output)
{
    fclose(output->file);
    if (output->temporary)
        unlink(output->temporary);
    release(output);
}

int output_move(const char *from, const char *path, struct error *error)
{
    struct stat old;
    bool exists = !lstat(path, &old), plain = !exists || S_ISREG(old.st_mode);
    int fd = exists && plain ? open(from, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        copy_permissions(fd, &old);
        close(fd);
    }
    if (plain && !rename(from, path))
        return 0;
    if (plain && errno != EXDEV)
        return cannot_write(path, errno, error);
    struct strbuf bytes = {0};
    int status = file_read(from, &bytes, error) || file_write(path, &bytes, error);
    strbuf_release(&bytes);
    return status ? -1 : 0;
}
