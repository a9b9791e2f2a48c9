/* The runtime needs a C++ library, and Debian has none for musl. Its own works there once it finds
 * these, which musl lacks. The profiler uses none. */
#include <link.h>
#include <locale.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char __libc_single_threaded;

/* libgcc_s has these two only under old version names, which musl's loader passes over. */
unsigned __cpu_model[4];

int __cpu_indicator_init(void)
{
    return 0;
}

uint32_t arc4random(void)
{
    uint32_t bits;
    if (getrandom(&bits, sizeof bits, 0) != sizeof bits)
        abort();
    return bits;
}

size_t __strftime_l(char *out, size_t size, const char *format, const struct tm *time,
                    locale_t locale)
{
    return strftime_l(out, size, format, time, locale);
}

struct destructor {
    void (*run)(void *);
    void *object;
    struct destructor *next;
};

static pthread_key_t destructors;

static void run_destructors(void *list)
{
    for (struct destructor *next, *each = list; each; each = next) {
        next = each->next;
        each->run(each->object);
        free(each);
    }
}

__attribute__((constructor)) static void make_key(void)
{
    pthread_key_create(&destructors, run_destructors);
}

int __cxa_thread_atexit_impl(void (*run)(void *), void *object, void *library)
{
    (void)library;
    struct destructor *added = malloc(sizeof *added);
    if (!added)
        return -1;
    *added = (struct destructor){run, object, pthread_getspecific(destructors)};
    return pthread_setspecific(destructors, added);
}

/* The start of glibc's struct dl_find_object. The unwinder reads only the last member. */
struct found_object {
    unsigned long long flags;
    void *start, *end, *link_map, *eh_frame_header;
};

struct search {
    uintptr_t address;
    struct found_object *found;
};

static int search_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    int holds_address = 0;
    *search->found = (struct found_object){0};
    for (const Elf64_Phdr *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum;
         at++) {
        uintptr_t start = object->dlpi_addr + at->p_vaddr;
        holds_address |= at->p_type == PT_LOAD && search->address - start < at->p_memsz;
        if (at->p_type == PT_GNU_EH_FRAME)
            search->found->eh_frame_header = (void *)start;
    }
    return holds_address;
}

/* Under another name, because glibc's headers declare it with their own struct. */
int find_object(void *address, struct found_object *found) __asm__("_dl_find_object");
int find_object(void *address, struct found_object *found)
{
    return dl_iterate_phdr(search_object, &(struct search){(uintptr_t)address, found}) ? 0 : -1;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
