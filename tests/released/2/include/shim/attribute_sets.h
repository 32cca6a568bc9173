/* Attributes that many events share, which each then records in one word. Since ABI 1.1. */
#ifndef SHIM_ATTRIBUTE_SETS_H
#define SHIM_ATTRIBUTE_SETS_H

#include <shim/writer.h>

#define SHIM_EXTENSION_ATTRIBUTE_SETS "shim.attribute-sets/1"

#define SHIM_RECORD_ATTRIBUTE_SET 0xFF03U /* b: its id */
#define SHIM_MAX_SET_ATTRIBUTES 256U

/* In the calls stage. */
typedef struct shim_attribute_sets {
  uint32_t size;
  /* [signal-safe] Stores small numbers and text ids, as shim_short_record makes them. Returns a new
   * id, which is void after a fork. It is 0 if they are too many or the capture has no room for the
   * set; shim_write_short_records then serves. */
  uint32_t (*define)(const shim_host* host, const uint64_t* records, uint32_t count);
  /* [any-thread] Calls `work`, within which defining a set or a text is several times quicker. The
   * thread takes no signal meanwhile, so `work` should be brief. It must not throw. */
  void (*define_many)(const shim_host* host, void (*work)(void* data), void* data);
} shim_attribute_sets;

/* [signal-safe] Adds the set to the span, instant or counter that was just recorded. A call cannot
 * have one. An attribute that follows may replace one of the set's. */
static inline void shim_write_attribute_set(shim_writer* writer, uint32_t id) {
  shim_write_short_record(writer, SHIM_RECORD_ATTRIBUTE_SET, 0, id);
}

#endif
