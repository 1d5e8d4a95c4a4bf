/* The cluster's tables, and their rendering as slurm.conf and as sacctmgr's event list. */
#include "cluster.h"

#include <inttypes.h>

enum { GIB = 1024, NODE_TYPE_COUNT = 9 };

const struct gpu_type gpu_types[GPU_TYPE_COUNT] = {
    [NO_GPU] = {"", 0, 0},
    [A100] = {"a100", 80 * GIB, 290},
    [V100] = {"v100", 32 * GIB, 220},
    [MIG_SLICE] = {"a100_1g.10gb", 10 * GIB, 40},
};

/*
 * Two of the planted causes are scarce hardware: only m05 holds over 512 GB, and only g07 and g08
 * hold four cards. Small nodes come first, so that small jobs leave the scarce ones alone.
 */
static const struct node_type node_types[NODE_TYPE_COUNT] = {
    {'c', 1, 13, 13, {32, 192 * GIB, 0}, NO_GPU, 130, 8},
    {'l', 1, 16, 16, {32, 192 * GIB, 0}, NO_GPU, 140, 9},
    {'m', 1, 4, 5, {64, 512 * GIB, 0}, NO_GPU, 210, 6},
    {'m', 5, 1, 5, {64, 2048 * GIB, 0}, NO_GPU, 340, 6},
    {'g', 1, 3, 9, {48, 384 * GIB, 2}, V100, 230, 6},
    {'g', 4, 3, 9, {48, 384 * GIB, 2}, A100, 270, 6},
    {'g', 7, 2, 9, {48, 384 * GIB, 4}, A100, 380, 6},
    {'g', 9, 1, 9, {48, 384 * GIB, 7}, MIG_SLICE, 220, 6},
    {'d', 1, 4, 4, {32, 128 * GIB, 0}, NO_GPU, 90, 7},
};

const struct partition partitions[PARTITION_COUNT] = {
    [BATCH] = {"batch", 0, 12, 24 * 60},    [DEBUG_PARTITION] = {"debug", 11, 2, 30},
    [LONG] = {"long", 13, 16, 7 * 24 * 60}, [BIGMEM] = {"bigmem", 29, 5, 24 * 60},
    [GPU] = {"gpu", 34, 9, 48 * 60},        [DAYTIME] = {"daytime", 43, 4, 4 * 60},
};

const struct outage outages[OUTAGE_COUNT] = {
    {13, LOG_START + 23 * DAY + 14 * HOUR, LOG_START + 25 * DAY + 10 * HOUR, "power supply"},
    {0, LOG_START + 51 * DAY + 15 * HOUR, LOG_START + 52 * DAY + 9 * HOUR, "Not responding"},
    {34, LOG_START + 93 * DAY + 13 * HOUR, LOG_START + 94 * DAY + 13 * HOUR, "fan failure"},
};

/* Find a node's type, and turn its index in the copy into its place within that type. */
static const struct node_type *locate(int *index)
{
    const struct node_type *type = node_types;
    for (; *index >= type->count; type++)
        *index -= type->count;
    return type;
}

const struct node_type *cluster_node_type(int index)
{
    return locate(&index);
}

int cluster_node_number(int copy, int index)
{
    const struct node_type *type = locate(&index);
    return copy * type->stride + type->first + index;
}

const char *cluster_account(int user)
{
    /* Five blocks of twelve, then the four users of the planted stories. */
    static const char *const accounts[] = {"physics", "chem", "bio", "ml", "climate"};
    return accounts[user < 60 ? user / 12 : user - 60];
}

int cluster_batch_cap(int64_t now)
{
    return now < CAP_RAISED_AT ? 64 : 128;
}

bool cluster_is_open(enum partition_id partition, int64_t now)
{
    int64_t hour = now % DAY / HOUR;
    return partition != DAYTIME || (hour >= DAYTIME_OPENS_H && hour < DAYTIME_CLOSES_H);
}

static void write_nodes(FILE *out, int copy, int first, int count)
{
    char prefix = cluster_node_type(first)->prefix;
    int low = cluster_node_number(copy, first);
    if (count == 1)
        fprintf(out, "%c%02d", prefix, low);
    else
        fprintf(out, "%c[%02d-%02d]", prefix, low, low + count - 1);
}

static void write_node_lines(FILE *out, int copy)
{
    for (int index = 0; index < NODE_COUNT;) {
        const struct node_type *type = cluster_node_type(index);
        fputs("NodeName=", out);
        write_nodes(out, copy, index, type->count);
        fprintf(out, " Sockets=2 CoresPerSocket=%d ThreadsPerCore=1 RealMemory=%d Weight=%d",
                type->size.cpus / 2, type->size.mem_mib, (int)(type - node_types) + 1);
        if (type->gpu != NO_GPU)
            fprintf(out, " Gres=gpu:%s:%d", gpu_types[type->gpu].name, type->size.gpus);
        fputc('\n', out);
        index += type->count;
    }
}

static void write_partition_line(FILE *out, enum partition_id id, int copies)
{
    const struct partition *partition = &partitions[id];
    fprintf(out, "PartitionName=%s Nodes=", partition->name);
    for (int copy = 0; copy < copies; copy++) {
        if (copy > 0)
            fputc(',', out);
        write_nodes(out, copy, partition->first_node, partition->node_count);
    }
    int minutes = partition->max_min;
    fprintf(out, " MaxTime=%d-%02d:%02d:00", minutes / 1440, minutes / 60 % 24, minutes % 60);
    if (id == BATCH)
        fputs(" Default=YES QOS=batch", out);
    fputs(" State=UP\n", out);
}

void cluster_write_conf(FILE *out, int copies)
{
    static const char *const settings[] = {
        "SchedulerType=sched/backfill",
        "SelectType=select/cons_tres",
        "SelectTypeParameters=CR_Core_Memory",
        "PriorityType=priority/multifactor",
        "PriorityMaxAge=14-0",
        "PriorityWeightAge=1000",
        "PriorityWeightFairshare=0",
        "PriorityWeightJobSize=0",
        "PriorityWeightPartition=0",
        "PriorityWeightQOS=10000",
        "PreemptType=preempt/qos",
        "PreemptMode=REQUEUE",
        "PrologFlags=Contain",
        "AcctGatherEnergyType=acct_gather_energy/ipmi",
        "GresTypes=gpu",
    };
    fputs("# Synthetic: this cluster is made up, and so is its log.\n", out);
    fputs("ClusterName=" CLUSTER_NAME "\n", out);
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        fprintf(out, "%s\n", settings[i]);
    fputs("AccountingStorageTRES=gres/gpu", out);
    for (int gpu = A100; gpu < GPU_TYPE_COUNT; gpu++)
        fprintf(out, ",gres/gpu:%s", gpu_types[gpu].name);
    fputs("\n\n", out);
    for (int copy = 0; copy < copies; copy++)
        write_node_lines(out, copy);
    fprintf(out, "\n# QOS batch has MaxTRESPerUser=cpu=%d until 2025-03-17, then cpu=%d.\n",
            cluster_batch_cap(LOG_START), cluster_batch_cap(CAP_RAISED_AT));
    fprintf(out, "# Partition daytime is set UP at %02d:00 and DOWN at %02d:00 UTC every day.\n",
            DAYTIME_OPENS_H, DAYTIME_CLOSES_H);
    for (int id = 0; id < PARTITION_COUNT; id++)
        write_partition_line(out, (enum partition_id)id, copies);
}

void cluster_write_events(FILE *out, int copies, int64_t now)
{
    int64_t cpus = 0;
    int64_t mem_mib = 0;
    int64_t gpus = 0;
    for (int index = 0; index < NODE_COUNT; index++) {
        const struct resources *size = &cluster_node_type(index)->size;
        cpus += size->cpus;
        mem_mib += size->mem_mib;
        gpus += size->gpus;
    }
    fputs("Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User|TRES\n", out);
    fprintf(out,
            CLUSTER_NAME "||%" PRId64 "|Unknown||Cluster Registered TRES||billing=%" PRId64
                         ",cpu=%" PRId64 ",gres/gpu=%" PRId64 ",mem=%" PRId64 "M,node=%d\n",
            LOG_START, cpus * copies, cpus * copies, gpus * copies, mem_mib * copies,
            NODE_COUNT * copies);

    for (int i = 0; i < OUTAGE_COUNT && outages[i].start <= now; i++) {
        const struct outage *outage = &outages[i];
        const struct resources *size = &cluster_node_type(outage->node)->size;
        fputs(CLUSTER_NAME "|", out);
        write_nodes(out, 0, outage->node, 1);
        fprintf(out, "|%" PRId64 "|", outage->start);
        if (outage->end <= now)
            fprintf(out, "%" PRId64, outage->end);
        else
            fputs("Unknown", out);
        fprintf(out, "|DOWN|%s|root(0)|billing=%d,cpu=%d,mem=%dM\n", outage->reason, size->cpus,
                size->cpus, size->mem_mib);
    }
}
