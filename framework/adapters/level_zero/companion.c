#include <shim_companion.h>

const char* shim_level_zero_kernel_name(ze_kernel_handle_t kernel) {
  static _Thread_local char name[1024];
  size_t size = 0;
  if (SHIM_REAL(zeKernelGetName) == NULL ||
      SHIM_REAL(zeKernelGetName)(kernel, &size, NULL) != ZE_RESULT_SUCCESS || size == 0) {
    return NULL;
  }
  char* whole = size < sizeof name ? name : malloc(size);
  const size_t kept = size < sizeof name ? size : sizeof name - 1;
  const bool is_known =
      whole != NULL && SHIM_REAL(zeKernelGetName)(kernel, &size, whole) == ZE_RESULT_SUCCESS;
  if (whole != name) {
    if (is_known) {
      memcpy(name, whole, kept);
    }
    free(whole);
  }
  name[kept] = '\0';
  return is_known ? name : NULL;
}

/* A table leads straight to the driver. These two have the calls that start work. */
static void warn_of_tables(void) {
  static bool has_warned = false;
  const shim_source_host* host =
      __atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED) ? NULL : shim_connect("libshim.so");
  if (host != NULL) {
    host->warn(
        "the program has asked Level Zero's loader for its dispatch tables; any calls that it "
        "makes through those are not recorded");
  }
}

#define shim_level_zero_give_table(real, version, table) (warn_of_tables(), (real)(version, table))

SHIM_DEFINE_AROUND_FUNCTIONS
