/* Occupancy and energy of a node. */
#include "node.h"

#include <assert.h>

enum { NOMINAL_CPU_W = 10, NOMINAL_GPU_W = 250 };

static int64_t limit_reached_at(const struct job *job)
{
    return job->start + job->limit_min * MINUTE;
}

static void resources_add(struct resources *sum, const struct resources *part, int sign)
{
    sum->cpus += sign * part->cpus;
    sum->mem_mib += sign * part->mem_mib;
    sum->gpus += sign * part->gpus;
}

void node_init(struct node *node, int copy, int index)
{
    const struct node_type *type = cluster_node_type(index);
    *node = (struct node){.type = type,
                          .index = index,
                          .number = cluster_node_number(copy, index),
                          .free = type->size,
                          .metered_at = LOG_START};
}

bool node_suits(const struct node *node, const struct job *job)
{
    enum gpu_id gpu = node->type->gpu;
    bool right_gpu = job->gpu == NO_GPU ? gpu != MIG_SLICE : gpu == job->gpu;
    return right_gpu && !node->down && job_fits(job, &node->type->size);
}

int64_t node_room_at(const struct node *node, const struct job *job, int64_t now)
{
    struct resources room = node->free;
    int64_t at = now;
    for (int i = 0; i < node->job_count && !job_fits(job, &room); i++) {
        resources_add(&room, &node->jobs[i]->each, 1);
        at = limit_reached_at(node->jobs[i]);
    }
    return at > now ? at : now;
}

static double unread_joules(const struct node *node, int64_t now)
{
    return (node->type->idle_w + node->busy_w) * (double)(now - node->metered_at);
}

double node_peek_meter(const struct node *node, int64_t now)
{
    return node->meter_j + unread_joules(node, now);
}

double node_read_meter(struct node *node, int64_t now)
{
    double joules = unread_joules(node, now);
    node->meter_j += joules;
    if (node->nominal_w > 0)
        node->j_per_nominal_w += joules / node->nominal_w;
    node->metered_at = now;
    return node->meter_j;
}

/* Add (sign 1) or remove (sign -1) the load of a job on its node number `slot`. */
static void change_load(struct job *job, int slot, int sign, int64_t now)
{
    struct node *node = job->nodes[slot];
    int nominal_w = NOMINAL_CPU_W * job->each.cpus + NOMINAL_GPU_W * job->each.gpus;
    double cpu_w = node->type->core_w * job->each.cpus * job->cpu_use;
    double gpu_w = gpu_types[node->type->gpu].busy_w * job->each.gpus * job->gpu_percent / 100;

    job->node_j[slot] -= sign * node_read_meter(node, now);
    job->true_j -= sign * nominal_w * node->j_per_nominal_w;
    node->busy_w += sign * (cpu_w + gpu_w);
    node->nominal_w += sign * nominal_w;
    resources_add(&node->free, &job->each, -sign);
}

void job_occupy_nodes(struct job *job)
{
    for (int slot = 0; slot < job->node_count; slot++) {
        struct node *node = job->nodes[slot];
        assert(!node->down && job_fits(job, &node->free));
        change_load(job, slot, 1, job->start);
        int at = node->job_count++;
        for (; at > 0 && limit_reached_at(node->jobs[at - 1]) > limit_reached_at(job); at--)
            node->jobs[at] = node->jobs[at - 1];
        node->jobs[at] = job;
    }
}

void job_leave_nodes(struct job *job, int64_t now)
{
    for (int slot = 0; slot < job->node_count; slot++) {
        struct node *node = job->nodes[slot];
        change_load(job, slot, -1, now);
        int kept = 0;
        for (int i = 0; i < node->job_count; i++)
            if (node->jobs[i] != job)
                node->jobs[kept++] = node->jobs[i];
        node->job_count = kept;
    }
}
