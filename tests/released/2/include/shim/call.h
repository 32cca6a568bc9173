/* Functions and their calls, described so that a plugin needs no knowledge of the API.
 * Descriptions are constant and last as long as the process. */
#ifndef SHIM_CALL_H
#define SHIM_CALL_H

#include <shim/base.h>
#include <string.h>

enum shim_type_class {
  SHIM_TYPE_VOID = 0,
  SHIM_TYPE_BOOL = 1,
  SHIM_TYPE_SIGNED = 2,
  SHIM_TYPE_UNSIGNED = 3,
  SHIM_TYPE_FLOAT = 4,
  SHIM_TYPE_POINTER = 5,
  SHIM_TYPE_STRING = 6, /* const char*: may be null, invalid or lack its terminator */
  SHIM_TYPE_STRUCT = 7,
  SHIM_TYPE_OPAQUE = 8 /* unions, vectors and the like: only the bytes are known */
};

enum shim_type_flag {
  SHIM_TYPE_BIT_SET = 1 /* values are ORs of the constants */
};

enum shim_field_flag {
  SHIM_FIELD_STATUS_OUT = 1, /* a parameter that is null or points to the call's 32-bit status */
  SHIM_FIELD_PATH = 2,       /* a string that names a file; it may be null */
  SHIM_FIELD_TEMPLATE = 4,   /* a path in which the function fills in the last run of six Xs */
  SHIM_FIELD_SEARCHED = 8,   /* a path that is looked for in PATH if it has no slash */
  SHIM_FIELD_DIRECTORY = 16, /* the descriptor from which the next path counts, if it is relative */
  SHIM_FIELD_VA_LIST = 32
};

typedef struct shim_type shim_type;
typedef struct shim_call shim_call;
typedef struct shim_slot shim_slot;
typedef struct shim_origin shim_origin;

typedef struct shim_constant {
  const char* name;
  int64_t value;
} shim_constant;

/* A parameter within a call's argument block, or a member within a struct. */
typedef struct shim_field {
  const char* name;
  const shim_type* type;
  uint32_t offset;
  uint32_t flags; /* shim_field_flag */
} shim_field;

struct shim_type {
  uint32_t size;
  uint32_t type_class; /* shim_type_class */
  const char* name;    /* as the API's header spells it */
  uint32_t byte_size;
  uint32_t flags; /* shim_type_flag */
  uint32_t constant_count;
  uint32_t field_count;
  const shim_constant* constants; /* the named values of an integer */
  const shim_field* fields;       /* the members of a struct */
};

enum shim_fact_role {
  SHIM_FACT_NUMBER = 0,     /* at exit: a quantity, such as "bytes" */
  SHIM_FACT_TEXT = 1,       /* at exit: the address of a string, or 0 */
  SHIM_FACT_ERROR = 2,      /* at exit: the API's error code, or 0 for success */
  SHIM_FACT_DESCRIPTOR = 3, /* at entry: the file descriptor used, or a negative number */
  SHIM_FACT_OPENS = 4,      /* at exit: the descriptor made, or a negative number */
  SHIM_FACT_CLOSES = 5,     /* at entry: the descriptor closed, or SHIM_MANY_DESCRIPTORS */
  SHIM_FACT_MESSAGES = 6,   /* at exit: the address of a shim_message_list, or 0 for none */
  /* These three are described in <shim/handles.h>. */
  SHIM_FACT_ACQUIRES = 7,
  SHIM_FACT_RETAINS = 8,
  SHIM_FACT_RELEASES = 9,
  /* At entry: where in the program the call belongs: a return address, 0 for nowhere, or
   * SHIM_PLACE_HERE of <shim/runtimes.h>. Readers get it as the event's stack. */
  SHIM_FACT_PLACE = 10,
  /* At entry: the call takes no time itself, and tells of something that ends now. This is when
   * that began, perhaps on another thread, by shim_source_host.now; or 0 for a mere moment. Readers
   * get a span or an instant with the function's API and name. */
  SHIM_FACT_SINCE = 11,
  SHIM_FACT_SOURCE = 12, /* at entry: a second descriptor, which is read; or a negative number */
  /* At entry: the address of a shim_message_list of what the call needs in order to return, or 0.
   * See <shim/messages.h>. */
  SHIM_FACT_AWAITS = 13
};

#define SHIM_MANY_DESCRIPTORS INT64_MAX

/* Something that a C signature cannot say, computed from a call. */
typedef struct shim_fact {
  const char* name;
  /* [calling-thread] Only in the hook that the role names, and not for an unfinished call. */
  int64_t (*read)(const shim_call* call);
  const shim_type* type; /* names the values; may be null */
  uint32_t role;         /* shim_fact_role */
  uint32_t reserved;
} shim_fact;

enum shim_function_flag {
  SHIM_FUNCTION_CHANGEABLE = 1, /* its source honours changed arguments, results and answers */
  /* Its adapter must see every call, if plugins want any function of the API. */
  SHIM_FUNCTION_FOLLOWED = 2,
  /* Its library calls it, in the middle of its own work; see SHIM_INTERNAL_CALLS. */
  SHIM_FUNCTION_INTERNAL = 4,
  /* Its parameters and result are not known, so it is described as having none. */
  SHIM_FUNCTION_NO_SIGNATURE = 8,
  SHIM_FUNCTION_LOOKUP =
      1 << 8 /* it hands out wrappers, so it is wrapped even if nobody hooks it */
};

typedef struct shim_function {
  uint32_t size;
  uint32_t flags; /* shim_function_flag */
  const char* api;
  const char* name;
  /* The function that this is a variant of (open, for open64), or null. A variant's argument
   * block begins with that function's, and subscriptions to that function include it. */
  const char* alias_of;
  const shim_type* result; /* never null */
  const shim_field* params;
  const shim_fact* facts;
  uint32_t param_count;
  uint32_t fact_count;
  uint32_t kind; /* shim_kind */
  uint32_t args_size;
  /* A hash of the layout of its parameters and result, or 0. A variant has its original's. */
  uint64_t signature;
  const char* twin;          /* a second symbol at the same address, such as PMPI_Send, or null */
  uint64_t traits;           /* since ABI 1.1; see <shim/traits.h> */
  const shim_origin* origin; /* since ABI 1.1, and may be null; see <shim/origin.h> */
} shim_function;

enum shim_call_flag {
  SHIM_CALL_ANSWERED = 1,   /* a plugin answered, so the real function does not run */
  SHIM_CALL_UNFINISHED = 2, /* left by longjmp, an exception or cancellation */
  SHIM_CALL_HAS_FLOW = 4    /* see shim_start_flow */
};

/* One call in progress. The pointer is valid only during the hook that receives it. */
struct shim_call {
  uint32_t size;
  uint32_t depth; /* the intercepted calls that enclose this one on its thread */
  const shim_function* function;
  /* Enter hooks may change it. An exit hook gets it as its enter hook passed it on, perhaps as a
   * copy. Null for an unfinished call. */
  void* args;
  void* result; /* exit hooks may change it; null for an unfinished call */
  /* The errno that the program will see. Hooks change this, and may clobber errno itself. */
  int32_t error_number;
  uint32_t flags;      /* shim_call_flag */
  char* thread_memory; /* see shim_host.add_thread_state */
  uint64_t flow_id;    /* valid only with SHIM_CALL_HAS_FLOW */

  /* [calling-thread] Since ABI 1.1. Only in a SHIM_WRAP hook, with that hook's slot: runs the
   * plugins further in and the real function, and sets the result and error_number. Each pass
   * begins with the arguments as the hook has left them, and with the errno and any va_list of the
   * first. What leaves the real function by longjmp, an exception or cancellation also leaves this.
   */
  void (*proceed)(shim_call* call, shim_slot* slot);
  /* [calling-thread] Since ABI 1.1. Memory for a replacement argument, aligned to 16 bytes, which
   * lasts until this plugin has left the call. Null if there is no more, and in a hidden call. */
  void* (*allocate)(shim_call* call, size_t bytes);
};

/* A subscription's own memory for one call: zero at the enter hook, and kept for the exit hook. */
struct shim_slot {
  uint64_t words[2];
};

/* The parameter of that name, or null. Hooks that must be quick look it up beforehand. */
static inline const shim_field* shim_find_param(const shim_function* function, const char* name) {
  for (uint32_t index = 0; index < function->param_count; ++index) {
    if (strcmp(function->params[index].name, name) == 0) {
      return &function->params[index];
    }
  }
  return NULL;
}

static inline void* shim_arg(const shim_call* call, const shim_field* param) {
  return (char*)call->args + param->offset;
}

/* Whether the type is an integer, boolean or pointer, as the next two functions require. */
static inline bool shim_is_integral(const shim_type* type) {
  return type->type_class != SHIM_TYPE_VOID && type->type_class != SHIM_TYPE_FLOAT &&
         type->type_class <= SHIM_TYPE_STRING;
}

static inline int64_t shim_load_integer(const shim_type* type, const void* address) {
  uint64_t bits = 0;
  memcpy(&bits, address, type->byte_size);
  const uint32_t unused_bits = 64 - 8 * type->byte_size;
  return type->type_class == SHIM_TYPE_SIGNED ? (int64_t)(bits << unused_bits) >> unused_bits
                                              : (int64_t)bits;
}

static inline void shim_store_integer(const shim_type* type, void* address, int64_t value) {
  const int64_t stored = type->type_class == SHIM_TYPE_BOOL ? (int64_t)(value != 0) : value;
  memcpy(address, &stored, type->byte_size);
}

/* The name of a value, such as "ENOENT", or null. The type may be null. */
static inline const char* shim_constant_name(const shim_type* type, int64_t value) {
  for (uint32_t index = 0; type != NULL && index < type->constant_count; ++index) {
    if (type->constants[index].value == value) {
      return type->constants[index].name;
    }
  }
  return NULL;
}

/* In an enter hook: skips the real function and the plugins further in. Plugins already entered,
 * this one included, still exit. The hook then sets the result, which starts as zero.
 * Returns false, and does nothing, if the function is not changeable. */
static inline bool shim_answer(shim_call* call) {
  if ((call->function->flags & SHIM_FUNCTION_CHANGEABLE) == 0) {
    return false;
  }
  call->flags |= SHIM_CALL_ANSWERED;
  return true;
}

/* In an enter hook: asks whichever plugin records this call to make it the start of a flow, so that
 * work which it causes can point back to it. `id` is from shim_capture.flow_ids. Returns the id in
 * force, which is another plugin's if that one came first. */
static inline uint64_t shim_start_flow(shim_call* call, uint64_t id) {
  if ((call->flags & SHIM_CALL_HAS_FLOW) == 0) {
    call->flags |= SHIM_CALL_HAS_FLOW;
    call->flow_id = id;
  }
  return call->flow_id;
}

#endif
