/* What a recorder tells the host about a function, so that the host can record its usual calls
 * without running a hook; see shim_capture.declare_plain_hooks. Since ABI 1.1.
 *
 * A usual call has no flags, its quiet facts are all 0, and any descriptor is negative or has a
 * known text. The host writes it with its text and its count, as a formed call if it has either. */
#ifndef SHIM_PLAIN_H
#define SHIM_PLAIN_H

#include <shim/forms.h>

#define SHIM_MAX_QUIET_FACTS 4

/* A shim_fact.read. A fact may be read again by the hook, if the call proves unusual. */
typedef int64_t (*shim_fact_reader)(const shim_call* call);

/* The data of plain hooks begins with this, and lasts as long as the plugin. For a function whose
 * calls have no attributes, all but `size` may be zero. */
typedef struct shim_plain_function {
  uint32_t size;
  uint32_t forms_offset; /* of the writer's shim_forms, in the thread's memory */

  shim_fact_reader descriptor; /* at entry; or null */
  /* By descriptor: 1 + its text id, or 1 for no text, or else 0 or UINT32_MAX if the hooks must see
   * to it. Any thread may change them at any time, with atomic stores. */
  const uint32_t* texts;
  uint32_t descriptor_count;
  uint16_t text_key;

  uint16_t count_key;
  shim_fact_reader count; /* at exit; or null */

  shim_fact_reader quiet[SHIM_MAX_QUIET_FACTS]; /* at exit, such as an error; then nulls */
} shim_plain_function;

#endif
