#include <shim/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct plugin {
  const shim_host* host;
  uint64_t slow_us;
};

static uint64_t now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static void enter(void* data, shim_call* call, shim_slot* slot) {
  (void)data;
  (void)call;
  slot->words[0] = now_us();
}

static void leave(void* data, shim_call* call, shim_slot* slot) {
  const struct plugin* self = data;
  const unsigned long taken_us = now_us() - slot->words[0];
  if (taken_us >= self->slow_us) {
    char message[200];
    (void)snprintf(message, sizeof message, "%s took %lu us", call->function->name, taken_us);
    self->host->log(self->host, message);
  }
}

static void* create(const shim_host* host) {
  struct plugin* self = malloc(sizeof *self);
  if (self == NULL) {
    host->fail(host, "out of memory");
    return NULL;
  }
  *self = (struct plugin){host, (uint64_t)host->setting(host, "slow_us")->integer};
  const shim_subscription subscription = {.size = sizeof subscription,
                                          .functions = host->setting(host, "functions")->string,
                                          .hooks = {enter, leave, self}};
  host->subscribe(host, &subscription);
  return self;
}

SHIM_PLUGIN_ENTRY = {SHIM_PLUGIN_HEADER(SHIM_STAGE_CALLS), .create = create, .destroy = free};
