#include "ingest/io/stream.h"

#include "base/util/stats.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static ssize_t fill_from_fd(struct stream *stream, char *into, size_t size, struct error *error)
{
    ssize_t got;
    do
        got = stream->size < 0 ? read(stream->fd, into, size)
                               : pread(stream->fd, into, size, stream->offset);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        return fail(error, "%s: cannot read it: %s", stream->name, strerror(errno));
    stream->offset += got;
    return got;
}

struct stream stream_over_fd(int fd, const char *name)
{
    struct stat status;
    bool regular = !fstat(fd, &status) && S_ISREG(status.st_mode);
    return (struct stream){.name = name,
                           .fill = fill_from_fd,
                           .fd = fd,
                           .offset = regular ? lseek(fd, 0, SEEK_CUR) : 0,
                           .size = regular ? status.st_size : -1};
}

void stream_release(struct stream *stream)
{
    free(stream->ahead.items);
}

static ssize_t fill_fully(struct stream *stream, char *into, size_t size, struct error *error)
{
    size_t filled = 0;
    while (filled < size && !stream->ended) {
        ssize_t got = stream->fill(stream, into + filled, size - filled, error);
        if (got < 0)
            return -1;
        stream->ended = !got;
        filled += got;
    }
    stream->total += filled;
    if (stream->has_crc && filled)
        stream->crc = (uint32_t)crc32_z(stream->crc, (const Bytef *)into, filled);
    return (ssize_t)filled;
}

int stream_peek(struct stream *stream, size_t size, struct span *head, struct error *error)
{
    size_t wanted = stream->ahead_used + size;
    RESERVE(stream->ahead, wanted);
    if (wanted > stream->ahead.count) {
        ssize_t got = fill_fully(stream, stream->ahead.items + stream->ahead.count,
                                 wanted - stream->ahead.count, error);
        if (got < 0)
            return -1;
        stream->ahead.count += got;
    }
    size_t there = stream->ahead.count - stream->ahead_used;
    *head = (struct span){stream->ahead.items + stream->ahead_used, there < size ? there : size};
    return 0;
}

void stream_skip(struct stream *stream, size_t size)
{
    stream->ahead_used += size;
}

ssize_t stream_read(struct stream *stream, char *into, size_t size, struct error *error)
{
    size_t peeked = stream->ahead.count - stream->ahead_used;
    peeked = peeked < size ? peeked : size;
    if (peeked)
        memcpy(into, stream->ahead.items + stream->ahead_used, peeked);
    stream->ahead_used += peeked;
    ssize_t got = fill_fully(stream, into + peeked, size - peeked, error);
    return got < 0 ? -1 : got + (ssize_t)peeked;
}

int stream_drain(struct stream *stream, struct error *error)
{
    char sink[1 << 14];
    ssize_t got;
    while ((got = stream_read(stream, sink, sizeof(sink), error)) > 0)
        continue;
    return (int)got;
}

void stream_start_crc(struct stream *stream)
{
    stream->has_crc = true;
    stream->crc = (uint32_t)crc32_z(0, (const Bytef *)stream->ahead.items, stream->ahead.count);
}

double stream_progress(const struct stream *stream)
{
    const struct stream *file = stream->root ? stream->root : stream;
    return ratio((double)file->offset, (double)file->size);
}
