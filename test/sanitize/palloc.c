/*
 * palloc.c
 *		Makes the extension's allocations visible to AddressSanitizer.
 *
 * An AllocSet cuts small chunks from large blocks, inside which ASan sees no
 * overrun and no use after free.  A large chunk gets a block of its own, which
 * pfree() and a reset give back to malloc.  So each request is made large, and
 * the surplus is poisoned.  The linker sends our calls here, by --wrap.
 *
 * ASan still does not see into what the server allocates for us, such as a List or a
 * StringInfo.  Leaks are not looked for.
 */
#include "postgres.h"

#include <sanitizer/asan_interface.h>

#include "utils/memutils.h"

#define SURPLUS (ALLOCSET_SEPARATE_THRESHOLD + 1)

/* A context that has grown to this size gets plain chunks, lest memory run out. */
#define LARGEST_WATCHED_CONTEXT ((Size) 16 * 1024 * 1024)

extern void *__real_MemoryContextAlloc(MemoryContext context, Size size);
extern void *__real_repalloc(void *pointer, Size size);

extern void *__wrap_MemoryContextAlloc(MemoryContext context, Size size);
extern void *__wrap_MemoryContextAllocZero(MemoryContext context, Size size);
extern void *__wrap_palloc(Size size);
extern void *__wrap_palloc0(Size size);
extern void *__wrap_repalloc(void *pointer, Size size);
extern char *__wrap_pstrdup(const char *text);
extern char *__wrap_pnstrdup(const char *text, Size limit);

static Size
surplus_for(MemoryContext context, Size size)
{
	if (!IsA(context, AllocSetContext) || size > MaxAllocSize - SURPLUS ||
		MemoryContextMemAllocated(context, false) > LARGEST_WATCHED_CONTEXT)
		return 0;
	return SURPLUS;
}

static void *
poison_surplus(char *chunk, Size size, Size surplus)
{
	if (surplus > 0)
		ASAN_POISON_MEMORY_REGION(chunk + size, MAXALIGN(size + surplus) - size);
	return chunk;
}

void *
__wrap_MemoryContextAlloc(MemoryContext context, Size size)
{
	Size surplus = surplus_for(context, size);

	return poison_surplus(__real_MemoryContextAlloc(context, size + surplus), size, surplus);
}

void *
__wrap_MemoryContextAllocZero(MemoryContext context, Size size)
{
	return memset(__wrap_MemoryContextAlloc(context, size), 0, size);
}

void *
__wrap_palloc(Size size)
{
	return __wrap_MemoryContextAlloc(CurrentMemoryContext, size);
}

void *
__wrap_palloc0(Size size)
{
	return __wrap_MemoryContextAllocZero(CurrentMemoryContext, size);
}

void *
__wrap_repalloc(void *pointer, Size size)
{
	Size surplus = surplus_for(GetMemoryChunkContext(pointer), size);

	return poison_surplus(__real_repalloc(pointer, size + surplus), size, surplus);
}

char *
__wrap_pstrdup(const char *text)
{
	return __wrap_pnstrdup(text, strlen(text));
}

char *
__wrap_pnstrdup(const char *text, Size limit)
{
	Size length = strnlen(text, limit);

	return memcpy(__wrap_palloc0(length + 1), text, length);
}
