#include "ingest/io/unpack.h"

#include "base/text/strbuf.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <iconv.h>
#include <zlib.h>

enum { CHUNK_BYTES = 1 << 16, TAR_BLOCK = 512, MOST_LAYERS = 6 };

/* One level of compression, archiving or encoding. */
struct layer {
    struct stream *inner; /* the bytes to decode */
    unpacked_fn *take;
    void *context;
    int depth;
    char *chunk; /* a buffer for those bytes */

    z_stream inflater;
    bool inside_member; /* of a gzip file, which may have many */
    struct archive *archive;
    iconv_t converter;
    struct span converted; /* UTF-8 that has yet to be read */
    size_t carried;        /* the first bytes of a character that the last chunk split */
};

static int unpack_layer(struct layer layer, struct error *error);

/* Unpacks the stream that `fill` decodes from this layer. `member` is its path if the layer is an
 * archive of many files, else null. */
static int descend(struct layer *layer, const char *member,
                   ssize_t (*fill)(struct stream *, char *, size_t, struct error *),
                   struct error *error)
{
    struct stream *inner = layer->inner;
    char *name = member ? xformat("%s:%s", inner->name, member) : xstrdup(inner->name);
    struct stream decoded = {name, inner->optional || member, fill, .state = layer,
                             .root = inner->root ? inner->root : inner};
    int status = unpack_layer(
        (struct layer){&decoded, layer->take, layer->context, .depth = layer->depth + 1}, error);
    status = status ? status : stream_drain(&decoded, error);
    stream_release(&decoded);
    free(name);
    return status;
}

static ssize_t fill_gzip(struct stream *stream, char *into, size_t size, struct error *error)
{
    struct layer *layer = stream->state;
    z_stream *z = &layer->inflater;
    uInt room = size < (1u << 30) ? (uInt)size : 1u << 30;
    z->next_out = (Bytef *)into;
    z->avail_out = room;
    while (z->avail_out == room) {
        if (!z->avail_in) {
            ssize_t got = stream_read(layer->inner, layer->chunk, CHUNK_BYTES, error);
            if (got < 0 || (!got && !layer->inside_member))
                return got;
            z->next_in = (Bytef *)layer->chunk;
            z->avail_in = (uInt)got;
        }
        int outcome = inflate(z, Z_NO_FLUSH);
        layer->inside_member = outcome != Z_STREAM_END;
        if (outcome == Z_STREAM_END)
            inflateReset(z);
        else if (outcome != Z_OK)
            return fail(error, "%s: the gzip data is damaged: %s", stream->name,
                        z->msg ? z->msg : "it is cut short");
    }
    return (ssize_t)(room - z->avail_out);
}

/* With zlib, because libarchive does not check gzip's CRC. */
static int unpack_gzip(struct layer *layer, struct error *error)
{
    if (inflateInit2(&layer->inflater, MAX_WBITS + 16) != Z_OK)
        return fail(error, "%s: cannot start zlib", layer->inner->name);
    int status = descend(layer, NULL, fill_gzip, error);
    inflateEnd(&layer->inflater);
    return status;
}

static la_ssize_t feed_archive(struct archive *archive, void *state, const void **bytes)
{
    struct layer *layer = state;
    struct error error;
    ssize_t got = stream_read(layer->inner, layer->chunk, CHUNK_BYTES, &error);
    /* libarchive hands the message back to `damaged`, which adds a name of its own. */
    if (got < 0)
        archive_set_error(archive, EIO, "%s",
                          error.message + strnlen(error.message, strlen(layer->inner->name) + 2));
    *bytes = layer->chunk;
    return got;
}

static int damaged(const struct layer *layer, const char *name, struct error *error)
{
    const char *cause = archive_error_string(layer->archive);
    return fail(error, "%s: the archive is damaged: %s", name, cause ? cause : "it is cut short");
}

static ssize_t fill_member(struct stream *stream, char *into, size_t size, struct error *error)
{
    struct layer *layer = stream->state;
    la_ssize_t got = archive_read_data(layer->archive, into, size);
    return got < 0 ? damaged(layer, stream->name, error) : got;
}

/* Such as the ._name and __MACOSX/ entries that a Mac adds. */
static bool is_hidden(const char *path)
{
    const char *slash = strrchr(path, '/');
    return (slash ? slash[1] : path[0]) == '.';
}

enum packing { COMPRESSED, TAR, ZIP };

static int unpack_members(struct layer *layer, enum packing packing, struct error *error)
{
    struct archive_entry *entry;
    int outcome = archive_read_open(layer->archive, layer, NULL, feed_archive, NULL);
    while (outcome >= ARCHIVE_WARN &&
           (outcome = archive_read_next_header(layer->archive, &entry)) != ARCHIVE_EOF &&
           (outcome == ARCHIVE_OK || outcome == ARCHIVE_WARN)) {
        const char *path = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "?";
        if (packing != COMPRESSED && (archive_entry_filetype(entry) != AE_IFREG || is_hidden(path)))
            continue;
        if (descend(layer, packing == COMPRESSED ? NULL : path, fill_member, error))
            return -1;
    }
    /* libarchive takes a tar that was cut between two members for a whole one. */
    bool truncated =
        packing == TAR &&
        (uint64_t)archive_read_header_position(layer->archive) + TAR_BLOCK > layer->inner->total;
    /* It also stops silently if a bzip2 stream is followed by anything but another. */
    if (outcome == ARCHIVE_EOF && packing == COMPRESSED &&
        (stream_drain(layer->inner, error) ||
         (uint64_t)archive_filter_bytes(layer->archive, -1) != layer->inner->total))
        return fail(error, "%s: the archive is damaged: other bytes follow the packed data",
                    layer->inner->name);
    return outcome == ARCHIVE_EOF && !truncated ? 0 : damaged(layer, layer->inner->name, error);
}

/* One format at a time: with all enabled, libarchive takes plain logs for mtree archives. */
static int unpack_archive(struct layer *layer, enum packing packing, struct error *error)
{
    struct archive *archive = layer->archive = archive_read_new();
    if (packing == COMPRESSED) {
        archive_read_support_filter_xz(archive);
        archive_read_support_filter_zstd(archive);
        archive_read_support_filter_bzip2(archive);
        archive_read_support_format_empty(archive);
        archive_read_support_format_raw(archive);
    } else if (packing == TAR) {
        archive_read_support_format_tar(archive);
    } else {
        archive_read_support_format_zip_streamable(archive);
    }
    int status = unpack_members(layer, packing, error);
    archive_read_free(archive);
    return status;
}

static ssize_t fill_utf16(struct stream *stream, char *into, size_t size, struct error *error)
{
    struct layer *layer = stream->state;
    enum { RAW_BYTES = CHUNK_BYTES / 4 };
    while (!layer->converted.length) {
        char *from = layer->chunk, *decoded = layer->chunk + RAW_BYTES, *to = decoded;
        ssize_t got =
            stream_read(layer->inner, from + layer->carried, RAW_BYTES - layer->carried, error);
        if (got < 0 || (!got && !layer->carried))
            return got;
        size_t left = layer->carried + got, room = CHUNK_BYTES - RAW_BYTES;
        if (iconv(layer->converter, &from, &left, &to, &room) == (size_t)-1 &&
            (errno != EINVAL || !got))
            return fail(error, "%s: its UTF-16 text is damaged", stream->name);
        memmove(layer->chunk, from, left);
        layer->carried = left;
        layer->converted = span_between(decoded, to);
    }
    size = size < layer->converted.length ? size : layer->converted.length;
    memcpy(into, layer->converted.at, size);
    layer->converted = span_skip(layer->converted, size);
    return (ssize_t)size;
}

static int unpack_utf16(struct layer *layer, struct error *error)
{
    layer->converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)layer->converter == -1)
        return fail(error, "%s: this system cannot convert UTF-16", layer->inner->name);
    int status = descend(layer, NULL, fill_utf16, error);
    iconv_close(layer->converter);
    return status;
}

static ssize_t fill_carriage_returns(struct stream *stream, char *into, size_t size,
                                     struct error *error)
{
    ssize_t got = stream_read(((struct layer *)stream->state)->inner, into, size, error);
    for (ssize_t i = 0; i < got; i++)
        if (into[i] == '\r')
            into[i] = '\n';
    return got;
}

/* By xz, zstd or bzip2. */
static bool is_compressed(struct span head)
{
    return span_starts(head, "\xfd"
                             "7zXZ") ||
           span_starts(head, "\x28\xb5\x2f\xfd") ||
           (span_starts(head, "BZh") && head.length > 10 && is_digit(head.at[3]));
}

static int unpack_by_content(struct layer *layer, struct span head, struct error *error)
{
    if (span_starts(head, "\x1f\x8b"))
        return unpack_gzip(layer, error);
    if (is_compressed(head))
        return unpack_archive(layer, COMPRESSED, error);
    if (span_starts(head, "PK\3\4"))
        return unpack_archive(layer, ZIP, error);
    if (head.length >= TAR_BLOCK && span_starts(span_skip(head, 257), "ustar") &&
        span_find(head, '\0'))
        return unpack_archive(layer, TAR, error);
    if (span_starts(head, "\xff\xfe") || span_starts(head, "\xfe\xff"))
        return unpack_utf16(layer, error);
    if (span_find(head, '\r') && !span_find(head, '\n'))
        return descend(layer, NULL, fill_carriage_returns, error);
    return layer->take(layer->context, layer->inner, error);
}

static int unpack_layer(struct layer layer, struct error *error)
{
    struct span head;
    if (layer.depth > MOST_LAYERS)
        return fail(error, "%s: packed more than %d levels deep", layer.inner->name, MOST_LAYERS);
    if (stream_peek(layer.inner, CHUNK_BYTES, &head, error))
        return -1;
    layer.chunk = xmalloc(CHUNK_BYTES, 1);
    int status = unpack_by_content(&layer, head, error);
    free(layer.chunk);
    return status;
}

int unpack(struct stream *stream, unpacked_fn *take, void *context, struct error *error)
{
    return unpack_layer((struct layer){.inner = stream, .take = take, .context = context}, error);
}
