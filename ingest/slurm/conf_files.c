#include "ingest/slurm/conf_files.h"

#include "ingest/io/unpack.h"
#include "ingest/slurm/describe.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_INCLUDE = 16, MOST_INCLUDES = 2000, MOST_RECORDS = 2000000 };

typedef ARRAY(const char *) path_list;

/* What is worked out about each of the ingest's conf_files. */
struct file_state {
    const char *path; /* with no link, . or .. in it */
    bool on_disk;
    bool included;                  /* by a file that it does not include in turn */
    bool has_cluster, has_hardware; /* ClusterName; nodes or partitions */
};

/* The reading of one file with all that it includes. */
struct expansion {
    struct ingest *ingest;
    ARRAY(struct file_state) files;
    size_t chain[DEEPEST_INCLUDE + 1], depth; /* the files being read, from the outermost */
    size_t includes;
    struct span cluster; /* for %c */
    conf_records records;
    bool trial; /* it only finds out which files are included, and records no fault */
};

struct span conf_include_path(struct span line)
{
    line = span_take(&line, '#');
    if (!span_is_nocase(span_take_word(&line), "Include"))
        return span_of("");
    struct span path = span_take_word(&line);
    return span_trim(line).length ? span_of("") : path;
}

static void keep_file(struct ingest *ingest, uint32_t source, const char *name, struct span text,
                      bool optional)
{
    struct arena *texts = &ingest->conf_texts;
    PUSH(ingest->conf_files,
         (struct conf_file){source,
                            arena_text(texts, name, strlen(name)),
                            {arena_text(texts, text.at, text.length), text.length},
                            optional});
}

void conf_files_add(const struct input *input, struct span text)
{
    keep_file(input->ingest, input->source, input->name, text, input->stream->optional);
}

/* The length of the folder in a path, or of the archive in archive:member, with its / or colon. */
static size_t folder_length(const char *path, bool on_disk)
{
    size_t length = strlen(path);
    while (length && path[length - 1] != '/' && (on_disk || path[length - 1] != ':'))
        length--;
    return length;
}

static bool is_regular_file(const char *path)
{
    struct stat about;
    return !stat(path, &about) && S_ISREG(about.st_mode);
}

/* A path in the one spelling by which files are compared. */
static const char *plain_path(struct arena *texts, const char *path, bool on_disk)
{
    struct strbuf plain = {0};
    char *real = on_disk ? realpath(path, NULL) : NULL;
    for (const char *at = real ? real : path; *at;) {
        bool starts_part = folder_length(strbuf_text(&plain), false) == plain.length;
        if (starts_part && span_starts(span_of(at), "./")) {
            at += strlen("./");
        } else if (span_starts(span_of(at), "/../") && !starts_part) {
            strbuf_cut(&plain, folder_length(plain.data, false));
            at += strlen("/../");
        } else {
            strbuf_addc(&plain, *at++);
        }
    }
    free(real);
    return strbuf_move(&plain, texts).at;
}

static void add_states(struct expansion *expansion)
{
    struct ingest *ingest = expansion->ingest;
    for (size_t i = expansion->files.count; i < ingest->conf_files.count; i++) {
        const char *name = ingest->conf_files.items[i].name;
        bool on_disk = is_regular_file(name);
        PUSH(expansion->files, (struct file_state){plain_path(&ingest->conf_texts, name, on_disk),
                                                   .on_disk = on_disk});
    }
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Adds the files that a path with wildcards matches, sorted, and returns whether there are any. */
static bool find_files(struct expansion *expansion, const char *pattern, path_list *found)
{
    struct arena *texts = &expansion->ingest->conf_texts;
    size_t before = found->count;
    glob_t matches = {0};
    if (!expansion->files.items[expansion->chain[0]].on_disk) {
        const char *plain = plain_path(texts, pattern, false);
        EACH (file, expansion->files)
            if (!file->on_disk && !fnmatch(plain, file->path, FNM_PATHNAME))
                PUSH(*found, file->path);
        if (found->count > before)
            qsort(found->items + before, found->count - before, sizeof(*found->items), by_text);
    } else if (!glob(pattern, 0, NULL, &matches)) {
        for (size_t i = 0; i < matches.gl_pathc; i++)
            if (is_regular_file(matches.gl_pathv[i]))
                PUSH(*found, plain_path(texts, matches.gl_pathv[i], true));
    }
    globfree(&matches);
    return found->count > before;
}

/* `path`, from the folder of one of the files, as a pattern in which only `path` has wildcards. */
static const char *beside(struct expansion *expansion, size_t file, const char *path)
{
    const char *name = expansion->ingest->conf_files.items[file].name;
    struct strbuf pattern = {0};
    for (size_t i = 0; i < folder_length(name, expansion->files.items[file].on_disk); i++)
        strbuf_addf(&pattern, "%s%c", strchr("*?[\\", name[i]) ? "\\" : "", name[i]);
    strbuf_adds(&pattern, path);
    return strbuf_move(&pattern, &expansion->ingest->conf_texts).at;
}

/* A slurm.conf that was copied, to be edited or read elsewhere, still names /etc/slurm/nodes.conf.
 * The copy of that file beside it is meant if the original is not there, or lies beside the
 * original slurm.conf. */
static void find_absolute(struct expansion *expansion, const char *path, path_list *found)
{
    const struct file_state *outermost = &expansion->files.items[expansion->chain[0]];
    path_list originals = {0};
    if (outermost->on_disk)
        find_files(expansion, path, &originals);
    for (const char *slash = path; slash && !found->count; slash = strchr(slash + 1, '/')) {
        char *original_conf = xformat("%.*s/slurm.conf", (int)(slash - path), path);
        if ((!originals.count || is_regular_file(original_conf)) &&
            find_files(expansion, beside(expansion, expansion->chain[0], slash + 1), found) &&
            (!strcmp(found->items[0], outermost->path) || (!originals.count && slash[1] == '*')))
            found->count = 0;
        free(original_conf);
    }
    for (size_t i = 0, copies = found->count; !copies && i < originals.count; i++)
        PUSH(*found, originals.items[i]);
    free(originals.items);
}

/* Slurm looks for a relative path beside slurm.conf, also from within an included file. Failing
 * that, a file of the same name may have been given as a source. */
static void find_included(struct expansion *expansion, const char *path, path_list *found)
{
    if (*path == '/')
        find_absolute(expansion, path, found);
    else if (!find_files(expansion, beside(expansion, expansion->chain[0], path), found))
        find_files(expansion, beside(expansion, expansion->chain[expansion->depth], path), found);
    for (size_t i = 0, count = found->count; !count && i < expansion->files.count; i++) {
        const struct conf_file *file = &expansion->ingest->conf_files.items[i];
        if (!file->optional && i != expansion->chain[0] && !found->count &&
            !strcmp(file->name + folder_length(file->name, true), path + folder_length(path, true)))
            PUSH(*found, expansion->files.items[i].path);
    }
}

/* The source that was passed over under this path, if any, is read after all. */
static uint32_t source_for(struct ingest *ingest, const char *path)
{
    struct provenance *provenance = &ingest->data->provenance;
    for (size_t i = 0; i < provenance->faults.count; i++) {
        struct fault *fault = &provenance->faults.items[i];
        uint32_t source = fault->source;
        if (strcmp(provenance->sources.items[source].format, NOT_READ_FORMAT) != 0 ||
            strcmp(plain_path(&ingest->conf_texts, provenance->sources.items[source].name, true),
                   path) != 0)
            continue;
        memmove(fault, fault + 1, (--provenance->faults.count - i) * sizeof(*fault));
        provenance->sources.items[source].format = "slurm.conf";
        return source;
    }
    provenance->includes_others = true;
    return ingest_add_source(ingest, path, "slurm.conf");
}

static int keep_unpacked(void *context, struct stream *plain, struct error *error)
{
    struct ingest *ingest = context;
    struct span text;
    if (description_text(plain, &text, error))
        return -1;
    uint32_t source = source_for(ingest, plain->name);
    ingest->data->provenance.sources.items[source].bytes = text.length;
    keep_file(ingest, source, plain->name, span_without_bom(text), true);
    return 0;
}

/* Sets `index` to that of the file with this plain path, which is read if need be. */
static int open_file(struct expansion *expansion, const char *path, size_t *index,
                     struct error *error)
{
    for (*index = 0; *index < expansion->files.count; ++*index)
        if (!strcmp(expansion->files.items[*index].path, path))
            return 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(error, "cannot read '%s', which a slurm.conf includes: %s", path,
                    strerror(errno));
    struct stream stream = stream_over_fd(fd, path);
    int status = unpack(&stream, keep_unpacked, expansion->ingest, error);
    stream_release(&stream);
    close(fd);
    add_states(expansion);
    for (size_t i = *index; i < expansion->files.count; i++)
        expansion->files.items[i].included = true;
    if (!status && expansion->files.count != *index + 1)
        return fail(error, "%s: a slurm.conf includes it, but it is an archive", path);
    return status;
}

static void include_fault(struct expansion *expansion, struct conf_record record, const char *cause)
{
    if (!expansion->trial)
        ingest_fault(expansion->ingest, record.source, record.line, FAULT_REJECTED,
                     conf_include_path(record.text), cause);
}

/* With %c replaced by the cluster's name in lower case. Null if that is not known yet. */
static const char *included_name(struct expansion *expansion, struct span rest)
{
    struct strbuf path = {0}, cluster = {0};
    bool named = true;
    rule_value_parse((struct rule_key){.form = FORM_DATABASE_NAMES}, expansion->cluster, &cluster);
    if (rest.length > 1 && span_ends(rest, "\"") && span_eat(&rest, '"'))
        rest.length--;
    while (rest.length) {
        bool modifier = span_starts(rest, "%c");
        named &= !modifier || cluster.length;
        strbuf_add(&path, modifier ? strbuf_text(&cluster) : rest.at,
                   modifier ? cluster.length : 1);
        rest = span_skip(rest, modifier ? 2 : 1);
    }
    strbuf_release(&cluster);
    const char *name = strbuf_move(&path, &expansion->ingest->conf_texts).at;
    return named ? name : NULL;
}

/* An empty member of an archive is in no format, and yet is not missing. */
static bool was_passed_over(struct expansion *expansion, const char *path)
{
    struct ingest *ingest = expansion->ingest;
    const char *pattern = plain_path(&ingest->conf_texts,
                                     beside(expansion, expansion->chain[0],
                                            path + (*path == '/' ? folder_length(path, true) : 0)),
                                     false);
    EACH (source, ingest->data->provenance.sources)
        if (!strcmp(source->format, NOT_READ_FORMAT) &&
            !fnmatch(pattern, plain_path(&ingest->conf_texts, source->name, false), FNM_PATHNAME))
            return true;
    return false;
}

static int expand_file(struct expansion *expansion, struct error *error);

static int follow_include(struct expansion *expansion, struct conf_record record,
                          struct error *error)
{
    const char *name = included_name(expansion, conf_include_path(record.text));
    path_list found = {0};
    int status = 0;
    if (name)
        find_included(expansion, name, &found);
    if (!name)
        include_fault(expansion, record, "an Include has %c, but no ClusterName comes before it");
    else if (!found.count && !was_passed_over(expansion, name))
        include_fault(expansion, record, "an included file is missing; put it beside slurm.conf");
    for (size_t i = 0, file; i < found.count && !status; i++) {
        bool loops = false;
        if ((status = open_file(expansion, found.items[i], &file, error)))
            break;
        for (size_t level = 0; level <= expansion->depth; level++)
            loops |= expansion->chain[level] == file;
        if (loops || expansion->depth == DEEPEST_INCLUDE) {
            include_fault(expansion, record,
                          loops ? "a file includes itself" : "files are included over 16 deep");
            continue;
        }
        expansion->files.items[file].included = true;
        expansion->chain[++expansion->depth] = file;
        status = expand_file(expansion, error);
        expansion->depth--;
    }
    free(found.items);
    return status;
}

/* Takes one record's lines off `rest`, and counts them. A backslash continues a line. */
static struct span take_record(struct span *rest, size_t *lines, struct arena *texts)
{
    struct strbuf joined = {0};
    for (;;) {
        struct span line = span_take_line(rest);
        struct span code = span_trim(span_take(&(struct span){line.at, line.length}, '#'));
        bool escapes_hash = span_end(code) < span_end(line) && *span_end(code) == '#';
        bool continued = span_ends(code, "\\") && !escapes_hash && rest->length;
        ++*lines;
        if (!continued && !joined.data)
            return line;
        strbuf_add(&joined, line.at, (size_t)(span_end(code) - continued - line.at));
        if (!continued)
            return strbuf_move(&joined, texts);
    }
}

static void note_key(struct expansion *expansion, struct span record)
{
    struct file_state *outermost = &expansion->files.items[expansion->chain[0]];
    struct span value = span_take(&record, '#'), key = span_trim(span_take(&value, '='));
    outermost->has_hardware |= is_one_of("NodeName,PartitionName", key);
    if (!span_is_nocase(key, "ClusterName"))
        return;
    outermost->has_cluster = true;
    value = span_trim(value);
    expansion->cluster = span_eat(&value, '"') ? span_take(&value, '"') : span_take_word(&value);
}

static int expand_file(struct expansion *expansion, struct error *error)
{
    struct ingest *ingest = expansion->ingest;
    struct conf_file file = ingest->conf_files.items[expansion->chain[expansion->depth]];
    for (size_t lines = 0; file.text.length;) {
        struct conf_record record = {.source = file.source, .line = lines + 1};
        record.text = take_record(&file.text, &lines, &ingest->conf_texts);
        bool includes = conf_include_path(record.text).length;
        expansion->includes += includes;
        if (expansion->includes > MOST_INCLUDES || expansion->records.count > MOST_RECORDS)
            return fail(error, "%s:%zu: past the limit of 2,000 Includes or 2,000,000 lines",
                        file.name, record.line);
        if (includes && follow_include(expansion, record, error))
            return -1;
        if (!includes && span_trim(record.text).length) {
            note_key(expansion, record.text);
            PUSH(expansion->records, record);
        }
    }
    return 0;
}

static int expand_outermost(struct expansion *expansion, size_t file, struct error *error)
{
    expansion->chain[0] = file;
    expansion->includes = expansion->records.count = 0;
    expansion->cluster = span_of("");
    return expand_file(expansion, error);
}

/* Marks the files that others include. Of files that include each other, the one that names the
 * cluster is the outermost, and so those are tried first. */
static int find_outermost(struct expansion *expansion, struct error *error)
{
    size_t count = expansion->files.count;
    expansion->trial = true;
    for (int first = 1; first >= 0; first--) {
        for (size_t i = 0; i < count; i++) {
            bool names_cluster =
                strcasestr(expansion->ingest->conf_files.items[i].text.at, "ClusterName");
            if (names_cluster == first && !expansion->files.items[i].included &&
                expand_outermost(expansion, i, error))
                return -1;
        }
    }
    expansion->trial = false;
    return 0;
}

/* Settings that lie in a folder with a slurm.conf that does not include them are not in force. */
static bool is_left_over(const struct expansion *expansion, size_t index)
{
    const struct file_state *own = &expansion->files.items[index];
    if (own->has_cluster || own->has_hardware ||
        !expansion->ingest->conf_files.items[index].optional)
        return false;
    EACH (file, expansion->files)
        if (file->has_cluster &&
            !strncmp(file->path, own->path, folder_length(file->path, file->on_disk)))
            return true;
    return false;
}

int conf_files_read(struct ingest *ingest,
                    int (*read)(struct input *input, const conf_records *records,
                                struct error *error),
                    struct error *error)
{
    struct expansion expansion = {.ingest = ingest};
    add_states(&expansion);
    int status = find_outermost(&expansion, error);
    for (size_t i = 0; i < expansion.files.count && !status; i++) {
        const struct conf_file *file = &ingest->conf_files.items[i];
        struct input input = {.ingest = ingest, .name = file->name, .source = file->source};
        size_t size = site_size(&ingest->data->site);
        if (expansion.files.items[i].included)
            continue;
        if (is_left_over(&expansion, i)) {
            input_notice(&input, "passed over, as no slurm.conf includes it");
            continue;
        }
        status = expand_outermost(&expansion, i, error);
        status = status ? status : read(&input, &expansion.records, error);
        input_source(&input)->site_rows = site_size(&ingest->data->site) - size;
    }
    ingest->conf_files.count = 0;
    free(expansion.files.items);
    free(expansion.records.items);
    return status;
}
