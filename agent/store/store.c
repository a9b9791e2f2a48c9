#include "agent/store/store.h"

#include "agent/store/capture_file.h"
#include "agent/store/database.h"
#include "agent/support/file.h"
#include "agent/support/log.h"
#include "profiler/shared/base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    FILE_NAME_ROOM = 64,
    MAX_RESERVE_BYTES = 2 << 20,
    RESERVE_SHARE = 16, /* of a small store */
    MAX_SHARES = 256,   /* rules whose captures are weighed against each other */
};

struct entry {
    struct capture_id id; /* first, for compare_ids */
    struct capture_owner owner;
    uint64_t size_bytes;
    int64_t ended_ms;
    bool kept;  /* it cannot be removed to make room */
    bool newer; /* in a format that we must not touch */
};

struct store {
    char folder[PATH_MAX - FILE_NAME_ROOM];
    uint64_t max_bytes, reserve_bytes;
    int lock_fd; /* the lock file is the reserve too */
    int folder_fd;
    atomic_bool has_synced_parents;

    pthread_mutex_t lock;                /* guards the rest */
    struct VECTOR(struct entry) entries; /* oldest first */
    uint64_t used_bytes;
    int64_t last_id_ms;
};

static int compare_ids(const void *a, const void *b)
{
    return strcmp(((const struct capture_id *)a)->text, ((const struct capture_id *)b)->text);
}

static size_t count_older(const struct store *store, const struct capture_id *id)
{
    size_t low = 0, high = store->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_ids(&store->entries.at[middle], id) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct entry *find_entry(const struct store *store, const struct capture_id *id)
{
    size_t index = count_older(store, id);
    if (index == store->entries.count || compare_ids(&store->entries.at[index], id) != 0)
        return NULL;
    return &store->entries.at[index];
}

static void resize(struct store *store, struct entry *entry, uint64_t size_bytes)
{
    store->used_bytes += size_bytes - entry->size_bytes;
    entry->size_bytes = size_bytes;
}

static void forget(struct store *store, struct entry *entry)
{
    resize(store, entry, 0);
    size_t later = store->entries.count - (size_t)(entry - store->entries.at) - 1;
    memmove(entry, entry + 1, later * sizeof *entry);
    vector_cut(&store->entries, store->entries.count - 1);
}

static bool erase(struct store *store, struct entry *entry, struct error *err)
{
    char path[PATH_MAX];
    store_path(store, &entry->id, path);
    if (!capture_file_remove(path, err))
        return false;
    forget(store, entry);
    return true;
}

struct usage {
    uint64_t kept_bytes, rule_bytes, kept_rule_bytes;
};

static struct usage measure(const struct store *store)
{
    struct usage usage = {0};
    FOR_EACH (entry, &store->entries) {
        uint64_t rule_bytes = entry->owner.role != ROLE_BY_HAND ? entry->size_bytes : 0;
        usage.kept_bytes += entry->kept ? entry->size_bytes : 0;
        usage.rule_bytes += rule_bytes;
        usage.kept_rule_bytes += entry->kept ? rule_bytes : 0;
    }
    return usage;
}

/* The oldest of the rule whose finished captures take the most, so that a rule that fires all the
 * time does not push out the one capture of another. NULL if no rule has a finished capture. */
static struct entry *choose_of_rules(const struct store *store)
{
    struct share {
        struct entry *oldest;
        uint64_t size_bytes;
    } shares[MAX_SHARES], *largest = NULL;
    size_t count = 0;
    FOR_EACH (entry, &store->entries) {
        if (entry->kept || entry->owner.role == ROLE_BY_HAND)
            continue;
        size_t i = 0;
        while (i < count && strcmp(shares[i].oldest->owner.rule, entry->owner.rule) != 0)
            i++;
        if (i == COUNT_OF(shares))
            continue;
        if (i == count)
            shares[count++] = (struct share){entry, 0};
        shares[i].size_bytes += entry->size_bytes;
        if (!largest || shares[i].size_bytes > largest->size_bytes)
            largest = &shares[i];
    }
    return largest ? largest->oldest : NULL;
}

/* The caller has made sure that some capture is finished. */
static bool remove_one(struct store *store, struct error *err)
{
    struct entry *entry = choose_of_rules(store);
    for (size_t i = 0; !entry; i++)
        entry = store->entries.at[i].kept ? NULL : &store->entries.at[i];
    struct capture_id id = entry->id;
    if (!erase(store, entry, err))
        return false;
    log_line("removed capture %s to stay within --max-store", id.text);
    return true;
}

static double max_mib(const struct store *store)
{
    return (double)store->max_bytes / (1 << 20);
}

/* These two remove nothing if that would not be enough. */
static bool make_room(struct store *store, uint64_t more_bytes, struct error *err)
{
    uint64_t room_bytes = store->max_bytes - store->reserve_bytes;
    if (store->used_bytes + more_bytes > room_bytes &&
        measure(store).kept_bytes + more_bytes > room_bytes)
        return error_set(err, ERR_TOO_LARGE,
                         "running captures fill the %.0f MiB that --max-store allows; record "
                         "less, or raise that limit",
                         max_mib(store));
    while (store->used_bytes + more_bytes > room_bytes)
        if (!remove_one(store, err))
            return false;
    return true;
}

static bool make_room_for_rule(struct store *store, uint64_t more_bytes, struct error *err)
{
    struct usage usage = measure(store);
    uint64_t room_bytes = store->max_bytes - store->reserve_bytes;
    uint64_t by_hand_bytes = store->used_bytes - usage.rule_bytes;
    uint64_t left_bytes = room_bytes - MIN_OF(by_hand_bytes, room_bytes);
    uint64_t allowed_bytes = MIN_OF(left_bytes, room_bytes / 2);
    if (usage.kept_rule_bytes + more_bytes > allowed_bytes)
        return error_set(err, ERR_TOO_LARGE,
                         left_bytes < room_bytes / 2
                             ? "captures that were made by hand fill the %.0f MiB of --max-store, "
                               "and rules never remove those; delete some, or raise that limit"
                             : "the running captures of rules fill their half of the %.0f MiB of "
                               "--max-store; record less, or raise that limit",
                         max_mib(store));
    while (store->used_bytes - by_hand_bytes + more_bytes > allowed_bytes)
        if (!remove_one(store, err))
            return false;
    return true;
}

static bool move_aside(const struct store *store, const struct capture_id *id)
{
    char path[PATH_MAX], folder[PATH_MAX];
    struct error err;
    store_path(store, id, path);
    bool moved =
        file_join(folder, store->folder, "damaged", &err) && capture_file_move(path, folder, &err);
    if (moved)
        log_line("capture %s is damaged; its file was moved to %s", id->text, folder);
    else
        log_line("capture %s is damaged, and is ignored: %s", id->text, err.detail);
    return moved;
}

static void take_in(struct store *store, const struct capture_id *id)
{
    char path[PATH_MAX];
    store_path(store, id, path);
    store->last_id_ms = MAX_OF(store->last_id_ms, capture_id_wall_ms(id));
    struct entry entry = {.id = *id,
                          .owner = capture_owner_read(path),
                          .size_bytes = capture_file_total_bytes(path),
                          .ended_ms = capture_file_changed_ms(path)};
    switch (capture_file_inspect(path)) {
    case CAPTURE_FILE_USABLE:
        break;
    case CAPTURE_FILE_DAMAGED:
        move_aside(store, id);
        return;
    case CAPTURE_FILE_NEWER:
        log_line("capture %s was stored by a newer clrprobe, and is left alone", id->text);
        entry = (struct entry){.id = *id, .kept = true, .newer = true};
        break;
    }
    vector_add(&store->entries, entry);
    store->used_bytes += entry.size_bytes;
}

static bool is_stray_owner(const struct store *store, const char *name)
{
    struct capture_id id;
    char path[PATH_MAX];
    if (!capture_id_parse(name, CAPTURE_FILE_SUFFIX CAPTURE_FILE_OWNER_ENDING, &id))
        return false;
    store_path(store, &id, path);
    return access(path, F_OK) != 0 && errno == ENOENT;
}

static bool take_stock(struct store *store, struct error *err)
{
    DIR *folder = opendir(store->folder);
    if (!folder)
        return error_set(err, ERR_INTERNAL, "cannot list %s: %s", store->folder, strerror(errno));
    for (const struct dirent *file; (file = readdir(folder));) {
        struct capture_id id;
        if (capture_id_parse(file->d_name, CAPTURE_FILE_SUFFIX, &id))
            take_in(store, &id);
        else if (capture_id_parse(file->d_name, CAPTURE_FILE_SUFFIX CAPTURE_FILE_DRAFT_ENDING,
                                  &id) ||
                 is_stray_owner(store, file->d_name))
            unlinkat(dirfd(folder), file->d_name, 0);
    }
    closedir(folder);
    if (store->entries.failed)
        return error_out_of_memory(err);
    if (store->entries.count > 0)
        qsort(store->entries.at, store->entries.count, sizeof(struct entry), compare_ids);
    return make_room(store, 0, err);
}

/* The kernel releases the lock when its holder dies, so a killed agent leaves none behind. */
static bool lock_folder(struct store *store, const char *data_dir, struct error *err)
{
    char path[PATH_MAX];
    if (!file_join(path, store->folder, "lock", err))
        return false;
    store->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (store->lock_fd >= 0 && flock(store->lock_fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return error_set(err, ERR_BUSY,
                         "another clrprobe is using the data folder %s; stop it, or give this one "
                         "its own --data-dir",
                         data_dir);
    return error_set(err, ERR_INTERNAL, "cannot lock %s: %s", path, strerror(errno));
}

static bool prepare_folder(struct store *store, const char *data_dir, struct error *err)
{
    const int room = sizeof store->folder;
    if (snprintf(store->folder, room, "%s/captures", data_dir) >= room)
        return error_set(err, ERR_INVALID, "the data folder's path is too long");
    if (store->max_bytes < STORE_MIN_BYTES)
        return error_set(err, ERR_INVALID, "--max-store must be at least 1M");
    if (!file_make_folders(store->folder, err) || !lock_folder(store, data_dir, err))
        return false;
    store->folder_fd = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->folder_fd < 0)
        return error_set(err, ERR_INTERNAL, "cannot open %s: %s", store->folder, strerror(errno));
    store_release_reserve(store); /* it may have been made for a larger limit */
    return take_stock(store, err);
}

struct store *store_open(const char *data_dir, uint64_t max_bytes, struct error *err)
{
    struct store *store = malloc(sizeof *store);
    if (!store) {
        error_out_of_memory(err);
        return NULL;
    }
    *store = (struct store){.max_bytes = max_bytes,
                            .reserve_bytes = MIN_OF(max_bytes / RESERVE_SHARE, MAX_RESERVE_BYTES),
                            .lock_fd = -1,
                            .folder_fd = -1,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!prepare_folder(store, data_dir, err)) {
        store_close(store);
        return NULL;
    }
    return store;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    if (store->lock_fd >= 0)
        close(store->lock_fd);
    if (store->folder_fd >= 0)
        close(store->folder_fd);
    vector_free(&store->entries);
    free(store);
}

uint64_t store_used_bytes(struct store *store)
{
    pthread_mutex_lock(&store->lock);
    uint64_t used_bytes = store->used_bytes;
    pthread_mutex_unlock(&store->lock);
    return used_bytes;
}

uint64_t store_max_bytes(const struct store *store)
{
    return store->max_bytes;
}

void store_path(const struct store *store, const struct capture_id *id, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s" CAPTURE_FILE_SUFFIX, store->folder, id->text);
}

bool store_previous(struct store *store, struct capture_id *id)
{
    pthread_mutex_lock(&store->lock);
    size_t older = id->text[0] ? count_older(store, id) : store->entries.count;
    if (older > 0)
        *id = store->entries.at[older - 1].id;
    pthread_mutex_unlock(&store->lock);
    return older > 0;
}

static bool is_listed(const struct capture_owner *owner, const char *rule)
{
    return rule ? owner->role != ROLE_BY_HAND && owner->role != ROLE_TRIGGER &&
                      strcmp(owner->rule, rule) == 0
                : owner->role == ROLE_BY_HAND || owner->role == ROLE_FIRING;
}

bool store_previous_listed(struct store *store, const char *rule, struct capture_id *id)
{
    pthread_mutex_lock(&store->lock);
    size_t older = id->text[0] ? count_older(store, id) : store->entries.count;
    while (older > 0 && !is_listed(&store->entries.at[older - 1].owner, rule))
        older--;
    if (older > 0)
        *id = store->entries.at[older - 1].id;
    pthread_mutex_unlock(&store->lock);
    return older > 0;
}

void store_list_owned(struct store *store, struct owned_captures *out)
{
    pthread_mutex_lock(&store->lock);
    FOR_EACH (entry, &store->entries)
        if (entry->owner.role != ROLE_BY_HAND)
            vector_add(out, (struct owned_capture){entry->id, entry->owner,
                                                   entry->kept ? 0 : entry->ended_ms});
    pthread_mutex_unlock(&store->lock);
}

static bool check_entry(const struct entry *entry, const char *id, struct error *err)
{
    if (!entry)
        return error_set(
            err, ERR_NOT_FOUND,
            "there is no capture \"%.64s\"; GET /v1/captures lists those that are kept", id);
    if (entry->newer)
        return error_set(
            err, ERR_VERSION,
            "capture %s was stored by a newer clrprobe, in a format later than this "
            "one's version %d; it is left as it is, for that clrprobe to read or delete",
            id, CAPTURE_FILE_VERSION);
    return true;
}

bool store_find(struct store *store, const char *text, struct capture_id *id, struct error *err)
{
    pthread_mutex_lock(&store->lock);
    bool found =
        check_entry(capture_id_parse(text, "", id) ? find_entry(store, id) : NULL, text, err);
    pthread_mutex_unlock(&store->lock);
    return found;
}

bool store_remove(struct store *store, const struct capture_id *id, struct error *err)
{
    pthread_mutex_lock(&store->lock);
    struct entry *entry = find_entry(store, id);
    bool removed = check_entry(entry, id->text, err) && erase(store, entry, err);
    pthread_mutex_unlock(&store->lock);
    return removed;
}

bool store_set_owner(struct store *store, const struct capture_id *id,
                     const struct capture_owner *owner, struct error *err)
{
    char path[PATH_MAX];
    store_path(store, id, path);
    pthread_mutex_lock(&store->lock);
    struct entry *entry = find_entry(store, id);
    bool is_set = check_entry(entry, id->text, err) && capture_owner_write(path, owner, err);
    if (is_set)
        entry->owner = *owner;
    pthread_mutex_unlock(&store->lock);
    return is_set;
}

bool store_set_aside(struct store *store, const struct capture_id *id)
{
    pthread_mutex_lock(&store->lock);
    struct entry *entry = find_entry(store, id);
    bool moved = false;
    if (entry && !entry->kept) {
        moved = move_aside(store, id);
        forget(store, entry);
    }
    pthread_mutex_unlock(&store->lock);
    return moved;
}

bool store_was_left_open(struct store *store, const struct capture_id *id)
{
    char path[PATH_MAX];
    store_path(store, id, path);
    pthread_mutex_lock(&store->lock);
    const struct entry *entry = find_entry(store, id);
    bool left_open = entry && !entry->kept && capture_file_has_log(path);
    pthread_mutex_unlock(&store->lock);
    return left_open;
}

static bool add_entry(struct store *store, const struct capture_owner *owner, struct capture_id *id,
                      struct error *err)
{
    int failure = posix_fallocate(store->lock_fd, 0, (off_t)store->reserve_bytes);
    if (failure) {
        store_release_reserve(store);
        return database_fail_for_errno(failure, err);
    }
    store->last_id_ms = MAX_OF(clock_wall_ns() / NS_PER_MS, store->last_id_ms + 1);
    *id = capture_id_at(store->last_id_ms);
    size_t count = store->entries.count;
    vector_add(&store->entries, (struct entry){.id = *id, .owner = *owner, .kept = true});
    if (!store->entries.failed)
        return true;
    vector_cut(&store->entries, count);
    return error_out_of_memory(err);
}

bool store_begin(struct store *store, const struct capture_owner *owner, struct capture_id *id,
                 struct error *err)
{
    pthread_mutex_lock(&store->lock);
    bool added = add_entry(store, owner, id, err);
    pthread_mutex_unlock(&store->lock);
    return added;
}

bool store_claim(struct store *store, const struct capture_id *id, uint64_t size_bytes,
                 struct error *err)
{
    pthread_mutex_lock(&store->lock);
    const struct entry *entry = find_entry(store, id);
    bool granted = check_entry(entry, id->text, err);
    if (granted && size_bytes > entry->size_bytes)
        granted = (entry->owner.role == ROLE_BY_HAND ? make_room : make_room_for_rule)(
            store, size_bytes - entry->size_bytes, err);
    if (granted) /* making room has moved the entry */
        resize(store, find_entry(store, id), size_bytes);
    pthread_mutex_unlock(&store->lock);
    return granted;
}

void store_finish(struct store *store, const struct capture_id *id)
{
    char path[PATH_MAX];
    store_path(store, id, path);
    pthread_mutex_lock(&store->lock);
    struct entry *entry = find_entry(store, id);
    if (entry) {
        resize(store, entry, capture_file_total_bytes(path));
        entry->ended_ms = entry->kept ? clock_wall_ns() / NS_PER_MS : entry->ended_ms;
        entry->kept = false;
    }
    pthread_mutex_unlock(&store->lock);
}

/* We may have made any of them. One that we cannot open is not ours. */
static void sync_parents(const struct store *store)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", store->folder[0] == '/' ? "" : "./", store->folder);
    for (char *slash; (slash = strrchr(path, '/')); *slash = '\0') {
        slash[1] = '\0';
        int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd < 0)
            return;
        fsync(fd);
        close(fd);
    }
}

int store_sync_folder(struct store *store)
{
    if (!store->has_synced_parents)
        sync_parents(store);
    store->has_synced_parents = true;
    /* Some file systems cannot sync a folder, and say so with EINVAL. */
    return fsync(store->folder_fd) == 0 || errno == EINVAL ? 0 : errno;
}

void store_release_reserve(struct store *store)
{
    if (ftruncate(store->lock_fd, 0) != 0)
        log_line("cannot free the reserve in %s: %s", store->folder, strerror(errno));
}
