/* Zeroed memory for a table that is read at random. With small pages most such reads first miss the TLB,
 * so on Linux a large block is mapped on its own and asks for huge ones, as numpy's arrays do. */
#ifndef STREAMFEAT_PAGES_H
#define STREAMFEAT_PAGES_H

#include <stdlib.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

typedef struct {
    void *start;  /* of what was asked for, aligned to a cache line; NULL if there is no memory */
    void *block;  /* of the allocation */
    size_t mapped; /* its size in bytes if it was mapped, else 0 */
} Pages;

static Pages new_pages(size_t size) {
    Pages pages = {NULL, NULL, 0};
    size_t unit = 64;
#ifdef MADV_HUGEPAGE
    if (size >= 2 << 20) {
        unit = 2 << 20;
        pages.block = mmap(NULL, size + unit, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages.block == MAP_FAILED) return (Pages){NULL, NULL, 0};
        pages.mapped = size + unit;
        madvise(pages.block, pages.mapped, MADV_HUGEPAGE);
    }
#endif
    if (!pages.mapped) pages.block = calloc(size + unit, 1);
    if (pages.block) pages.start = (char *)pages.block + (unit - (size_t)pages.block % unit) % unit;
    return pages;
}

static void free_pages(Pages pages) {
#ifdef MADV_HUGEPAGE
    if (pages.mapped) munmap(pages.block, pages.mapped);
#endif
    if (!pages.mapped) free(pages.block);
}

#endif
