/* The events that tell where threads were off the CPU. */
#ifndef SHIM_WAITS_H
#define SHIM_WAITS_H

#include <shim/samples.h>

/* An instant on its thread's track. Its value is the time that it stands for, in nanoseconds, which
 * shim_sample_ns reads. With the thread's samples, these add up to its life. */
#define SHIM_WAIT "off-cpu"
#define SHIM_KEY_WAITS_FOR "waits for"
#define SHIM_KEY_WAIT_FLAGS "wait flags"

/* What it waits for. With the first it is runnable, and the second has no stack. With the others it
 * is blocked; a system call that is none of these is "system call N". */
#define SHIM_FOR_CPU "CPU"
#define SHIM_FOR_UNKNOWN "unknown"
#define SHIM_FOR_SLEEP "sleep"
#define SHIM_FOR_LOCK "lock"
#define SHIM_FOR_WAKE_UP "wake-up" /* any other futex: a condition, a semaphore, a barrier */
#define SHIM_FOR_JOIN "join"
#define SHIM_FOR_CHILD "child"
#define SHIM_FOR_POLL "poll"
#define SHIM_FOR_SIGNAL "signal"
#define SHIM_FOR_PIPE "pipe"
#define SHIM_FOR_SOCKET "socket"
#define SHIM_FOR_FILE "file"
#define SHIM_FOR_DEVICE "device"
#define SHIM_FOR_PAGE "page fault"

enum shim_wait_flag {
  SHIM_WAIT_UNFINISHED = 1, /* the thread was never seen to run again */
  SHIM_WAIT_JOINED = 2,     /* meanwhile another thread waited for this one's end */
  SHIM_WAIT_OF_HELPER = 4   /* it is not the thread that began the program */
};

static inline bool shim_is_wait(const shim_event* event) {
  return event->type == SHIM_EVENT_INSTANT && event->value >= 1 &&
         strcmp(event->name->name, SHIM_WAIT) == 0;
}

#endif
