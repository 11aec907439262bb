/* Large blocks that are read at random. With small pages, most such reads first miss the TLB. */
#ifndef STREAMFEAT_PAGES_H
#define STREAMFEAT_PAGES_H

#include <stddef.h>

#ifdef __linux__
#include <sys/mman.h>
#endif

#ifdef MADV_HUGEPAGE
#define HUGE_PAGE ((size_t)2 << 20)
#define ask_for_huge_pages(start, size) ((void)madvise(start, size, MADV_HUGEPAGE))
#else
#define HUGE_PAGE ((size_t)-1)
#define ask_for_huge_pages(start, size) ((void)0)
#endif

#endif
