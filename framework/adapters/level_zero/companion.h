/* What the generated part of the Level Zero adapter uses of the hand-written part. */
#ifndef SHIM_LEVEL_ZERO_COMPANION_H
#define SHIM_LEVEL_ZERO_COMPANION_H

/* Valid until the thread's next call, and cut short if it is long. Null if the driver will not say.
 */
__attribute__((visibility("hidden"))) const char* shim_level_zero_kernel_name(
    ze_kernel_handle_t kernel);

#endif
