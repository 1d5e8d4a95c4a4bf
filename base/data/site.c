#include "base/data/site.h"

#include <math.h>
#include <strings.h>

const char *site_text(struct site *site, struct span text)
{
    return names_text(&site->texts, names_add(&site->texts, text));
}

struct site_node site_node_blank(void)
{
    return (struct site_node){"", "", "", NAN, NAN, NAN, NAN, NAN, NAN, {{0}}, 0};
}

const struct site_partition site_partition_blank = {"",  "",  "",    NAN,   NAN, NAN,
                                                    NAN, NAN, false, false, 0};

const char *site_option(const struct site *site, const char *key)
{
    for (size_t i = site->options.count; i--;)
        if (!strcasecmp(site->options.items[i].key, key))
            return site->options.items[i].value;
    return NULL;
}

size_t site_size(const struct site *site)
{
    return site->nodes.count + site->partitions.count + site->outages.count + site->options.count +
           site->gpu_samples.count + site->gpu_summaries.count;
}

void site_release(struct site *site)
{
    free(site->nodes.items);
    free(site->partitions.items);
    free(site->outages.items);
    free(site->options.items);
    free(site->gpu_samples.items);
    free(site->gpu_summaries.items);
    names_release(&site->texts);
    *site = (struct site){0};
}
