#include "runtime/dispatch/pauses.hpp"

#include <utility>

#include "runtime/dispatch/runtime.hpp"

namespace shim {
namespace {

// In the order of PauseCause.
constexpr std::array kNames{"Shim extends the capture", "Shim binds a library",
                            "Shim processes the run"};

std::array<uint32_t, kNames.size()> name_ids{};
uint32_t own_instance = 0;
bool shows_pauses = false;
bool is_writing = false;  // under the recorder's lock; a pause's own record may extend the capture

void write_pause(PauseCause cause, uint64_t start_ticks) {
  capture::Recorder& recorder = Runtime::get().recorder();
  if (!shows_pauses || !recorder.is_open()) {
    return;
  }
  const shim_event_record span{
      SHIM_EVENT_SPAN, SHIM_KIND_UNKNOWN, 0, start_ticks, shim_read_clock(recorder.clock()), 0};
  const QuietLock lock(recorder.mutex());
  if (std::exchange(is_writing, true)) {
    return;
  }
  if (shim_writer* writer = recorder.open_writer(own_instance, 0)) {
    // Not counted if it is lost, as it is no event of the program's.
    shim_write_record(writer, SHIM_RECORD_EVENT, name_ids.at(static_cast<size_t>(cause)), &span,
                      sizeof span, 0);
    recorder.close_writer(writer);
  }
  is_writing = false;
}

}  // namespace

void watch_pauses(Runtime& runtime, bool has_spans, uint32_t instance) {
  shows_pauses = has_spans;
  own_instance = instance;
  if (has_spans) {
    runtime.recorder().define(capture::kInstance, instance, "Shim");
    for (size_t cause = 0; cause < kNames.size(); ++cause) {
      name_ids.at(cause) = runtime.name_id(kNames.at(cause));
    }
  }
  runtime.recorder().on_growth([](uint64_t start_ticks) {
    charge_cost(shim_read_clock(Runtime::get().recorder().clock()) - start_ticks);
    write_pause(PauseCause::kExtendCapture, start_ticks);
    Runtime::get().windows().join_late();
  });
}

Pause::Pause(PauseCause cause)
    : cause_(cause), start_ticks_(shim_read_clock(Runtime::get().recorder().clock())) {}

Pause::~Pause() noexcept(false) { write_pause(cause_, start_ticks_); }

}  // namespace shim
