/* A C plugin for any API: it logs the calls that fail, by what their adapters know of them. */
#include <shim/plugin.h>
#include <stdio.h>

static const shim_fact* error_fact(const shim_function* function) {
  for (uint32_t index = 0; index < function->fact_count; ++index) {
    if (function->facts[index].role == SHIM_FACT_ERROR) {
      return &function->facts[index];
    }
  }
  return NULL;
}

/* Functions that cannot fail are passed over, and then cost nothing. */
static bool prepare(const shim_function* function, uint32_t function_id, shim_hooks* hooks) {
  (void)function_id;
  (void)hooks;
  return error_fact(function) != NULL;
}

static void leave(void* data, shim_call* call, shim_slot* slot) {
  (void)slot;
  const shim_host* host = data;
  const shim_fact* fact = error_fact(call->function);
  const int64_t error = (call->flags & SHIM_CALL_UNFINISHED) != 0 ? 0 : fact->read(call);
  if (error != 0) {
    const char* name = shim_constant_name(fact->type, error);
    char message[200];
    (void)snprintf(message, sizeof message, "%s failed: %s", call->function->name,
                   name != NULL ? name : "an unknown error");
    host->log(host, message);
  }
}

static void* create(const shim_host* host) {
  const shim_subscription subscription = {.size = sizeof subscription,
                                          .apis = host->setting(host, "apis")->string,
                                          .hooks = {.exit = leave, .data = (void*)host},
                                          .prepare = prepare};
  host->subscribe(host, &subscription);
  return NULL;
}

SHIM_PLUGIN_ENTRY = {SHIM_PLUGIN_HEADER(SHIM_STAGE_CALLS), .create = create};
