// Subscribes to CUPTI when the driver starts, and passes the calls that it reports to the host.
#include <shim/cuda.h>

#include <cerrno>
#include <shim/support/loaded_library.hpp>
#include <shim/support/tool.hpp>
#include <stdexcept>

#include "cupti_copies.hpp"
#include "functions.hpp"

namespace shim::cuda {
namespace {

using written::host;

constexpr shim_function kLoadCupti = [] {
  shim_function function =
      written::describe(SHIM_CUDA_API, SHIM_CUDA_LOAD_CUPTI, SHIM_KIND_UNKNOWN, written::kNoWords);
  function.result = &written::kPointer;
  return function;
}();

constexpr shim_function kYieldCupti =
    written::describe(SHIM_CUDA_API, SHIM_CUDA_YIELD_CUPTI, SHIM_KIND_UNKNOWN, written::kNoWords);
std::array<shim_binding, 2> own_bindings{{{nullptr, nullptr, &kLoadCupti, nullptr, nullptr},
                                          {nullptr, nullptr, &kYieldCupti, nullptr, nullptr}}};

thread_local bool is_starting = false;  // so that the calls of CUPTI are Shim's own
std::atomic<bool> has_other_client = false;
std::atomic<void*> subscribed_library = nullptr;
CUpti_SubscriberHandle subscriber = nullptr;

// Never destroyed: calls come until the process is gone.
Functions* functions = nullptr;

// CUPTI's own word for each call is no use, as a call that began before the subscription has none.
struct OpenCalls {
  struct Call {
    const shim_binding* binding;
    uint32_t correlation;
    uint64_t token;
  };
  std::array<Call, 16> calls;
  size_t count;
};

thread_local OpenCalls open_calls;

// Copies, since a hook may write to them, and CUPTI's are not ours to change.
class Values {
 public:
  Values(const shim_function& function, const CUpti_CallbackData& data) {
    static_assert(offsetof(Block, args) == offsetof(Block, data) + sizeof(void*));
    block_.data = &data;
    take(block_.args, function.param_count != 0 ? data.functionParams : nullptr,
         function.args_size);
    take(result_, data.callbackSite == CUPTI_API_EXIT ? data.functionReturnValue : nullptr,
         function.result->byte_size);
  }

  void* args() { return block_.args.data(); }
  void* result() { return result_.data(); }

 private:
  using Bytes = std::array<char, kMostValueBytes>;

  // As shim_cuda_callback_data expects.
  struct Block {
    const CUpti_CallbackData* data;
    Bytes args;
  };

  static void take(Bytes& bytes, const void* from, size_t size) {
    from != nullptr ? memcpy(bytes.data(), from, size) : memset(bytes.data(), 0, size);
  }

  Block block_;
  alignas(void*) Bytes result_;
};

void enter_call(shim_binding& binding, const CUpti_CallbackData& data) {
  OpenCalls& open = open_calls;
  if (open.count == open.calls.size()) {
    return;
  }
  uint64_t token = 0;
  // The driver's calls that carry out a runtime call have its id, and would count it twice.
  if (open.count == 0 || open.calls[open.count - 1].correlation != data.correlationId) {
    Values values(*binding.function, data);
    token = host->enter(&binding, values.args(), values.result(), nullptr);
  }
  open.calls[open.count++] = {&binding, data.correlationId, token};
}

void exit_call(const shim_binding& binding, const CUpti_CallbackData& data) {
  OpenCalls& open = open_calls;
  for (size_t index = open.count; index-- > 0;) {
    if (open.calls[index].binding == &binding) {
      open.count = index;
      Values values(*binding.function, data);
      host->exit(open.calls[index].token, values.args(), values.result());
      return;
    }
  }
}

void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* details) {
#if CUPTI_API_VERSION >= 24
  if (domain == CUPTI_CB_DOMAIN_STATE) {
    const char* cause = static_cast<const CUpti_StateData*>(details)->notification.message;
    host->warn((std::string("CUPTI has given up, so later CUDA calls and work are missed: ") +
                (cause != nullptr ? cause : "it gives no cause"))
                   .c_str());
    return;
  }
#endif
  const auto& data = *static_cast<const CUpti_CallbackData*>(details);
  if (shim_binding* binding = functions->find(domain, id, data.functionName)) {
    data.callbackSite == CUPTI_API_ENTER ? enter_call(*binding, data) : exit_call(*binding, data);
  }
}

#define CUPTI(name) SHIM_FUNCTION_IN(library, name)

void require_success(void* library, CUptiResult result) {
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw std::runtime_error(
        "CUPTI serves one tool at a time, and another has it, such as Nsight, cuda-gdb or "
        "PyTorch's profiler");
  }
  if (result != CUPTI_SUCCESS) {
    const char* name = "an unknown error";
    CUPTI(cuptiGetResultString)(result, &name);
    Dl_info file{};
    dladdr(reinterpret_cast<void*>(CUPTI(cuptiSubscribe)), &file);
    throw std::runtime_error(std::string(file.dli_fname) + " answers " + name +
                             "; it may be newer than the driver");
  }
}

void* subscribe() {
  const written::Unseen unseen;
  try {
    void* library = open_cupti();
    require_success(library, CUPTI(cuptiSubscribe)(&subscriber, on_callback, nullptr));
    for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
      require_success(library, CUPTI(cuptiEnableDomain)(1, subscriber, domain));
    }
    // It is part of each of the runtime's launches, but comes before their callback. An older CUPTI
    // refuses the id.
    constexpr CUpti_CallbackId kKernelGetName = 719;
    CUPTI(cuptiEnableCallback)(0, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, kKernelGetName);
#if CUPTI_API_VERSION >= 24
    // An older CUPTI refuses, and works without.
    CUPTI(cuptiEnableCallback)(1, subscriber, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
#endif
    return subscribed_library = library;
  } catch (const std::exception& error) {
    host->warn((std::string("CUDA is not traced: ") + error.what()).c_str());
    return nullptr;
  }
}

void start() {
  if (written::open_api(SHIM_CUDA_API) == SHIM_API_OFF) {
    return;
  }
  functions = new Functions(*host);

  void* library = nullptr;
  written::Words no_args{};
  is_starting = true;
  const uint64_t token = host->enter(own_bindings.data(), &no_args, &library, nullptr);
  library = subscribe();
  if (library != nullptr && has_other_client) {
    host->warn("CUDA's device work is not traced: the program has taken CUPTI's records");
    library = nullptr;
  }
  host->exit(token, &no_args, &library);
  is_starting = false;
}

}  // namespace

void on_taking_records() {
  if (!is_starting && !has_other_client.exchange(true) && subscribed_library != nullptr) {
    written::report(own_bindings.back(), {});
  }
}

void on_subscribing() {
  if (is_starting) {
    return;
  }
  on_taking_records();
  if (void* library = subscribed_library.exchange(nullptr)) {
    if (void* function = dlsym(library, "cuptiUnsubscribe")) {
      reinterpret_cast<decltype(&cuptiUnsubscribe)>(function)(subscriber);
    }
    host->warn("the program subscribes to CUPTI itself, so its later CUDA calls are not traced");
  }
}

}  // namespace shim::cuda

extern "C" SHIM_EXPORT const shim_adapter shim_adapter_entry{sizeof(shim_adapter),
                                                             SHIM_ABI_MAJOR,
                                                             SHIM_ABI_MINOR,
                                                             shim::cuda::own_bindings.data(),
                                                             shim::cuda::own_bindings.size(),
                                                             shim::cuda::watch_cupti_copies};

// The driver calls this in the library that CUDA_INJECTION64_PATH names. 1 means success.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" SHIM_EXPORT int InitializeInjection() {
  static std::atomic_flag has_started;
  const int error_number = errno;
  if (!has_started.test_and_set()) {
    shim::cuda::start();
  }
  errno = error_number;
  return 1;
}
