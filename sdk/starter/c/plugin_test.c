/* Runs the plugin in a test host: no preloading, and the test stands in for the real functions. */
#include <shim/api/posix.h> /* first, since it turns on the GNU declarations */
#include <shim/test_host.h>

static void slowly(void* data, void* args, void* result) {
  (void)data;
  (void)args;
  usleep(2000);
  *(ssize_t*)result = 3;
}

int main(int count, char** arguments) {
  shim_test_host* host =
      shim_test_open(arguments[count - 1], "{\"functions\": [\"write\"], \"slow_us\": 1000}", NULL);
  shim_posix_read_args reading = {.fd = 0};
  shim_posix_write_args writing = {.fd = 1, .buffer = "abc", .count = 3};
  ssize_t result = 0;
  shim_test_call(host, "posix", "read", &reading, &result, slowly, NULL);
  shim_test_call(host, "posix", "write", &writing, &result, slowly, NULL);

  const char* error = shim_test_error(host);
  puts(error != NULL ? error : shim_test_log(host));
  const bool passed =
      error == NULL && result == 3 && strncmp(shim_test_log(host), "write took ", 11) == 0;
  shim_test_close(host);
  return passed ? 0 : 1;
}
