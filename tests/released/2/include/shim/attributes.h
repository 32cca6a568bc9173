/* Attributes that a plugin adds to a call which another plugin records, in the calls stage. */
#ifndef SHIM_ATTRIBUTES_H
#define SHIM_ATTRIBUTES_H

#include <shim/writer.h>

#define SHIM_EXTENSION_ATTRIBUTES "shim.attributes/1"

typedef struct shim_attributes {
  uint32_t size;
  /* [setup] The id of a key that the plugin will add. */
  uint32_t (*key)(const shim_host* host, const char* name);
  /* [calling-thread] In an enter or an exit hook, wherever the plugin is in the chain. The text is
   * copied, up to SHIM_MAX_TEXT_BYTES, and a null one adds nothing. A call that nobody records one
   * by one, or whose process dies within it, does not get them. */
  void (*add_text)(const shim_host* host, shim_call* call, uint32_t key_id, const char* text);
  void (*add_number)(const shim_host* host, shim_call* call, uint32_t key_id, int64_t number);

  /* These two are for a plugin that records calls. */

  /* [any-thread] Whether any plugin has a key. Ask in `prepare`: a plugin may come with its API. */
  bool (*are_used)(const shim_host* host);
  /* [calling-thread] In the exit hook, after shim_write_call_end with SHIM_END_WITH_ATTRIBUTES. The
   * writer gets the call's attributes so far, and those that the remaining exit hooks add. */
  void (*attach)(const shim_host* host, shim_call* call, shim_writer* writer);
} shim_attributes;

#endif
