#include "base/util/names.h"

#include "base/text/text.h"

static name_id *slot_for(const struct names *names, struct span text)
{
    size_t mask = names->slot_count - 1, at = span_hash(text) & mask;
    while (names->slots[at] && !span_equals(names->texts.items[names->slots[at] - 1], text))
        at = (at + 1) & mask;
    return &names->slots[at];
}

static void reindex(struct names *names, size_t slot_count)
{
    free(names->slots);
    names->slots = xcalloc(slot_count, sizeof(*names->slots));
    names->slot_count = slot_count;
    for (size_t i = 0; i < names->texts.count; i++)
        *slot_for(names, names->texts.items[i]) = (name_id)i + 1;
}

name_id names_find(const struct names *names, struct span text)
{
    return names->slots ? *slot_for(names, text) : 0;
}

name_id names_add(struct names *names, struct span text)
{
    name_id id = names_find(names, text);
    if (id || !text.length)
        return id;
    struct strbuf clean = {0};
    text_clean(&clean, text);
    if (!names->slots || names->texts.count * 2 >= names->slot_count)
        reindex(names, names->slots ? names->slot_count * 4 : 256);
    name_id *slot = slot_for(names, (struct span){clean.data, clean.length});
    if (!*slot) {
        PUSH(names->texts,
             (struct span){arena_text(&names->arena, clean.data, clean.length), clean.length});
        *slot = (name_id)names->texts.count;
    }
    strbuf_release(&clean);
    return *slot;
}

struct numbered {
    struct span text;
    name_id id;
};

static int by_text(const void *a, const void *b)
{
    return strverscmp(((const struct numbered *)a)->text.at, ((const struct numbered *)b)->text.at);
}

name_id *names_sort(struct names *names)
{
    size_t count = names->texts.count;
    struct numbered *sorted = xmalloc(count, sizeof(*sorted));
    name_id *renumbered = xcalloc(count + 1, sizeof(*renumbered));
    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct numbered){names->texts.items[i], (name_id)i + 1};
    qsort(sorted, count, sizeof(*sorted), by_text);
    for (size_t i = 0; i < count; i++) {
        names->texts.items[i] = sorted[i].text;
        renumbered[sorted[i].id] = (name_id)i + 1;
    }
    for (size_t i = 0; i < names->slot_count; i++)
        names->slots[i] = renumbered[names->slots[i]];
    free(sorted);
    return renumbered;
}

void names_release(struct names *names)
{
    free(names->texts.items);
    free(names->slots);
    arena_release(&names->arena);
    *names = (struct names){0};
}
