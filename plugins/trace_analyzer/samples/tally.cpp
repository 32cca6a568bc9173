#include "samples/tally.hpp"

#include <shim/samples.h>

#include <algorithm>
#include <shim/support/text.hpp>

#include "tools/sums.hpp"

namespace trace_analyzer::samples {
namespace {

const char* text_or_null(const shim_event& event, const char* key) {
  const shim_attribute* attribute = shim::find_attribute(event, key);
  return attribute != nullptr ? attribute->text : nullptr;
}

// The sampler cannot tell the dispatcher's and the wrappers' code from the program's.
bool is_in_shim(const shim_event& sample) {
  const std::string_view path =
      sample.stack != nullptr && sample.stack->module != nullptr ? sample.stack->module->path : "";
  return shim::number_attribute(sample, SHIM_KEY_IN_SHIM) != 0 ||
         shim::file_name_of(path).starts_with("libshim");
}

}  // namespace

Time& Time::operator+=(const Time& more) {
  samples += more.samples;
  add_to(cpu_ns, more.cpu_ns);
  add_to(spin_ns, more.spin_ns);
  add_to(kernel_ns, more.kernel_ns);
  add_to(idle_ns, more.idle_ns);
  return *this;
}

void Counter::merge(const Counter& other) {
  add_to(count, other.count);
  is_scaled |= other.is_scaled;
  peak_bytes = std::max(peak_bytes, other.peak_bytes);
  cause.merge(other.cause);
}

void Tally::merge(Tally&& other) {
  merge_rows(situations, other.situations);
  merge_rows(counters, other.counters);
  merge_rows(threads_by_clock, other.threads_by_clock);
  wanted_rate_hz.merge(other.wanted_rate_hz);
  fallback_cause.merge(other.fallback_cause);
}

void Tally::add_mark(const shim_event& event) {
  const std::string_view name = event.name->name;
  if (shim_is_sample(&event)) {
    add_sample(event);
  } else if (event.type == SHIM_EVENT_COUNTER) {
    add_reading(event);
  } else if (name == SHIM_SAMPLING_BEGINS) {
    ++threads_by_clock[shim::text_attribute(event, SHIM_KEY_CLOCK)];
    wanted_rate_hz.set(event, shim::number_attribute(event, SHIM_KEY_RATE));
    if (const char* cause = text_or_null(event, SHIM_KEY_CAUSE)) {
      fallback_cause.set(event, cause);
    }
  } else if (name == SHIM_COUNTER_MISSING) {
    counters[shim::text_attribute(event, SHIM_KEY_COUNTER)].cause.set(
        event, shim::text_attribute(event, SHIM_KEY_CAUSE));
  }
}

void Tally::add_sample(const shim_event& event) {
  const int64_t cpu_ns = shim_sample_ns(&event);
  const bool is_in_kernel = shim::number_attribute(event, SHIM_KEY_IN_KERNEL) != 0;
  situations[{event.stack, event.track, text_or_null(event, SHIM_KEY_CALL),
              shim::text_attribute(event, SHIM_KEY_CALL_API),
              static_cast<uint64_t>(shim::number_attribute(event, SHIM_KEY_CALL_TRAITS)),
              event.kind, is_in_shim(event)}] += {1, cpu_ns, 0, is_in_kernel ? cpu_ns : 0};
}

void Tally::add_reading(const shim_event& event) {
  const char* id = text_or_null(event, SHIM_KEY_COUNTER);
  if (id == nullptr || std::string_view(event.track->name) != SHIM_COUNTER_LANE) {
    return;
  }
  Counter& counter = counters[id];
  counter.is_scaled |= shim::number_attribute(event, SHIM_KEY_SCALED) != 0;
  if (std::string_view(id) != SHIM_COUNTER_MEMORY) {
    // One that began before a flight recorder's kept end also counts what has no samples any more.
    if (const int64_t from_ns = event.track->process->kept_from_ns;
        from_ns == 0 || event.start_ns >= from_ns) {
      add_to(counter.count, std::max<int64_t>(shim::number_attribute(event, SHIM_KEY_COUNT), 0));
    }
  } else if (event.value >= 0 && event.value < 1e18) {
    counter.peak_bytes =
        std::max(counter.peak_bytes.value_or(0), static_cast<int64_t>(event.value));
  }
}

}  // namespace trace_analyzer::samples
