#include "device_traces.hpp"

#include <synapse_reference.h>

#include "model/files.hpp"
#include "profiler/profiler_api.hpp"

namespace hw_trace {

using Phase = shim::Phases::Phase;

DeviceTraces::DeviceTraces(Pen& pen, const TraceSettings& settings, Windows& windows,
                           uint32_t device, const gaudi::Chip& chip)
    : pen_(pen),
      settings_(settings),
      windows_(windows),
      device_(device),
      lanes_(pen.make_lanes(gaudi::device_name(device), chip)) {}

void DeviceTraces::open(const std::string& label, Scope& scope, int64_t time_ns) {
  std::string name = lanes_.device + (label.empty() ? "" : "_" + label);
  if (settings_.adds_pci) {
    std::array<char, SYN_PCI_BUS_ID_SIZE> bus{};
    syn_reference_pci_bus_id(device_, bus.data());
    name += "_" + std::string(bus.data());
  }
  scope.window = std::make_shared<Window>(pen_, lanes_, ++windows_.count, time_ns,
                                          settings_.buffer_bytes, FileName{scope.folder, name});
  if (settings_.phases.phase() != Phase::kProgram) {
    scope.window->mark_for_files(settings_.is_raw, false);
  }
}

void DeviceTraces::acquired() {
  if (settings_.phases.phase() == Phase::kDevice) {
    open(++opened_by_program_ == 1 ? "" : std::to_string(opened_by_program_), own_, now_ns());
    own_.counter.is_open = true;
  }
}

std::shared_ptr<Window> DeviceTraces::take(const shim::Phases::Turn& turn, Scope& scope,
                                           int64_t called_ns) {
  if (turn.opens) {
    open(turn.label, scope, called_ns);
  }
  if (!turn.is_traced) {
    return nullptr;
  }
  windows_.unflushed.insert(scope.window);
  return turn.closes ? std::move(scope.window) : scope.window;
}

std::shared_ptr<Window> DeviceTraces::launch(uint32_t recipe_id, const std::string& recipe_name,
                                             int64_t called_ns) {
  const bool is_counted = settings_.phases.counts_launches();
  Scope& scope = settings_.is_per_recipe && is_counted ? by_recipe_[recipe_id] : own_;
  if (&scope != &own_ && scope.folder.empty()) {
    scope.folder = gaudi::safe_file_name(recipe_name);
    while (windows_.recipes_by_folder.try_emplace(scope.folder, recipe_id).first->second !=
           recipe_id) {
      scope.folder += "_" + std::to_string(recipe_id);
    }
  }
  const shim::Phases::Turn turn = settings_.phases.launch(scope.counter);
  counted_ += is_counted ? 1 : 0;
  traced_ += is_counted && turn.is_traced ? 1 : 0;
  return take(turn, scope, called_ns);
}

std::shared_ptr<Window> DeviceTraces::copy(int64_t called_ns) {
  const shim::Phases::Turn turn = settings_.phases.copy(own_.counter);
  counted_ += settings_.phases.counts_copies() ? 1 : 0;
  traced_ += settings_.phases.counts_copies() && turn.is_traced ? 1 : 0;
  return take(turn, own_, called_ns);
}

bool DeviceTraces::start() {
  if (settings_.phases.phase() != Phase::kProgram) {
    pen_.host().log(
        "synProfilerStart needs the phase profileApi, as in HABANA_PROFILE=profile_api, and not " +
        settings_.phase_name);
    return false;
  }
  if (std::exchange(own_.counter.is_open, true)) {
    return false;
  }
  open(std::to_string(++opened_by_program_), own_, now_ns());
  return true;
}

bool DeviceTraces::stop() {
  if (settings_.phases.phase() != Phase::kProgram || !std::exchange(own_.counter.is_open, false)) {
    return false;
  }
  stopped_ = std::move(own_.window);
  stopped_->flush(INT64_MAX);
  stopped_->mark_stopped();
  return true;
}

void DeviceTraces::missed(gaudi::Unit unit) {
  if (missed_units_.insert(name_of(unit)).second) {
    pen_.warn("work on " + lanes_.device + " is missing from its trace, as the " + name_of(unit) +
              " units that did it are switched off");
  }
}

void DeviceTraces::finish() const {
  if (traced_ < counted_) {
    pen_.warn("the trace of " + lanes_.device + " holds " + std::to_string(traced_) + " of its " +
              std::to_string(counted_) +
              (settings_.phases.counts_copies() ? " copies" : " launches") + " (range " +
              settings_.ranges_text + "); hl-prof-config -g chooses others");
  }
}

}  // namespace hw_trace
