/* The hosts that jobs ran on, with the sizes that a source states. The cluster is built from the
 * reconciled jobs, so the steps that reconcile them cannot ask it. */
#ifndef INGEST_RECONCILE_HOSTS_H
#define INGEST_RECONCILE_HOSTS_H

#include "base/data/dataset.h"
#include "base/util/numbering.h"

/* Each is missing unless it is stated. */
struct host_size {
    double cpus, gpus, mem_bytes;
};

struct host_job {
    uint32_t job;
    double latest_stop; /* of this job and of those before it */
};

struct host {
    struct host_size size;
    ARRAY(struct host_job) jobs; /* by start; filled by hosts_list_jobs */
};

struct host_list {
    const uint32_t *items; /* indices of hosts */
    size_t count;
    struct host_size total, largest;
};

struct hosts {
    const struct dataset *data;
    ARRAY(struct host) all;
    struct names names;
    struct numbering host_numbers, list_numbers, described_numbers;
    ARRAY(struct host_list) lists;
    ARRAY(const struct site_node *) described;
    struct arena arena;
};

void hosts_init(struct hosts *hosts, const struct dataset *data);
void hosts_release(struct hosts *hosts);
/* A job with no node list has one host of unknown size, which stands for its whole cluster. */
struct host_list hosts_of_job(struct hosts *hosts, const struct job *job);
/* The stated nodes of its partition; of unknown size if there are none. */
struct host_list hosts_of_partition(struct hosts *hosts, const struct job *job);
/* What a source says of its partition; never null. */
const struct site_partition *stated_partition(const struct dataset *data, const struct job *job);

/* Gives each host its jobs whose times are known. */
void hosts_list_jobs(struct hosts *hosts);
/* The range of a host's jobs outside which none overlaps [from, to). Returns where it begins. */
size_t host_jobs_within(const struct hosts *hosts, const struct host *host, double from, double to,
                        size_t *end);

#endif
