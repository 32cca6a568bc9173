/* The events of a sampler, as the analyses know them. */
#ifndef SHIM_SAMPLES_H
#define SHIM_SAMPLES_H

#include <shim/events.h>
#include <string.h>

/* An instant on its thread's track, with a stack. Its value is the CPU time that it stands for, in
 * nanoseconds, and its kind is that of the call that it fell in. */
#define SHIM_SAMPLE "sample"
#define SHIM_KEY_CALL "call"               /* the innermost open call */
#define SHIM_KEY_CALL_API "call api"       /* and its API */
#define SHIM_KEY_CALL_TRAITS "call traits" /* which readers add, if it has any */
#define SHIM_KEY_IN_KERNEL "kernel"        /* 1: the stack is where the thread entered the kernel */
#define SHIM_KEY_IN_SHIM "in shim"         /* 1: the time went to profiling */

/* The other events lie on this lane. */
#define SHIM_COUNTER_LANE "process counters"

/* An instant for each thread that is sampled. */
#define SHIM_SAMPLING_BEGINS "sampling begins"
#define SHIM_KEY_CLOCK "clock" /* "perf" or "timer" */
#define SHIM_KEY_RATE "rate"   /* what was asked for, in Hz */
#define SHIM_KEY_CAUSE "cause" /* why it is not "perf", or why a counter is missing */

/* An instant for a counter that was asked for and cannot be had; it has a cause. */
#define SHIM_COUNTER_MISSING "counter missing"
#define SHIM_KEY_COUNTER "counter" /* the counter's id, such as "cycles" */

/* Counters have that key too. A rate holds from its time to the next. */
#define SHIM_KEY_COUNT "count"       /* of a rate: how many there were meanwhile */
#define SHIM_KEY_SCALED "scaled"     /* 1: an estimate, as the counter shared the hardware */
#define SHIM_COUNTER_CPU "cpu"       /* a rate, in cores; it counts nanoseconds */
#define SHIM_COUNTER_MEMORY "memory" /* resident bytes */

static inline bool shim_is_sample(const shim_event* event) {
  return event->type == SHIM_EVENT_INSTANT && event->value >= 1 &&
         strcmp(event->name->name, SHIM_SAMPLE) == 0;
}

/* At most a minute, so that sums of a damaged capture's samples do not overflow. */
static inline int64_t shim_sample_ns(const shim_event* sample) {
  return (int64_t)(sample->value < 6e10 ? sample->value : 6e10);
}

/* A host of ABI 1.0 has no flags. */
static inline uint32_t shim_frame_flags(const shim_frame* frame) {
  return frame->size > offsetof(shim_frame, flags) ? frame->flags : 0;
}

static inline bool shim_is_script_frame(const shim_frame* frame) {
  return (shim_frame_flags(frame) & SHIM_FRAME_SCRIPT) != 0;
}

/* Rust's standard library is linked into each program. Without debug information, its functions
 * differ from those of C++ in having no parameters. */
static inline bool shim_is_rust_library_frame(const shim_frame* frame) {
  const char* name = frame->function + strspn(frame->function, "<&");
  if (frame->file[0] != '\0') {
    return strncmp(frame->file, "/rustc/", 7) == 0 ||
           strncmp(frame->file, "/rust/deps/", 11) == 0 ||
           strncmp(frame->file, "/usr/src/rustc-", 15) == 0 ||
           strstr(frame->file, "/lib/rustlib/src/") != NULL;
  }
  return strncmp(name, "__rust", 6) == 0 || strncmp(name, "__rdl_", 6) == 0 ||
         ((strncmp(name, "std::", 5) == 0 || strncmp(name, "core::", 6) == 0 ||
           strncmp(name, "alloc::", 7) == 0) &&
          strchr(name, '(') == NULL);
}

static inline bool shim_is_system_frame(const shim_frame* frame) {
  if (shim_is_script_frame(frame)) {
    return (shim_frame_flags(frame) & SHIM_FRAME_LIBRARY) != 0;
  }
  const char* path = frame->module != NULL ? frame->module->path : "";
  /* Containers often build programs in /usr/src. */
  const bool is_in_header = strncmp(frame->file, "/usr/", 5) == 0 &&
                            strncmp(frame->file, "/usr/src/", 9) != 0 &&
                            strstr(frame->file, "/include/") != NULL;
  return is_in_header || strncmp(path, "/usr/lib", 8) == 0 || strncmp(path, "/lib/", 5) == 0 ||
         strncmp(path, "/lib64/", 7) == 0 || shim_is_rust_library_frame(frame) ||
         /* A compiler may bring its runtime along. */
         strstr(path, "/libgfortran") != NULL || strstr(path, "/libquadmath") != NULL ||
         strstr(path, "/libstdc++.so") != NULL || strstr(path, "/libc++.so") != NULL;
}

static inline bool shim_is_c_library_frame(const shim_frame* frame) {
  const char* path = frame->module != NULL ? frame->module->path : "";
  return strstr(path, "/libc.so.") != NULL || strstr(path, "/libm.so.") != NULL ||
         strncmp(path, "linux-vdso.", 11) == 0 ||
         /* Before glibc 2.34 */
         strstr(path, "/libc-2.") != NULL || strstr(path, "/libm-2.") != NULL ||
         strstr(path, "/libpthread") != NULL;
}

/* The frame that a stack's time is charged to: what is inlined from a system header or within a
 * system library counts as its caller, and so does the C library's work for an interpreter. Null
 * for null. */
static inline const shim_frame* shim_sampled_frame(const shim_frame* stack) {
  const shim_frame* served = stack;
  while (served != NULL && shim_is_c_library_frame(served)) {
    served = served->caller;
  }
  if (served != NULL && shim_is_script_frame(served)) {
    return served;
  }
  while (stack != NULL && stack->is_inlined && shim_is_system_frame(stack)) {
    stack = stack->caller;
  }
  return stack;
}

#endif
