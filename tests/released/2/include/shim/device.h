/* The attributes and flows of device events that Shim's analyses and file formats understand.
 * Each is optional. */
#ifndef SHIM_DEVICE_H
#define SHIM_DEVICE_H

/* Numbers. */
#define SHIM_KEY_WINDOW "window" /* the stretch of tracing, counted from 1 in each process */
#define SHIM_KEY_LAUNCH "launch" /* the submission that caused it, unique in its process */
#define SHIM_KEY_BYTES "bytes"
#define SHIM_KEY_RECIPE_ID "recipe id"
#define SHIM_KEY_NODE_ID "node id" /* spans with one launch and node id are parts of one node */

/* Texts. */
#define SHIM_KEY_OPERATION "op"
#define SHIM_KEY_DATA_TYPE "dtype"
#define SHIM_KEY_RECIPE_NAME "graph name"
#define SHIM_KEY_RECIPE_HANDLE "recipeHandle"
#define SHIM_KEY_STREAM_HANDLE "streamHandle"

/* Texts on one span of a node, each a list that is written as "[a, b]". */
#define SHIM_KEY_INPUT_TENSORS "input tensors"
#define SHIM_KEY_INPUT_SHAPES "input shapes"
#define SHIM_KEY_INPUT_TYPES "input dtypes"
#define SHIM_KEY_INPUT_PLACES "input placement" /* of SRAM and DRAM */
#define SHIM_KEY_OUTPUT_TENSORS "output tensors"
#define SHIM_KEY_OUTPUT_SHAPES "output shapes"
#define SHIM_KEY_OUTPUT_TYPES "output dtypes"
#define SHIM_KEY_OUTPUT_PLACES "output placement"
#define SHIM_KEY_FUSED_NODES "fused nodes"
#define SHIM_KEY_FUSED_OPERATIONS "fused ops"

/* Numbers on that span: how long the node's arithmetic, reading and writing would each take at the
 * device's peak rate. */
#define SHIM_KEY_IDEAL_COMPUTE_NS "ideal compute ns"
#define SHIM_KEY_IDEAL_INPUT_NS "ideal input ns"
#define SHIM_KEY_IDEAL_OUTPUT_NS "ideal output ns"

/* The name of an instant after which a trace has lost its events. */
#define SHIM_EVENT_NAME_OVERFLOW "trace buffer overflow"

/* The unit of a command queue's lanes. A counter there is the number of its pending commands. */
#define SHIM_UNIT_QUEUE "Queue"

/* Numbers on a queue's command: from queued to submitted, and from submitted to its start. */
#define SHIM_KEY_QUEUED_NS "queued ns"
#define SHIM_KEY_SUBMITTED_NS "submitted ns"

/* A text on such a command. With the first two values its span only marks its enqueue. */
#define SHIM_KEY_PROBLEM "problem"
#define SHIM_PROBLEM_FAILED "failed"
#define SHIM_PROBLEM_NO_TIMES "no times"
#define SHIM_PROBLEM_NO_DELAYS "no delays"

/* A text on a copy. A fill has no source, and so a direction of its own. */
#define SHIM_KEY_DIRECTION "direction"
#define SHIM_DIRECTION_TO_DEVICE "host to device"
#define SHIM_DIRECTION_TO_HOST "device to host"
#define SHIM_DIRECTION_ON_DEVICE "device to device"
#define SHIM_DIRECTION_TO_PEER "peer to peer"
#define SHIM_DIRECTION_ON_HOST "host to host"
#define SHIM_DIRECTION_FILL "fill"

/* Numbers on a copy, which are 1 or absent. */
#define SHIM_KEY_PAGEABLE "pageable" /* its host memory is not pinned */
#define SHIM_KEY_BLOCKING                                                 \
  "blocking" /* the program asked its call to return only when it is done \
              */

/* The names of flow ends. */
#define SHIM_FLOW_WAIT_LIST "wait list"       /* from what a command was told to wait for */
#define SHIM_FLOW_ENQUEUE "enqueue"           /* from the host call that submitted the work */
#define SHIM_FLOW_DATA "data"                 /* from the work that made an input */
#define SHIM_FLOW_MEMORY_REUSE "memory reuse" /* from the last user of an output's memory */

#endif
