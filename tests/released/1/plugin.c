/* A plugin built on the headers of release 1. It shortens writes, marks them, and sums its marks.
 */
#include <shim/events.h>
#include <shim/stack.h>
#include <stdio.h>
#include <stdlib.h>

struct plugin {
  const shim_host* host;
  const shim_capture* capture;
  const shim_stacks* stacks;
  int64_t most_bytes;
  uint32_t writer_offset;
  uint32_t mark_name;
  uint32_t bytes_key;
  int64_t bytes_cut;
  const char* caller;
};

static void start_thread(void* data, void* state) {
  const struct plugin* self = data;
  *(shim_writer**)state = self->capture->open_writer(self->host, 0);
}

static void enter(void* data, shim_call* call, shim_slot* slot) {
  const struct plugin* self = data;
  const shim_field* count = shim_find_param(call->function, "count");
  const int64_t bytes = shim_load_integer(count->type, shim_arg(call, count));
  if (bytes > self->most_bytes) {
    shim_store_integer(count->type, shim_arg(call, count), self->most_bytes);
    slot->words[0] = (uint64_t)(bytes - self->most_bytes);
  }
}

static void leave(void* data, shim_call* call, shim_slot* slot) {
  const struct plugin* self = data;
  shim_writer* writer = *(shim_writer**)(call->thread_memory + self->writer_offset);
  const shim_event_record mark = {.type = SHIM_EVENT_INSTANT, .start_ticks = shim_now(writer)};
  uintptr_t caller = 0;
  if (shim_write_event(writer, self->mark_name, &mark)) {
    shim_write_number(writer, self->bytes_key, (int64_t)slot->words[0]);
    self->stacks->write(self->host, writer, &caller,
                        self->stacks->unwind(self->host, NULL, &caller, 1));
  }
}

static void* create(const shim_host* host) {
  struct plugin* self = calloc(1, sizeof *self);
  self->host = host;
  if (host->stage == SHIM_STAGE_CALLS) {
    self->capture = host->find_extension(host, SHIM_EXTENSION_CAPTURE);
    self->stacks = host->find_extension(host, SHIM_EXTENSION_STACKS);
    self->most_bytes = host->setting(host, "limits.bytes")->integer;
    self->mark_name = self->capture->name_id(host, "shortened");
    self->bytes_key = self->capture->name_id(host, "cut");
    const shim_thread_state state = {sizeof state, sizeof(void*), self, start_thread, NULL};
    self->writer_offset = host->add_thread_state(host, &state);
    const shim_subscription writes = {.size = sizeof writes,
                                      .apis = "posix",
                                      .functions = "write",
                                      .hooks = {enter, leave, self}};
    host->subscribe(host, &writes);
  }
  return self;
}

static bool add_mark(void* data, const shim_event* event) {
  struct plugin* self = data;
  if (strcmp(event->name->name, "shortened") == 0) {
    self->bytes_cut += event->attributes[0].number;
    self->caller = event->stack->function;
  }
  return true;
}

static void process(void* data) {
  struct plugin* self = data;
  const shim_events* events = self->host->find_extension(self->host, SHIM_EXTENSION_EVENTS);
  const shim_report* report = self->host->find_extension(self->host, SHIM_EXTENSION_REPORT);
  events->read(self->host, add_mark, self);
  char line[200];
  (void)snprintf(line, sizeof line, "cut %ld bytes in %s, in %u processes", self->bytes_cut,
                 self->caller != NULL ? self->caller : "nothing",
                 events->run(self->host)->process_count);
  report->add_line(self->host, line);
}

SHIM_PLUGIN_ENTRY = {SHIM_PLUGIN_HEADER(SHIM_STAGE_CALLS | SHIM_STAGE_PROCESS), .create = create,
                     .process = process, .destroy = free};
