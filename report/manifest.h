/* The list of the files that reports wrote in a folder, by which the next report tells them from
 * the user's own. */
#ifndef REPORT_MANIFEST_H
#define REPORT_MANIFEST_H

#include "base/text/strbuf.h"
#include "base/util/memory.h"

#define MANIFEST_NAME ".qwatt-files"

/* Zero it to start. */
struct manifest {
    ARRAY(struct manifest_file {
        const char *name;  /* from the folder, such as tables/waits.csv */
        uint32_t checksum; /* CRC-32 of the file as it was written */
    })
    files;
    struct arena texts;
};

/* Of a folder that has a report; it stays empty for any other. A report that came with no list is
 * recognised by its page. */
void manifest_read(struct manifest *manifest, const char *folder);
/* Of everything in a folder that holds a report and nothing else. The page is last. */
void manifest_scan(struct manifest *manifest, const char *folder);
int manifest_write(const struct manifest *manifest, const char *folder, struct error *error);
void manifest_release(struct manifest *manifest);

/* Null if the name is not listed. */
const struct manifest_file *manifest_find(const struct manifest *manifest, const char *name);
/* Whether the file at `path` is still as it was written. */
bool manifest_file_unchanged(const struct manifest_file *file, const char *path);

#endif
