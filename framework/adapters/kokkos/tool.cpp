// Kokkos Tools: kernels, regions, sections, fences and deep copies, as named ranges.
// Kokkos looks each function up by name, so none of its headers is needed.
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <shim/support/tool_ranges.hpp>
#include <string>
#include <utility>

namespace shim::written {
namespace {

constexpr const char* kApi = "kokkos";
constexpr Signature kCopyWords{{"bytes"}};
constexpr shim_function kRange = pushed_ranges_of(kApi);
constexpr shim_function kSection = free_ranges_of(kApi);
constexpr shim_function kDeepCopy =
    describe(kApi, "Kokkos::deep_copy", SHIM_KIND_COPY, kCopyWords, SHIM_TRAIT_RANGE);

constinit shim_binding deep_copy{nullptr, nullptr, &kDeepCopy, nullptr, nullptr};
constinit FreeRanges sections;

// Passed by value.
struct SpaceHandle {
  std::array<char, 64> name;
};

// Kokkos has no way to refuse it, so it goes on calling even when the API is off.
bool is_on() { return host != nullptr; }

void begin_named(const char* name, uint64_t* id) {
  *id = is_on() ? host->enter(host->named(&kRange, name), nullptr, nullptr, nullptr) : 0;
}

void end_named(uint64_t id) {
  if (is_on()) {
    host->exit(id, nullptr, nullptr);
  }
}

bool has_tool_flag() {
  std::string command;
  std::array<char, 4096> block{};
  const int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  for (ssize_t bytes = 0; (bytes = read(file, block.data(), block.size())) > 0;) {
    command.append(block.data(), static_cast<size_t>(bytes));
  }
  close(file);
  return command.find("--kokkos-tools-library") != std::string::npos;
}

// For Kokkos before 3.7, which knows only the older variable. Later ones would complain of that.
void offer_to_old_kokkos() {
  static bool has_offered = false;
  const char* path = getenv("KOKKOS_TOOLS_LIBS");
  if (std::exchange(has_offered, true) || path == nullptr || open_api(kApi) == SHIM_API_OFF) {
    return;
  }
  if (has_tool_flag()) {  // Kokkos would abort if the variable named another
    host->warn("the API kokkos is not recorded, since --kokkos-tools-library names another tool");
  } else if (Dl_info self{}; dladdr(&deep_copy, &self) != 0 && strcmp(path, self.dli_fname) == 0) {
    setenv("KOKKOS_PROFILE_LIBRARY", path, 0);
  }
}

}  // namespace

extern "C" {
#pragma GCC visibility push(default)

extern const shim_adapter shim_adapter_entry{
    sizeof(shim_adapter), SHIM_ABI_MAJOR, SHIM_ABI_MINOR, &deep_copy, 1, offer_to_old_kokkos};

void kokkosp_init_library(int /*position*/, uint64_t /*version*/, uint32_t /*device_count*/,
                          void* /*devices*/) {
  open_api(kApi);
}

// Otherwise Kokkos waits for the device around each kernel, which changes the program's timing.
void kokkosp_request_tool_settings(uint32_t /*count*/, bool* requires_global_fencing) {
  *requires_global_fencing = false;
}

void kokkosp_begin_parallel_for(const char* name, uint32_t /*device*/, uint64_t* id) {
  begin_named(name, id);
}
void kokkosp_begin_parallel_reduce(const char* name, uint32_t /*device*/, uint64_t* id) {
  begin_named(name, id);
}
void kokkosp_begin_parallel_scan(const char* name, uint32_t /*device*/, uint64_t* id) {
  begin_named(name, id);
}
void kokkosp_begin_fence(const char* name, uint32_t /*device*/, uint64_t* id) {
  begin_named(name, id);
}
void kokkosp_end_parallel_for(uint64_t id) { end_named(id); }
void kokkosp_end_parallel_reduce(uint64_t id) { end_named(id); }
void kokkosp_end_parallel_scan(uint64_t id) { end_named(id); }
void kokkosp_end_fence(uint64_t id) { end_named(id); }

void kokkosp_push_profile_region(const char* name) {
  if (is_on()) {
    push_range("regions", host->named(&kRange, name));
  }
}

void kokkosp_pop_profile_region() {
  if (is_on()) {
    pop_range("regions");
  }
}

void kokkosp_begin_deep_copy(SpaceHandle /*to_space*/, const char* /*to_name*/, const void* /*to*/,
                             SpaceHandle /*from_space*/, const char* /*from_name*/,
                             const void* /*from*/, uint64_t bytes) {
  if (is_on()) {
    push_range("copies", &deep_copy, {static_cast<int64_t>(bytes)});
  }
}

void kokkosp_end_deep_copy() {
  if (is_on()) {
    pop_range("copies");
  }
}

void kokkosp_create_profile_section(const char* name, uint32_t* id) {
  *id = is_on() ? sections.create(host->named(&kSection, name)) : 0;
}
void kokkosp_start_profile_section(uint32_t id) { sections.start(id); }
void kokkosp_stop_profile_section(uint32_t id) { sections.stop(id); }
void kokkosp_destroy_profile_section(uint32_t id) { sections.destroy(id); }

void kokkosp_profile_event(const char* name) {
  if (is_on()) {
    report(*host->named(&kSection, name), {0});
  }
}

#pragma GCC visibility pop
}

}  // namespace shim::written
