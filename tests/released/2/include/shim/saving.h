/* How an analysis saves a part as bytes, and loads it in another process: for a later report on the
 * same run, or on another host. See shim_analysis in <shim/events.h>.
 *
 * Only the same build of the plugin, with the same settings, loads what it has saved, and the host
 * checks that the bytes are whole. So they need no version, and no defence against damage. */
#ifndef SHIM_SAVING_H
#define SHIM_SAVING_H

#include <shim/base.h>

/* What events point to. Addresses differ between processes, and so do all indexes but those of
 * shim_process. So a part saves references to these, and none of their indexes. The tracks of one
 * process keep their order. */
enum shim_saved_kind {
  /* Any text that ends in a NUL. It comes back with the one address that equal texts in events
   * have, but a literal of the plugin's own library comes back as that literal. */
  SHIM_SAVED_TEXT = 0,
  SHIM_SAVED_PROCESS = 1,
  SHIM_SAVED_TRACK = 2,
  SHIM_SAVED_NAME = 3,
  SHIM_SAVED_MODULE = 4,
  SHIM_SAVED_FRAME = 5
};

/* It is valid during the `save` or `load` that is given it, and on that thread. If the host cannot
 * go on, it fails the instance; from then on these return 0 or null. */
typedef struct shim_saved {
  uint32_t size;
  /* [save] Copies the bytes. Pieces of 64 KiB or so are quickest. */
  void (*write)(const struct shim_saved* saved, const void* bytes, uint64_t count);
  /* [save] A small number to write in place of `thing`, which is a shim_saved_kind and must not
   * change during the save. It is 0 for null. */
  uint64_t (*refer)(const struct shim_saved* saved, uint32_t kind, const void* thing);
  /* [load] Returns how many bytes it has copied, which is fewer than `most` only at the end. */
  uint64_t (*read)(const struct shim_saved* saved, void* bytes, uint64_t most);
  /* [load] What a number from `refer` stands for here. It lasts for the whole process stage. */
  const void* (*resolve)(const struct shim_saved* saved, uint32_t kind, uint64_t reference);
  /* [load] A copy of the bytes with a NUL after them, which lasts as long. */
  const char* (*keep_text)(const struct shim_saved* saved, const char* bytes, uint64_t count);
} shim_saved;

#endif
