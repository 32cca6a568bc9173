#include "shelf.h"

#include <fcntl.h>
#include <unistd.h>

void shelf_begin(const char* label) { (void)label; }
void shelf_end(void) {}
int shelf_open(const char* file) { return open(file, O_WRONLY | O_CREAT | O_APPEND, 0644); }
long shelf_put(int shelf, const char* text, size_t bytes) {
  return bytes > 5 ? -1 : write(shelf, text, bytes);
}
size_t shelf_room(void) { return 5; }
int shelf_close(int shelf) { return close(shelf); }
