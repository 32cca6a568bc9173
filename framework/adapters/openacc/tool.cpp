// OpenACC's profiling interface: each pair of a start and an end event is a call.
#include <acc_prof.h>

#include <algorithm>
#include <cstdio>
#include <shim/support/text.hpp>
#include <shim/support/tool.hpp>
#include <utility>

#include "adapters/openacc/gcc_entries.hpp"
#include "base/text.hpp"

namespace shim::written {
namespace {

constexpr const char* kApi = "openacc";
constexpr shim_type kName = plain_type(SHIM_TYPE_STRING, "const char *", sizeof(char*));
constexpr Signature kPlaceWords{kPlace};
constexpr Signature kCopyWords{kPlace, {"bytes"}};
constexpr Signature kLaunchWords{kPlace, {"kernel", SHIM_FACT_TEXT, &kName}};

struct Construct {
  acc_event_t start;
  acc_event_t end;
  shim_function function;
};

constexpr Construct pair_of(acc_event_t start, acc_event_t end, const char* name, shim_kind kind,
                            const Signature& words, uint64_t traits = SHIM_TRAIT_DECLARED) {
  return {start, end, describe(kApi, name, kind, words, traits)};
}

// The first has one name for parallel, kernels and serial, which GCC does not tell apart.
constexpr std::array kConstructs{
    pair_of(acc_ev_compute_construct_start, acc_ev_compute_construct_end, "acc compute",
            SHIM_KIND_COMPUTE, kPlaceWords, SHIM_TRAIT_REGION),
    pair_of(acc_ev_enter_data_start, acc_ev_enter_data_end, "acc enter data", SHIM_KIND_COPY,
            kPlaceWords),
    pair_of(acc_ev_exit_data_start, acc_ev_exit_data_end, "acc exit data", SHIM_KIND_COPY,
            kPlaceWords),
    pair_of(acc_ev_update_start, acc_ev_update_end, "acc update", SHIM_KIND_COPY, kPlaceWords),
    pair_of(acc_ev_enqueue_launch_start, acc_ev_enqueue_launch_end, "acc launch", SHIM_KIND_COMPUTE,
            kLaunchWords),
    pair_of(acc_ev_enqueue_upload_start, acc_ev_enqueue_upload_end, "acc upload", SHIM_KIND_COPY,
            kCopyWords),
    pair_of(acc_ev_enqueue_download_start, acc_ev_enqueue_download_end, "acc download",
            SHIM_KIND_COPY, kCopyWords),
    pair_of(acc_ev_wait_start, acc_ev_wait_end, "acc wait", SHIM_KIND_SYNC, kPlaceWords,
            SHIM_TRAIT_WAITS_FOR_DEVICE),
    pair_of(acc_ev_device_init_start, acc_ev_device_init_end, "acc init", SHIM_KIND_UNKNOWN,
            kNoWords),
    pair_of(acc_ev_device_shutdown_start, acc_ev_device_shutdown_end, "acc shutdown",
            SHIM_KIND_UNKNOWN, kNoWords)};

constexpr const Construct& kCompute = kConstructs[0];

constinit auto bindings = [] {
  std::array<shim_binding, kConstructs.size()> made{};
  for (size_t index = 0; index < made.size(); ++index) {
    made[index].function = &kConstructs[index].function;
  }
  return made;
}();

struct OpenConstruct : OpenCall {
  const Construct* construct;
};

void end_construct(const Construct& construct) {
  std::vector<OpenConstruct>& calls = open_calls<OpenConstruct>();
  const auto last =
      std::ranges::find(calls.rbegin(), calls.rend(), &construct, &OpenConstruct::construct);
  for (auto count = last == calls.rend() ? 0 : last - calls.rbegin() + 1; count > 0; --count) {
    calls.back().exit();
    calls.pop_back();
  }
}

// A directive's own event follows its entry. What that causes has the same place.
int64_t place_of(const Construct& construct, const std::vector<OpenConstruct>& calls) {
  if (construct.function.param_count == 0) {
    return 0;
  }
  const int64_t entry = take_place_of_entry();
  if (entry != 0) {
    return entry;
  }
  return !calls.empty() && calls.back().words[0] != 0 ? calls.back().words[0] : SHIM_PLACE_HERE;
}

int64_t second_word_of(const Construct& construct, const acc_event_info& event) {
  if (construct.function.params == kCopyWords.params.data()) {
    return static_cast<int64_t>(event.data_event.bytes);
  }
  return construct.start == acc_ev_enqueue_launch_start ? word_of(event.launch_event.kernel_name)
                                                        : 0;
}

void on_start(acc_prof_info* info, acc_event_info* event, acc_api_info* /*api*/) {
  const auto* construct = std::ranges::find(kConstructs, info->event_type, &Construct::start);
  std::vector<OpenConstruct>& calls = open_calls<OpenConstruct>();
  OpenConstruct call{{&bindings[static_cast<size_t>(construct - kConstructs.data())],
                      {place_of(*construct, calls), second_word_of(*construct, *event)}},
                     construct};
  if (info->src_file != nullptr && info->line_no > 0) {
    std::array<char, 320> name{};
    static_cast<void>(std::snprintf(name.data(), name.size(), "%s %.255s:%d",
                                    construct->function.name, file_name_of(info->src_file).data(),
                                    info->line_no));
    call.binding = host->named(&construct->function, name.data());
    call.words[0] = 0;
  }
  begin_call(calls, call);
}

void on_end(acc_prof_info* info, acc_event_info* /*event*/, acc_api_info* /*api*/) {
  end_construct(*std::ranges::find(kConstructs, info->event_type, &Construct::end));
}

void add_callbacks(acc_prof_reg add) {
  for (const Construct& construct : kConstructs) {
    add(construct.start, on_start, acc_reg);
    add(construct.end, on_end, acc_reg);
  }
}

void offer_as_tool() {
  static bool has_offered = false;
  Dl_info self{};
  if (std::exchange(has_offered, true) || dladdr(&bindings, &self) == 0) {
    return;
  }
  setenv("ACC_PROFLIB", self.dli_fname, 0);
  if (const char* tool = getenv("ACC_PROFLIB");
      tool != nullptr && strstr(tool, self.dli_fname) == nullptr) {
    host->warn("the API openacc is not recorded, since ACC_PROFLIB names another tool");
  }
}

// ACC_PROFLIB is not set for every process, nor for libgomp: any static program with OpenMP that
// inherited it would load this library, and a second C library with it.
void notice_runtimes() {
  static bool has_warned = false;
  if (host == nullptr && open_api(kApi) == SHIM_API_OFF) {
    return;
  }
  const std::vector<LoadedObject> objects = LoadedObject::all();
  for (const LoadedObject& object : objects) {
    const std::string_view soname = object.soname();
    try {
      if (soname.starts_with("libacchost.so")) {
        offer_as_tool();
      } else if (const shim_any_function add =
                     soname.starts_with("libgomp") ? watch_gcc_entries(object, objects) : nullptr) {
        add_callbacks(reinterpret_cast<acc_prof_reg>(add));
      }
    } catch (const Error& error) {
      if (!std::exchange(has_warned, true)) {
        host->warn(format("OpenACC is not recorded in {}: {}", soname, error.what()).c_str());
      }
    }
  }
}

}  // namespace

bool is_in_compute_construct() {
  return std::ranges::count(open_calls<OpenConstruct>(), &kCompute, &OpenConstruct::construct) != 0;
}

void run_inner_construct(void (*body)(void*), void* data) {
  begin_call(open_calls<OpenConstruct>(), {{bindings.data(), {take_place_of_entry()}}, &kCompute});
  body(data);
  end_construct(kCompute);
}

SHIM_EXTERN SHIM_EXPORT const shim_adapter shim_adapter_entry{
    sizeof(shim_adapter), SHIM_ABI_MAJOR,  SHIM_ABI_MINOR,
    bindings.data(),      bindings.size(), notice_runtimes};

}  // namespace shim::written

SHIM_EXTERN SHIM_EXPORT void acc_register_library(acc_prof_reg add, acc_prof_reg /*remove*/,
                                                  acc_prof_lookup_func /*lookup*/) {
  using namespace shim::written;
  if (open_api(kApi) != SHIM_API_OFF) {
    add_callbacks(add);
  }
}
