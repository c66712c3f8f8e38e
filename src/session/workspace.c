#include "session/workspace.h"

#include "base/resources.h"
#include "session/settings.h"
#include "session/warehouse.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#define NEARBY_STAGING_NAME ".osmia-staging"

typedef struct Area {
    uint64_t volume;
    const char *staging;
    const char *trash;
    const char *own_trash; // <trash>/<hour>/<commit>, once it is made
} Area;

struct Workspace {
    Run *run;
    const char *name;
    LIST(Area) areas; // the warehouse's comes first
    size_t name_count;
    TextList litter;
};

static const char *format_time(Arena *arena, const char *format, int64_t epoch_ms) {
    time_t seconds = epoch_ms > 0 ? epoch_ms / 1000 : 0;
    struct tm parts;
    char text[32];
    return arena_copy_text(
        arena, (Bytes){text, strftime(text, sizeof text, format, gmtime_r(&seconds, &parts))});
}

static const char *hour_name(Arena *arena, int64_t epoch_ms) {
    return format_time(arena, "%Y-%m-%dT%HZ", epoch_ms);
}

static void tidy_area(const Workspace *workspace, const Area *area) {
    Arena *arena = arena_create();
    const Context *context = context_without_cancellation(&workspace->run->context, arena);
    (void)!fs_remove(context, fs_join(arena, area->staging, workspace->name), &(Error){0});
    bool is_nearby = area != workspace->areas.items;
    if (area->own_trash && fs_remove_empty_folder(context, area->own_trash) && is_nearby &&
        fs_remove_empty_folder(context, fs_parent(arena, area->own_trash)))
        fs_remove_empty_folder(context, area->trash);
    if (is_nearby)
        fs_remove_empty_folder(context, area->staging);
    arena_destroy(arena);
}

// After an undo that failed, the journal still needs what is staged.
static void release_workspace(void *resource) {
    const Workspace *workspace = resource;
    Warehouse *warehouse = workspace->run->session->warehouse;
    if (!workspace->run->has_unfinished_commit)
        FOR_EACH (area, workspace->areas)
            tidy_area(workspace, area);
    staging_release(warehouse, workspace->name);
}

Workspace *workspace_create(Run *run) {
    const Warehouse *warehouse = warehouse_open(run);
    if (!warehouse)
        return NULL;
    Workspace *workspace =
        ARENA_MAKE(run->arena, Workspace, .run = run, .name = staging_claim(run, run->arena));
    if (!workspace->name)
        return NULL;
    LIST_PUSH(run->arena, workspace->areas,
              {.volume = warehouse->volume,
               .staging = warehouse->staging_folder,
               .trash = warehouse->trash_folder});
    arena_on_release(run->arena, release_workspace, workspace);
    return workspace;
}

bool nearest_existing(Run *run, const char *location, FileEntry *entry) {
    for (const char *next = location; next; next = fs_parent(run->arena, next)) {
        if (!fs_status(&run->context, next, entry, run->error))
            return false;
        if (entry->location)
            return true;
    }
    return error_set(run->error, "no folder above %s exists", location);
}

// Another user may have got there first, in a folder that all can write to.
static bool can_use(Run *run, const char *location) {
    FileEntry entry;
    return fs_status(&run->context, location, &entry, &(Error){0}) &&
           (!entry.location || (!entry.is_link && fs_is_writable(&run->context, location)));
}

static bool can_host(Run *run, const char *folder, uint64_t volume) {
    FileEntry entry;
    return folder && fs_status(&run->context, folder, &entry, &(Error){0}) && entry.is_folder &&
           entry.volume == volume && fs_is_writable(&run->context, folder) &&
           can_use(run, fs_join(run->arena, folder, NEARBY_STAGING_NAME)) &&
           can_use(run, fs_join(run->arena, folder, NEARBY_TRASH_NAME));
}

static Area *find_area(Workspace *workspace, const char *location) {
    Run *run = workspace->run;
    FileEntry existing;
    if (run->session->is_rehearsal)
        return workspace->areas.items;
    location = fs_resolve(location, run->arena);
    if (!nearest_existing(run, location, &existing))
        return NULL;
    FOR_EACH (area, workspace->areas)
        if (area->volume == existing.volume)
            return area;
    const char *host = fs_parent(run->arena, location);
    if (!can_host(run, host, existing.volume))
        host = existing.location;
    if (!can_host(run, host, existing.volume)) {
        error_format(run->error, "cannot write to the folder %s", host);
        return NULL;
    }
    LIST_PUSH(run->arena, workspace->areas,
              {.volume = existing.volume,
               .staging = fs_join(run->arena, host, NEARBY_STAGING_NAME),
               .trash = fs_join(run->arena, host, NEARBY_TRASH_NAME)});
    return &LIST_LAST(workspace->areas);
}

bool workspace_is_inside(const Workspace *workspace, const char *location) {
    FOR_EACH (area, workspace->areas)
        if (fs_is_within(area->staging, location))
            return true;
    return false;
}

const char *workspace_stage(Workspace *workspace, const char *target) {
    Run *run = workspace->run;
    const Area *area = find_area(workspace, target);
    if (!area)
        return NULL;
    const char *own = fs_join(run->arena, area->staging, workspace->name);
    const char *folder = arena_format(run->arena, "%s/%zu", own, workspace->name_count++);
    if (!fs_make_folders(&run->context, folder, run->error))
        return NULL;
    // Outside the warehouse, the rows must be no easier to read here than where they are going.
    if (area != workspace->areas.items)
        fs_copy_permissions(&run->context, target, folder);
    return folder;
}

static bool make_own_trash(const Workspace *workspace, Area *area) {
    Run *run = workspace->run;
    int64_t now_ms = (int64_t)time(NULL) * 1000;
    const char *hour = fs_join(run->arena, area->trash, hour_name(run->arena, now_ms));
    area->own_trash = arena_format(run->arena, "%s/%s-%016" PRIx64, hour,
                                   format_time(run->arena, "%H%M%S", now_ms), random_number());
    // The files may have been hidden from other users only by the folders that they leave.
    return fs_make_folders(&run->context, area->own_trash, run->error) &&
           (area == workspace->areas.items ||
            fs_set_mode(&run->context, area->own_trash, S_IRWXU, run->error)) &&
           fs_sync_folder(&run->context, hour, run->error);
}

const char *workspace_trash(Workspace *workspace, const char *location, bool purges) {
    Run *run = workspace->run;
    Area *area = find_area(workspace, location);
    if (!area || (!area->own_trash && !make_own_trash(workspace, area)))
        return NULL;
    const char *name = arena_format(run->arena, "%s/%zu-%.200s", area->own_trash,
                                    workspace->name_count++, fs_name(location));
    if (purges || !setting_number(run->session, "fs.trash.interval"))
        LIST_PUSH(run->arena, workspace->litter, name);
    return name;
}

static FileEntryList list_quietly(Run *run, const char *folder) {
    FileEntryList entries = {0};
    (void)!fs_list(&run->context, folder, run->arena, &entries, &(Error){0});
    return entries;
}

static bool is_own(const Workspace *workspace, const FileEntry *staged) {
    const char *temporary = workspace->run->session->warehouse->temporary_folder;
    return text_equal(fs_name(staged->location), workspace->name) ||
           (temporary && text_equal(staged->location, temporary));
}

// Turning the trash off for one script does not empty it of what others left there.
static const char *oldest_kept_hour(Run *run) {
    int64_t minutes = setting_number(run->session, "fs.trash.interval");
    return hour_name(run->arena,
                     run->context.moment.now_ms - (minutes ? minutes : 24L * 60) * 60000);
}

void workspace_find_litter(Workspace *workspace) {
    Run *run = workspace->run;
    const char *oldest = oldest_kept_hour(run);
    FOR_EACH (area, workspace->areas) {
        FileEntryList staged = list_quietly(run, area->staging);
        FOR_EACH (entry, staged)
            if (!is_own(workspace, entry) && staging_is_abandoned(run, fs_name(entry->location)))
                LIST_PUSH(run->arena, workspace->litter, entry->location);
        FileEntryList hours = list_quietly(run, area->trash);
        FOR_EACH (hour, hours) {
            const char *name = fs_name(hour->location);
            if (strlen(name) == strlen(oldest) && ascii_is_digit(*name) && strcmp(name, oldest) < 0)
                LIST_PUSH(run->arena, workspace->litter, hour->location);
        }
    }
}

void workspace_remove_litter(Workspace *workspace) {
    Run *run = workspace->run;
    Error failure;
    FOR_EACH (location, workspace->litter)
        if (!fs_remove(&run->context, *location, &failure))
            notices_add(run->context.notices, "%s", failure.message);
}
