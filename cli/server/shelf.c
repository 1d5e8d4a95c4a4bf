#include "cli/server/shelf.h"

enum { MOST_VIEWS = 32, SPARE_BYTES = 64 << 20 };

void shelf_init(struct shelf *shelf, struct dataset *data)
{
    *shelf = (struct shelf){.edition = edition_new(data, 1)};
    pthread_mutex_init(&shelf->lock, NULL);
}

void shelf_release(struct shelf *shelf)
{
    for (size_t i = 0; i < shelf->views.count; i++)
        view_free(shelf->views.items[i]);
    free(shelf->views.items);
    edition_drop(shelf->edition);
    pthread_mutex_destroy(&shelf->lock);
}

/* Frees the views that nobody reads and that are out of date, or too many or too large to keep.
 * There is always room for a table of every job. Views of the edition before this one stay, so that
 * a renewal does not come between a slow table and its chart. */
static void tidy(struct shelf *shelf)
{
    const struct edition *current = shelf->edition;
    size_t room = SPARE_BYTES + 2 * current->data.count * sizeof(struct job), bytes = 0, kept = 0;
    for (size_t i = 0; i < shelf->views.count; i++)
        bytes += shelf->views.items[i]->bytes;
    for (size_t i = 0; i < shelf->views.count; i++) {
        struct view *view = shelf->views.items[i];
        size_t later = shelf->views.count - i - 1;
        bool stale =
            view->edition->load != current->load || view->edition->renewal + 1 < current->renewal;
        if (view->readers || !(stale || kept + later >= MOST_VIEWS || (later && bytes > room))) {
            shelf->views.items[kept++] = view;
            continue;
        }
        bytes -= view->bytes;
        view_free(view);
    }
    shelf->views.count = kept;
}

static void set_edition(struct shelf *shelf, struct edition *edition)
{
    edition_drop(shelf->edition);
    shelf->edition = edition;
    tidy(shelf);
}

void shelf_replace(struct shelf *shelf, struct dataset *data)
{
    pthread_mutex_lock(&shelf->lock);
    set_edition(shelf, edition_new(data, shelf->edition->load + 1));
    pthread_mutex_unlock(&shelf->lock);
}

static struct edition *fit_edition(struct shelf *shelf)
{
    if (edition_is_worn(shelf->edition))
        set_edition(shelf, edition_renew(shelf->edition));
    return shelf->edition;
}

struct edition *shelf_edition(struct shelf *shelf)
{
    pthread_mutex_lock(&shelf->lock);
    struct edition *edition = edition_hold(fit_edition(shelf));
    pthread_mutex_unlock(&shelf->lock);
    return edition;
}

/* Takes the view out of the list, if it is there. */
static struct view *withdraw(struct shelf *shelf, const struct analysis *analysis,
                             const struct request *request)
{
    for (size_t i = 0; i < shelf->views.count; i++) {
        struct view **place = &shelf->views.items[i], *view = *place;
        if (view->edition->load == shelf->edition->load && view_is(view, analysis, request)) {
            memmove(place, place + 1, (--shelf->views.count - i) * sizeof(*place));
            return view;
        }
    }
    return NULL;
}

struct view *shelf_take(struct shelf *shelf, const struct analysis *analysis,
                        const struct request *request, struct error *error)
{
    pthread_mutex_lock(&shelf->lock);
    struct view *view = withdraw(shelf, analysis, request);
    if (!view)
        view = view_new(fit_edition(shelf), analysis, request);
    view->readers++;
    PUSH(shelf->views, view);
    pthread_mutex_unlock(&shelf->lock);
    if (!view_compute(view, error))
        return view;
    shelf_put_back(shelf, view);
    return NULL;
}

void shelf_put_back(struct shelf *shelf, struct view *view)
{
    pthread_mutex_lock(&shelf->lock);
    view->readers--;
    view->bytes = view_bytes(view);
    tidy(shelf);
    pthread_mutex_unlock(&shelf->lock);
}

void shelf_set_trouble(struct shelf *shelf, const struct error *trouble)
{
    pthread_mutex_lock(&shelf->lock);
    shelf->trouble = *trouble;
    pthread_mutex_unlock(&shelf->lock);
}

struct error shelf_trouble(struct shelf *shelf)
{
    pthread_mutex_lock(&shelf->lock);
    struct error trouble = shelf->trouble;
    pthread_mutex_unlock(&shelf->lock);
    return trouble;
}
