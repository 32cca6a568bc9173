#include "pen.hpp"

#include <algorithm>
#include <charconv>

namespace hw_trace {
namespace {

// Every group on the way must be enabled, and the path itself if it is a field. A unit of a changed
// chip may be unknown to the scheme, and then follows its group.
bool is_switched_on(const shim::Host& host, const gaudi::Chip& chip, const std::string& own_path) {
  const std::string path = "archProfileUnits." + chip.arch + "." + own_path;
  const auto is_off = [&host](const std::string& field) {
    const shim_setting* setting = host.raw()->setting(host.raw(), field.c_str());
    return setting != nullptr && setting->integer == 0;
  };
  for (size_t end = path.size(); end != std::string::npos; end = path.rfind('.', end - 1)) {
    if (is_off(path.substr(0, end) + ".enable")) {
      return false;
    }
  }
  return !is_off(path);
}

}  // namespace

uint32_t Pen::lane(const Lanes& of, const char* unit, const std::string& name,
                   uint32_t flags) const {
  const shim_lane lane{
      sizeof lane, flags | SHIM_TRACK_SIMULATED, of.device.c_str(), of.chip->name.c_str(), unit,
      name.c_str()};
  return shim::capture_of(host_).device_lane(host_.raw(), &lane);
}

Lanes Pen::make_lanes(const std::string& device, const gaudi::Chip& chip) const {
  Lanes lanes{device, &chip, {}, {}, 0};
  lanes.traces = lane(lanes, "Profiler", "Traces");
  for (const gaudi::Engine& engine : chip.engines) {
    lanes.engines.push_back(is_switched_on(host_, chip, engine.switch_path)
                                ? lane(lanes, name_of(engine.unit), engine.lane, SHIM_TRACK_WORK)
                                : 0);
  }
  for (const gaudi::Monitor& monitor : chip.monitors) {
    lanes.monitors.push_back(is_switched_on(host_, chip, monitor.switch_path)
                                 ? lane(lanes, "Monitors", monitor.lane)
                                 : 0);
  }
  return lanes;
}

uint32_t Pen::text(std::string_view text) {
  auto known = texts_.find(text);
  if (known == texts_.end()) {
    char* const copy = static_cast<char*>(text_space_.allocate(text.size() + 1, 1));
    copy[text.copy(copy, text.size())] = '\0';
    known = texts_.emplace(std::string_view(copy, text.size()), 0).first;
  }
  uint32_t& id = known->second;
  return id != 0 ? id : id = shim::capture_of(host_).text_id(host_.raw(), known->first.data());
}

uint32_t Pen::share(std::span<const Attribute> attributes) const {
  return sets_ == nullptr ? 0
                          : sets_->define(host_.raw(), attributes.data(),
                                          static_cast<uint32_t>(attributes.size()));
}

void Pen::define_each(size_t count, const std::function<void(uint32_t)>& define) const {
  constexpr size_t kMostAtOnce = 128;  // the program's signals wait for them
  uint32_t next = 0;
  std::exception_ptr failure;
  auto define_some = [&] {
    try {
      for (const size_t end = std::min(next + kMostAtOnce, count); next < end; ++next) {
        define(next);
      }
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  };
  const auto work = [](void* some) { (*static_cast<decltype(define_some)*>(some))(); };
  while (next < count && !failure) {
    sets_ != nullptr ? sets_->define_many(host_.raw(), work, &define_some) : define_some();
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

uint32_t Pen::key(const char* name) {
  uint32_t& id = keys_[name];
  return id != 0 ? id : id = shim::name_id(host_, name);
}

Attribute Pen::attribute(const char* name, int64_t number) {
  return shim_short_record(SHIM_RECORD_SMALL_NUMBER, key(name),
                           static_cast<uint32_t>(std::min<int64_t>(number, UINT32_MAX)));
}

Attribute Pen::attribute(const char* name, std::string_view value) {
  return shim_short_record(SHIM_RECORD_TEXT_ID, key(name), text(value));
}

Attribute Pen::handle_attribute(const char* name, const void* handle) {
  std::array<char, 17> digits{};
  std::to_chars(digits.begin(), digits.end(), reinterpret_cast<uintptr_t>(handle), 16);
  return attribute(name, std::string("0x") + digits.data());
}

uint64_t Pen::flow_ids(uint64_t count) const {
  return shim::capture_of(host_).flow_ids(host_.raw(), count);
}

void Pen::count_lost(uint64_t events) const {
  shim::capture_of(host_).count_lost(host_.raw(), events);
}

void Pen::warn(const std::string& message) const {
  shim::capture_of(host_).warn(host_.raw(), message.c_str());
}

}  // namespace hw_trace
