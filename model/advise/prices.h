/* What nodes cost: a file with a section for each type, whether the site owns it or not. */
#ifndef MODEL_ADVISE_PRICES_H
#define MODEL_ADVISE_PRICES_H

#include "cluster/change/change.h"

struct node_price {
    /* Of a type that the site owns: some of its nodes, as the site file names them. Where only
     * pools are known: node, cpu or gpu. Of a new type: any name. */
    const char *name;
    const char *like;      /* of a new type: the node whose jobs it would run; otherwise null */
    const char *partition; /* that it would join; null for those of the node that it is like */
    double price;
    double life_years; /* or missing */
    struct node_differences differences;
    struct numbering keys; /* that its section has */
};

/* Zero it to start. With no types, cost is counted in nodes. */
struct price_list {
    const char *path;
    const char *currency; /* the caller sets it to the site's, or ""; the first amount that names
                             one may then set it */
    ARRAY(struct node_price) all;
    struct arena texts;
};

/* Misuse, with the line, for anything that cannot be read. */
int price_list_read(struct price_list *prices, const char *path, struct error *error);
/* Misuse for a section that names what the cluster does not have. */
int price_list_check(const struct price_list *prices, const struct cluster *cluster,
                     struct error *error);
void price_list_release(struct price_list *prices);

/* Of the sections that name a node of the same type as this one, that which names the fewest; or
 * null. */
const struct node_price *price_of_node(const struct price_list *prices,
                                       const struct cluster *cluster, uint32_t node);
/* The section called node, cpu or gpu; or null. */
const struct node_price *price_of_unit(const struct price_list *prices, const char *unit);

/* Reads 60000, 60,000, 60 000, 60k, 1.2M, $60,000.50 or 60000 EUR, and refuses another currency
 * than the list's. `what` is for the error. */
int money_parse(struct price_list *prices, const char *what, struct span text, double *amount,
                struct error *error);

#endif
