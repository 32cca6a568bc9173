/* The attributes from which operators, steps and memory are analysed. An importer, a plugin or a
 * Chrome trace's `args` may give them. */
#ifndef SHIM_WORKLOAD_H
#define SHIM_WORKLOAD_H

#include <shim/device.h>

/* A text on an event of a thread. The other keys count only beside it. */
#define SHIM_KEY_ROLE "workload role"

/* Of calls. */
#define SHIM_ROLE_OPERATOR "operator" /* it computes, or launches work on a device */
#define SHIM_ROLE_STEP "step"
#define SHIM_ROLE_STEP_END "step end"           /* where no call is a step, one ends with this */
#define SHIM_ROLE_LOADING "loading"             /* it makes or awaits a step's input */
#define SHIM_ROLE_COMMUNICATION "communication" /* the host exchanges data, or waits for that */

/* Of an instant. */
#define SHIM_ROLE_MEMORY "memory"

/* An operator may have SHIM_KEY_INPUT_SHAPES, SHIM_KEY_DATA_TYPE and these numbers. So may a graph
 * node, which needs no role. Of nested operators that have them, the innermost count. */
#define SHIM_KEY_FLOPS "flop count"        /* a multiply-add is two */
#define SHIM_KEY_MOVED_BYTES "moved bytes" /* its inputs and outputs, once each */

/* A number on a graph node: how long moving those would take at the device's peak rates. */
#define SHIM_KEY_IDEAL_MEMORY_NS "ideal memory ns"

/* The values of SHIM_KEY_DATA_TYPE that have peak rates. A kernel's goes before its operator's. */
#define SHIM_TYPE_FLOAT64 "float64"
#define SHIM_TYPE_FLOAT32 "float32"
#define SHIM_TYPE_TF32 "tf32"
#define SHIM_TYPE_FLOAT16 "float16"
#define SHIM_TYPE_BF16 "bf16"
#define SHIM_TYPE_FLOAT8 "float8"
#define SHIM_TYPE_INT8 "int8"

/* A text on loading: one sentence on how to make it faster. */
#define SHIM_KEY_REMEDY "remedy"

/* On memory: a text that names the device, and numbers. The last two are optional. */
#define SHIM_KEY_MEMORY_DEVICE "memory device"
#define SHIM_KEY_MEMORY_ADDRESS "memory address"
#define SHIM_KEY_MEMORY_CHANGE "memory change"     /* bytes; negative for a release */
#define SHIM_KEY_MEMORY_IN_USE "memory in use"     /* the device's bytes after the change */
#define SHIM_KEY_MEMORY_RESERVED "memory reserved" /* those and what its allocator keeps ready */

#endif
