// The extensions that the runtime offers to plugins.
#include <shim/attach.h>
#include <shim/attribute_sets.h>
#include <shim/control.h>
#include <shim/deferral.h>
#include <shim/held_events.h>
#include <shim/origin.h>
#include <shim/reentry.h>
#include <shim/snapshots.h>

#include "capture/reader/run_reader.hpp"
#include "runtime/dispatch/attachment.hpp"
#include "runtime/dispatch/call_attributes.hpp"
#include "runtime/dispatch/endings.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/onlooker.hpp"
#include "runtime/dispatch/pauses.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/dispatch/scripts.hpp"
#include "runtime/dispatch/thread_watch.hpp"
#include "runtime/stacks/stacks.hpp"

namespace shim {

void Runtime::offer_host_extensions() {
  static constexpr shim_capture kCapture{
      .size = sizeof(shim_capture),
      .open_writer =
          [](const shim_host* host, uint32_t flags) {
            return get().recorder_.open_writer(Instance::of(host).index(), flags);
          },
      .close_writer =
          [](const shim_host* host, shim_writer* writer) {
            static_cast<Runtime&>(Instance::of(host).stage()).recorder_.close_writer(writer);
          },
      .name_id = [](const shim_host*, const char* name) { return get().name_id(name); },
      .text_id = [](const shim_host*, const char* text) { return get().recorder_.add_text(text); },
      .device_lane =
          [](const shim_host* host, const shim_lane* lane) {
            return get().lane_id(Instance::of(host), copy_sized(lane));
          },
      .flow_ids = [](const shim_host*,
                     uint64_t count) { return get().next_flow_id_.fetch_add(count); },
      .count_lost = [](const shim_host*, uint64_t events) { get().recorder_.count_lost(events); },
      .warn = [](const shim_host*, const char* message) { get().recorder_.warn(message); },
      .make_room = capture::Recorder::make_room,
      .claim_all_bytes = [](const shim_host*,
                            bool records_all) { get().claim_all_bytes(records_all); },
      .declare_plain_hooks =
          [](const shim_host* host, shim_hook enter, uint32_t writer_offset) {
            if (Instance::of(host).may_set_up("declare_plain_hooks")) {
              get().chains_.declare_plain_hooks(Instance::of(host), enter, writer_offset);
            }
          }};
  static constexpr shim_attribute_sets kSets{
      .size = sizeof(shim_attribute_sets),
      .define = [](const shim_host*, const uint64_t* records,
                   uint32_t count) { return get().recorder_.add_attribute_set(records, count); },
      .define_many =
          [](const shim_host*, void (*work)(void*), void* data) {
            const Undisturbed undisturbed;
            work(data);
          }};
  static constexpr shim_control kControl{
      .size = sizeof(shim_control),
      .follow =
          [](const shim_host* host, bool recording) {
            if (Instance::of(host).may_set_up("follow")) {
              get().chains_.follow(Instance::of(host), recording);
            }
          },
      .set_recording = [](const shim_host*, bool recording) { get().set_recording(recording); },
      .process_now =
          [](const shim_host*) {
            const HostScope scope;
            const Pause pause(PauseCause::kProcessRun);
            return get().process_now_(false);
          },
      .process_quietly =
          [](const shim_host*) {
            const HostScope scope;
            const Pause pause(PauseCause::kProcessRun);
            return get().process_now_(true);
          },
      .read_own_events =
          [](const shim_host* host, bool (*visit)(void*, const shim_event*), void* data) {
            const HostScope scope;
            try {
              if (get().recorder_.is_open()) {
                RunReader(RunFolder::locate(get().recorder_.path())).read({visit, data});
              }
              return true;
            } catch (const std::exception& error) {
              host->log(host, error.what());
              return false;
            }
          }};
  static constexpr shim_stacks kStacks{
      .size = sizeof(shim_stacks),
      .unwind =
          [](const shim_host*, const void* signal_context, uintptr_t* addresses, uint32_t most) {
            return stacks::unwind(signal_context, {addresses, most});
          },
      .write =
          [](const shim_host*, shim_writer* writer, const uintptr_t* addresses, uint32_t count) {
            stacks::write(get().recorder_, *writer, {addresses, count});
          }};
  static constexpr shim_reentry kReentry{.size = sizeof(shim_reentry),
                                         .allow = [](const shim_host* host) {
                                           if (Instance::of(host).may_set_up("allow")) {
                                             get().chains_.allow_reentry(Instance::of(host));
                                           }
                                         }};
  static constexpr shim_deferral kDeferral{
      .size = sizeof(shim_deferral),
      .allow = [](const shim_host* host, shim_foresee foresee, void* data) {
        if (Instance::of(host).may_set_up("allow")) {
          get().chains_.allow_deferral({&Instance::of(host), foresee, data});
        }
      }};
  static constexpr shim_held_events kHeldEvents{
      .size = sizeof(shim_held_events),
      .count = [](const shim_host*, int64_t change) { get().recorder_.count_held(change); },
      .collect_before_end = [](const shim_host*, void (*collect)(void*),
                               void* data) { add_collector(collect, data); }};
  if (is_attached) {
    offer_extension(SHIM_EXTENSION_ATTACH, offer_attachment());
  } else {
    offer_extension(SHIM_EXTENSION_HELD_EVENTS, &kHeldEvents);
  }
  static constexpr shim_snapshots kSnapshots{
      .size = sizeof(shim_snapshots), .save = [](const shim_host*, const char* cause) {
        const HostScope scope;
        return get().snapshots_.save(cause != nullptr ? cause : "");
      }};
  offer_extension(SHIM_EXTENSION_SNAPSHOTS, &kSnapshots);
  offer_extension(SHIM_EXTENSION_DEFERRAL, &kDeferral);
  offer_extension(SHIM_EXTENSION_REENTRY, &kReentry);
  offer_extension(SHIM_EXTENSION_STACKS, &kStacks);
  offer_extension(SHIM_EXTENSION_ONLOOKER, offer_onlooker());
  offer_extension(SHIM_EXTENSION_SCRIPTS, offer_scripts());
  offer_extension(SHIM_EXTENSION_RUN_START, &run_start_);
  offer_extension(SHIM_EXTENSION_CAPTURE, &kCapture);
  offer_extension(SHIM_EXTENSION_ATTRIBUTE_SETS, &kSets);
  offer_extension(SHIM_EXTENSION_CONTROL, &kControl);
  offer_extension(SHIM_EXTENSION_ATTRIBUTES, offer_call_attributes());
  offer_extension(SHIM_EXTENSION_THREADS, offer_thread_watch());
}

uint32_t Runtime::name_id(const char* name) {
  const QuietLock lock(mutex_);
  if (const auto known = name_ids_.find(std::string_view(name)); known != name_ids_.end()) {
    return known->second;
  }
  if (name_ids_.size() == UINT16_MAX) {
    return 0;
  }
  const auto id = static_cast<uint32_t>(name_ids_.size() + 1);
  name_ids_.emplace(name, id);
  recorder_.define(capture::kName, id, name);
  return id;
}

uint32_t Runtime::lane_id(const Instance& instance, const shim_lane& lane) {
  const std::string text = join({instance.name(), lane.device, lane.model, lane.unit, lane.name},
                                std::string_view("\0", 1));
  const QuietLock lock(mutex_);
  const auto [known, is_new] = lane_ids_.try_emplace(text, lane_ids_.size() + 1);
  if (is_new) {
    recorder_.define(capture::kLane, known->second | lane.flags << 24, text);
  }
  return known->second;
}

}  // namespace shim
