/* A library of the user's own. */
#ifndef SHELF_H
#define SHELF_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

void shelf_begin(const char* label);
void shelf_end(void);
int shelf_open(const char* file);
/* Returns the bytes that it has written, or -1 for more than shelf_room(). */
long shelf_put(int shelf, const char* text, size_t bytes);
size_t shelf_room(void);
int shelf_close(int shelf);

#ifdef __cplusplus
}
#endif

#endif
