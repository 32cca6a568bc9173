// libshim_stubs.so: empty memory with unwind tables, which "arch/opaque_stubs.hpp" fills with code.
// It is a library so that every unwinder and debugger finds those tables in the usual way.
#include <shim/source.h>

#include "arch/opaque_stubs.hpp"

// It also stands as the adapter of a library that has no header.
extern "C" SHIM_EXPORT const shim_adapter shim_adapter_entry{
    sizeof(shim_adapter), SHIM_ABI_MAJOR, SHIM_ABI_MINOR, nullptr, 0, nullptr};

static_assert(shim::arch::kCellCount * shim::arch::kCellBytes == 0x400000 &&
              sizeof(shim::arch::StubRoom) == 0x1200000 + 0x1000);

// A return cell takes no stack, but unwinders tell frames apart by their stack pointers, and some
// abort at a personality routine in a frame that looks like the catcher's. So the cell's caller is
// said to be shim_intercepted_call, at a place that no real frame has. That is the table of the
// cells' data, taken for code, so an address in it leads to the real return address. A register
// cannot carry that one, as libunwind 1.3 would read it from the innermost frame.
//
// libgcc needs that one's CFA to differ from the real function's too, while libunwind takes the CFA
// for the stack pointer, whatever the rule for that says. An odd rsp shows that rules are obeyed.
__asm__(R"(.pushsection .bss
.balign 4096
.globl shim_stub_room
.type shim_stub_room, @object
.size shim_stub_room, 0x400000
shim_stub_room:
  .cfi_startproc
  .skip 0x400000
  .cfi_endproc
shim_return_cells:
  .cfi_startproc
  # The CFA is rsp + 2, and 8 more if (rip & 15) >= 10, which is after the cell's push.
  .cfi_escape 0x0F, 11, 0x77, 2, 0x80, 0, 0x3F, 0x1A, 0x3A, 0x2A, 0x33, 0x24, 0x22
  # rip is at (rip & -16) + 0x800008.
  .cfi_escape 0x10, 16, 11, 0x80, 0, 0x09, 0xF0, 0x1A, 0x0C, 8, 0, 0x80, 0, 0x22
  .cfi_escape 0x16, 7, 2, 0x31, 0x22  # rsp is the CFA and 1
  .skip 0x400000
  .cfi_endproc
.size shim_return_cells, 0x400000
  .skip 0x400000
.globl shim_intercepted_call
.type shim_intercepted_call, @function
shim_intercepted_call:
  .cfi_startproc
  .cfi_personality 0x9B, .Lpersonality
  # The CFA is (rsp & -8) + 4 * (rsp & 1), and rsp is the CFA & -8.
  .cfi_escape 0x0F, 12, 0x77, 0, 0x09, 0xF8, 0x1A, 0x77, 0, 0x31, 0x1A, 0x32, 0x24, 0x22
  .cfi_escape 0x16, 7, 3, 0x09, 0xF8, 0x1A
  .cfi_escape 0x10, 16, 5, 0x80, 0, 0x09, 0xF0, 0x1A  # rip is at rip & -16
  .skip 0x400000
  .cfi_endproc
.size shim_intercepted_call, 0x400000
  .skip 0x200000
.Lpersonality:
  .skip 0x1000
.popsection)");
