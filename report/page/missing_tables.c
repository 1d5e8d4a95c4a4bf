/* The section on tables that could not be made, grouped by reason, the commonest first. */
#include "report/page/parts.h"

struct reason {
    struct strbuf titles; /* of the tables that are missing for this reason */
    double count;
};

struct reasons {
    struct names texts;
    ARRAY(struct reason) all; /* indexed by the id in `texts`, less one */
};

static void add_reason(struct reasons *reasons, const char *text, const struct report_entry *entry)
{
    name_id id = names_add(&reasons->texts, span_of(text));
    if (!id)
        return;
    while (reasons->all.count < id)
        PUSH(reasons->all, (struct reason){.count = 0});
    strbuf_join(&reasons->all.items[id - 1].titles, " · ", entry->title);
    reasons->all.items[id - 1].count++;
}

static void add_reasons(struct reasons *reasons, const struct report_entry *entry,
                        const struct dataset *data)
{
    uint64_t lacking = entry->analysis->needs & ~data->fields;
    if (!lacking)
        add_reason(reasons, entry->failure, entry);
    for (; lacking; lacking &= lacking - 1) {
        struct error error;
        require_fields(data, lacking & -lacking, &error);
        add_reason(reasons, error.message, entry);
    }
}

size_t count_missing_tables(const struct report *report)
{
    size_t count = 0;
    EACH (entry, report->entries)
        count += entry->failure != NULL;
    return count;
}

void put_missing_tables(struct page *page)
{
    struct reasons reasons = {.all = {0}};
    EACH (entry, page->report->entries)
        if (entry->failure)
            add_reasons(&reasons, entry, page->data);
    double *sort_keys = xcalloc(reasons.all.count, sizeof(*sort_keys));
    for (size_t i = 0; i < reasons.all.count; i++)
        sort_keys[i] = -reasons.all.items[i].count;
    uint32_t *order = order_by(sort_keys, reasons.all.count);
    put(page, "missing_tables");
    for (size_t n = 0; n < reasons.all.count; n++) {
        struct reason *reason = &reasons.all.items[order[n]];
        PUT(page, "missing_reason", "why", markup(page, names_text(&reasons.texts, order[n] + 1)),
            "count", say_counted(reason->count, "table").text, "titles",
            strbuf_text(&reason->titles));
        strbuf_release(&reason->titles);
    }
    put(page, "missing_tables_end");
    names_release(&reasons.texts);
    free(reasons.all.items);
    free(order);
    free(sort_keys);
}
