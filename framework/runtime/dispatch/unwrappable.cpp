#include "runtime/dispatch/unwrappable.hpp"

#include <algorithm>
#include <array>

namespace shim {
namespace {

struct Unwrappable {
  const char* why;
  std::string_view names;  // each is followed by a space, and a star at its end stands for any rest
};

constexpr size_t kShortestName = 3;

constexpr std::array<Unwrappable, 6> kUnwrappable{{
    {"they return twice, or on another stack",
     "setjmp _setjmp __setjmp sigsetjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk "
     "getcontext setcontext swapcontext vfork __vfork clone __clone sigreturn "
     "_ITM_beginTransaction make_fcontext jump_fcontext ontop_fcontext __morestack* "},
    {"they look at who calls them",
     "dlopen dlmopen dlsym dlvsym dl_iterate_phdr _dl_* backtrace mcount _mcount __fentry__ "
     "__cyg_profile_func_* __sanitizer_* __asan_* __tsan_* __ubsan_* "},
    {"they unwind the stack",
     "_Unwind_* __libunwind_* unw_* _ULx* _Ux* __register_frame* __deregister_frame* "},
    {"they carry exceptions",
     "__gxx_personality_* __gcc_personality_* __cxa_throw __cxa_rethrow __cxa_begin_catch "
     "__cxa_end_catch __cxa_call_* __cxa_get_* __cxa_allocate_* __cxa_free_* "
     "__cxa_init_primary_exception "},
    {"they reach thread-local variables", "__tls_get_addr __emutls_* "},
    {"the program runs within them", "__libc_start_main "},
}};

}  // namespace

const char* why_unwrappable(std::string_view symbol) {
  if (symbol.starts_with("_Z")) {
    return nullptr;
  }
  for (const Unwrappable& kind : kUnwrappable) {
    const bool may_have_it =
        kind.names.find(symbol.substr(0, kShortestName)) != std::string_view::npos;
    for (std::string_view rest = may_have_it ? kind.names : ""; !rest.empty();) {
      const std::string_view name = rest.substr(0, rest.find(' '));
      if (name.ends_with('*') ? symbol.starts_with(name.substr(0, name.size() - 1))
                              : symbol == name) {
        return kind.why;
      }
      rest.remove_prefix(name.size() + 1);
    }
  }
  return nullptr;
}

}  // namespace shim
