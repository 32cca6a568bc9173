/* The functions of the allocator adapter, with parameter names that plugins can rely on. glibc and
 * the C++ libraries call these through the loader, so strdup, fopen and new need no wrapper. */

void* malloc(size_t size);
void* calloc(size_t count, size_t size);
void* realloc(void* block, size_t size);
void free(void* block);

void* aligned_alloc(size_t alignment, size_t size);
void* memalign(size_t alignment, size_t size);
int posix_memalign(void** block, size_t alignment, size_t size);
void* valloc(size_t size);
void* pvalloc(size_t size);

/* These end the heap without exit handlers, so they are the last chance to look at it. */
void _exit(int status);
void _Exit(int status);
