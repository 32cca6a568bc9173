/* What shim_ctl test-plugin runs under a plugin: shim_exercise calls|threads|fork|cost|reload.
 *
 * Its calls are real ones with sound arguments. Their results are not checked, since a plugin may
 * change them. */
#include <fcntl.h>
#include <pthread.h>
#include <shim/annotate.h>
#include <shim/test_host.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kThreads = 4, kForks = 20, kRoundsOfEachThread = 100 };

static int descriptor;
static char buffer[16];

static void call_write(void) { (void)!write(descriptor, buffer, sizeof buffer); }
static void call_read(void) { (void)!read(descriptor, buffer, sizeof buffer); }
static void call_fflush(void) { (void)fflush(stdout); }

static void make_calls(void) {
  SHIM_SCOPE("exercise");
  struct stat status;
  const int own = open("/dev/null", O_RDWR);
  (void)fstat(own, &status);
  (void)close(own);
  (void)open("/no/such/file", O_RDONLY);
  call_write();
  call_read();
  (void)fprintf(stdout, "%d\n", own);
#ifndef __SANITIZE_ADDRESS__ /* its fflush takes a lock that a forked child may inherit held */
  call_fflush();
#endif
  SHIM_COUNTER("descriptor", own);
}

static atomic_bool is_forking;

static void* keep_calling(void* unused) {
  for (int round = 0; round < kRoundsOfEachThread || is_forking; ++round) {
    make_calls();
  }
  return unused;
}

/* Forking while other threads are in hooks shows a lock that the child inherits held. */
static int run_threads(int forks) {
  pthread_t threads[kThreads];
  int failure = 0;
  is_forking = true;
  for (int index = 0; index < kThreads; ++index) {
    pthread_create(&threads[index], NULL, keep_calling, NULL);
  }
  for (int index = 0; index < forks && failure == 0; ++index) {
    const pid_t child = fork();
    if (child == 0) {
      make_calls();
      _exit(0);
    }
    waitpid(child, &failure, 0);
  }
  is_forking = false;
  for (int index = 0; index < kThreads; ++index) {
    pthread_join(threads[index], NULL);
  }
  return failure == 0 ? 0 : 1;
}

static double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The quickest of many batches, since other work on the machine only ever adds time. */
static double cost_ns(void (*call)(void)) {
  const double deadline = now_ns() + 1e8;
  double least = 1e18;
  for (int batch = 1; now_ns() < deadline; batch = batch < 512 ? 2 * batch : batch) {
    const double start = now_ns();
    for (int index = 0; index < batch; ++index) {
      call();
    }
    const double each = (now_ns() - start) / batch;
    least = each < least ? each : least;
  }
  return least;
}

static int write_costs(const char* path) {
  char text[256];
  const int length = snprintf(text, sizeof text, "{\"write\": %f, \"read\": %f, \"fflush\": %f}",
                              cost_ns(call_write), cost_ns(call_read), cost_ns(call_fflush));
  return syscall(SYS_write, syscall(SYS_creat, path, 0600), text, length) == length ? 0 : 1;
}

/* Only a test host destroys an instance of the calls stage. */
static int create_and_destroy(const char* plugin, const char* values) {
  int status = 0;
  for (int round = 0; round < 2 && status == 0; ++round) {
    shim_test_host* host = shim_test_open(plugin, values, NULL);
    shim_test_set_recording(host, false);
    shim_test_set_recording(host, true);
    shim_test_finish(host);
    if (shim_test_error(host) != NULL) {
      (void)fprintf(stderr, "%s\n", shim_test_error(host));
      status = 1;
    }
    shim_test_close(host);
  }
  return status;
}

int main(int count, char** arguments) {
  const char* mode = count > 1 ? arguments[1] : "";
  descriptor = (int)syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
  shim_start();
  if (strcmp(mode, "calls") == 0) {
    make_calls();
    return 0;
  }
  if (strcmp(mode, "threads") == 0 || strcmp(mode, "fork") == 0) {
    return run_threads(strcmp(mode, "fork") == 0 ? kForks : 0);
  }
  if (strcmp(mode, "cost") == 0 && count == 3) {
    return write_costs(arguments[2]);
  }
  return strcmp(mode, "reload") == 0 && count == 4 ? create_and_destroy(arguments[2], arguments[3])
                                                   : 2;
}
