/* The tables that a report lacks, listed by what would bring them in. */
#include "report/page/parts.h"

struct reason {
    struct strbuf titles; /* of the tables that it keeps out */
    double count;
};

struct reasons {
    struct names texts;
    ARRAY(struct reason) all; /* by name, less one */
};

static void blame(struct reasons *reasons, const char *text, const struct exhibit *exhibit)
{
    name_id id = names_add(&reasons->texts, span_of(text));
    if (!id)
        return;
    while (reasons->all.count < id)
        PUSH(reasons->all, (struct reason){.count = 0});
    strbuf_join(&reasons->all.items[id - 1].titles, " · ", exhibit->title);
    reasons->all.items[id - 1].count++;
}

static void add_reasons(struct reasons *reasons, const struct exhibit *exhibit,
                        const struct dataset *data)
{
    uint64_t lacking = exhibit->analysis->needs & ~data->fields;
    if (!lacking)
        blame(reasons, exhibit->absent, exhibit);
    for (; lacking; lacking &= lacking - 1) {
        struct strbuf text = {0};
        strbuf_adds(&text, "the ");
        say_lacking(data, lacking & -lacking, &text);
        blame(reasons, text.data, exhibit);
        strbuf_release(&text);
    }
}

size_t count_absent(const struct report *report)
{
    size_t count = 0;
    for (size_t i = 0; i < report->exhibits.count; i++)
        count += report->exhibits.items[i].absent != NULL;
    return count;
}

void put_absent(struct page *page)
{
    struct reasons reasons = {.all = {0}};
    for (size_t i = 0; i < page->report->exhibits.count; i++)
        if (page->report->exhibits.items[i].absent)
            add_reasons(&reasons, &page->report->exhibits.items[i], page->data);
    double *fewness = xcalloc(reasons.all.count, sizeof(*fewness));
    for (size_t i = 0; i < reasons.all.count; i++)
        fewness[i] = -reasons.all.items[i].count;
    uint32_t *order = order_by(fewness, reasons.all.count);
    put(page, "absences");
    for (size_t n = 0; n < reasons.all.count; n++) {
        struct reason *reason = &reasons.all.items[order[n]];
        PUT(page, "absent", "why", names_text(&reasons.texts, order[n] + 1), "count",
            say_counted(reason->count, "table").text, "titles", strbuf_text(&reason->titles));
        strbuf_release(&reason->titles);
    }
    put(page, "absences_end");
    names_release(&reasons.texts);
    free(reasons.all.items);
    free(order);
    free(fewness);
}
