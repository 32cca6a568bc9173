// NVTX: ranges, marks and thread names. Each library that uses NVTX has a table of its own for a
// tool to fill.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <utf8/unchecked.h>

#include <bit>
#include <shim/support/tool_ranges.hpp>
#include <span>

namespace shim::written {
namespace {

constexpr const char* kApi = "nvtx";
constexpr shim_function kPushed = pushed_ranges_of(kApi);
constexpr shim_function kMarkedOrStarted = free_ranges_of(kApi);

// What a program gets without a tool.
constexpr int kNoDepth = NVTX_NO_PUSH_POP_TRACKING;

constinit FreeRanges started;

// UTF-8, cut short if it is long. The handles of domains and strings are the addresses of such
// text.
class Text {
 public:
  Text() { letters_[0] = '\0'; }

  const char* c_str() const { return letters_.data(); }

  Text& add(const char* text) {
    if (text != nullptr) {
      const size_t bytes = strnlen(text, kMostBytes - std::min(size_, kMostBytes));
      memcpy(&letters_[size_], text, bytes);
      letters_[size_ += bytes] = '\0';
    }
    return *this;
  }

  Text& add(const wchar_t* text) {
    constexpr uint32_t kReplacement = 0xFFFD;
    for (; text != nullptr && *text != 0 && size_ < kMostBytes; ++text) {
      const auto code = std::bit_cast<uint32_t>(*text);
      const bool is_valid = code < 0xD800 || (code >= 0xE000 && code <= 0x10FFFF);
      char* end = utf8::unchecked::append(is_valid ? code : kReplacement, &letters_[size_]);
      *end = '\0';
      size_ = static_cast<size_t>(end - letters_.data());
    }
    return *this;
  }

  Text& add(const nvtxEventAttributes_t* event) {
    const bool is_whole = event != nullptr && event->size >= sizeof *event;
    switch (is_whole ? event->messageType : NVTX_MESSAGE_UNKNOWN) {
      case NVTX_MESSAGE_TYPE_ASCII:
        return add(event->message.ascii);
      case NVTX_MESSAGE_TYPE_UNICODE:
        return add(event->message.unicode);
      case NVTX_MESSAGE_TYPE_REGISTERED:
        return add(reinterpret_cast<const char*>(event->message.registered));
      default:
        return *this;
    }
  }

  size_t size() const { return size_; }

 private:
  static constexpr size_t kMostBytes = 1024;

  std::array<char, kMostBytes + 4> letters_;  // with room for the end of a letter
  size_t size_ = 0;
};

const char* name_of(nvtxDomainHandle_t domain) {
  return domain != nullptr ? reinterpret_cast<const char*>(domain) : "";
}

template <class Message>
shim_binding* binding_of(const shim_function& model, nvtxDomainHandle_t domain, Message message) {
  Text name;
  if (domain != nullptr) {
    name.add(name_of(domain)).add(":");
  }
  const size_t start = name.size();
  if (name.add(message).size() == start) {
    name.add(kUnnamedRange);
  }
  return host->named(&model, name.c_str());
}

template <class Message>
void mark(nvtxDomainHandle_t domain, Message message) {
  report(*binding_of(kMarkedOrStarted, domain, message), {0});
}

template <class Message>
nvtxRangeId_t start(nvtxDomainHandle_t domain, Message message) {
  return started.begin(binding_of(kMarkedOrStarted, domain, message));
}

void end(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t id) { started.end(id); }

template <class Message>
int push(nvtxDomainHandle_t domain, Message message) {
  push_range(name_of(domain), binding_of(kPushed, domain, message));
  return kNoDepth;
}

int pop(nvtxDomainHandle_t domain) {
  pop_range(name_of(domain));
  return kNoDepth;
}

// It is never freed: ranges may be open when their domain is destroyed.
template <class Letter>
char* make_handle(const Letter* text) {
  const Unseen unseen;
  return strdup(Text().add(text).c_str());
}

template <class Letter>
char* register_string(nvtxDomainHandle_t /*domain*/, const Letter* text) {
  return make_handle(text);
}

template <class Letter>
void name_thread(uint32_t thread_id, const Letter* name) {
  host->name_thread(thread_id, Text().add(name).c_str());
}

template <auto Function>
struct InDefaultDomain;

template <class Result, class... Arguments, Result (*Function)(nvtxDomainHandle_t, Arguments...)>
struct InDefaultDomain<Function> {
  static Result call(Arguments... arguments) { return Function(nullptr, arguments...); }
};

// An older NVTX has fewer modules and functions.
class Module {
 public:
  Module(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    NvtxFunctionTable table = nullptr;
    unsigned int size = 0;
    if (callbacks.GetModuleFunctionTable(module, &table, &size) != 0) {
      slots_ = {table, size};
    }
  }

  template <class Function>
  void set(size_t id, Function* function) const {
    if (id < slots_.size() && slots_[id] != nullptr) {
      *slots_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
    }
  }

 private:
  std::span<NvtxFunctionPointer*> slots_;
};

using Event = const nvtxEventAttributes_t*;

void fill_core(const Module& core) {
  core.set(NVTX_CBID_CORE_MarkEx, InDefaultDomain<mark<Event>>::call);
  core.set(NVTX_CBID_CORE_MarkA, InDefaultDomain<mark<const char*>>::call);
  core.set(NVTX_CBID_CORE_MarkW, InDefaultDomain<mark<const wchar_t*>>::call);
  core.set(NVTX_CBID_CORE_RangeStartEx, InDefaultDomain<start<Event>>::call);
  core.set(NVTX_CBID_CORE_RangeStartA, InDefaultDomain<start<const char*>>::call);
  core.set(NVTX_CBID_CORE_RangeStartW, InDefaultDomain<start<const wchar_t*>>::call);
  core.set(NVTX_CBID_CORE_RangeEnd, InDefaultDomain<end>::call);
  core.set(NVTX_CBID_CORE_RangePushEx, InDefaultDomain<push<Event>>::call);
  core.set(NVTX_CBID_CORE_RangePushA, InDefaultDomain<push<const char*>>::call);
  core.set(NVTX_CBID_CORE_RangePushW, InDefaultDomain<push<const wchar_t*>>::call);
  core.set(NVTX_CBID_CORE_RangePop, InDefaultDomain<pop>::call);
  core.set(NVTX_CBID_CORE_NameOsThreadA, name_thread<char>);
  core.set(NVTX_CBID_CORE_NameOsThreadW, name_thread<wchar_t>);
}

void fill_domains(const Module& domains) {
  domains.set(NVTX_CBID_CORE2_DomainMarkEx, mark<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, start<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, end);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, push<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, pop);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, register_string<char>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, register_string<wchar_t>);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, make_handle<char>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, make_handle<wchar_t>);
}

// What NVTX's extensions tell a tool. Not every version of the headers declares it.
struct Extension {
  struct Segment {
    size_t id;
    size_t slot_count;
    NvtxFunctionPointer* slots;
  };
  uint16_t nvtx_version;
  uint16_t size;
  uint16_t module;
  uint16_t compatibility;
  size_t segment_count;
  const Segment* segments;
};

// These carry data in place of a name, and pair with the plain forms: NCCL pushes a range in the
// plain way, and pops it with a payload.
void fill_payloads(const Extension::Segment& segment) {
  const auto set = [&segment](size_t id, auto* function) {
    if (id < segment.slot_count) {
      segment.slots[id] = reinterpret_cast<NvtxFunctionPointer>(function);
    }
  };
  enum : size_t { kMark = 2, kPush, kPop, kStart, kEnd };
  using Domain = nvtxDomainHandle_t;
  set(
      kMark, +[](Domain domain, const void*, size_t) { mark(domain, Event{}); });
  set(
      kPush, +[](Domain domain, const void*, size_t) { return push(domain, Event{}); });
  set(
      kPop, +[](Domain domain, const void*, size_t) { return pop(domain); });
  set(
      kStart, +[](Domain domain, const void*, size_t) { return start(domain, Event{}); });
  set(
      kEnd, +[](Domain domain, nvtxRangeId_t id, const void*, size_t) { end(domain, id); });
}

// It has no function, and stands for the library where the host asks which one this is.
constinit shim_binding no_binding{};

}  // namespace

SHIM_EXTERN SHIM_EXPORT const shim_adapter shim_adapter_entry{
    sizeof(shim_adapter), SHIM_ABI_MAJOR, SHIM_ABI_MINOR, &no_binding, 0, nullptr};

// NOLINTNEXTLINE(readability-identifier-naming)
SHIM_EXTERN SHIM_EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr || open_api(kApi) == SHIM_API_OFF) {
    return 0;
  }
  fill_core({*callbacks, NVTX_CB_MODULE_CORE});
  fill_domains({*callbacks, NVTX_CB_MODULE_CORE2});
  return 1;
}

// NOLINTNEXTLINE(readability-identifier-naming)
SHIM_EXTERN SHIM_EXPORT int InitializeInjectionNvtxExtension(const Extension* extension) {
  constexpr uint16_t kPayloads = 2;
  if (extension->module == kPayloads && extension->segment_count != 0 &&
      open_api(kApi) != SHIM_API_OFF) {
    fill_payloads(*extension->segments);
  }
  return 1;
}

}  // namespace shim::written
