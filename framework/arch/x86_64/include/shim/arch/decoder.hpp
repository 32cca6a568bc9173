// Decodes machine code, for a plugin that links Capstone. This is the file for x86-64.
#pragma once

#include <capstone.h>

#include <algorithm>
#include <shim/support/instruction.hpp>
#include <span>
#include <string_view>

namespace shim::arch {
namespace detail {

using Work = Instruction::Work;

inline bool begins_with_any(std::string_view text,
                            std::initializer_list<std::string_view> beginnings) {
  return std::ranges::any_of(beginnings, [text](auto each) { return text.starts_with(each); });
}

inline uint16_t bits_of(const cs_x86_op& operand) {
  const auto is_among = [&operand](x86_reg first, x86_reg last) {
    return operand.type == X86_OP_REG && operand.reg >= first && operand.reg <= last;
  };
  return is_among(X86_REG_ZMM0, X86_REG_ZMM31)   ? 512
         : is_among(X86_REG_YMM0, X86_REG_YMM31) ? 256
         : is_among(X86_REG_XMM0, X86_REG_XMM31) ? 128
                                                 : 0;
}

// Scalar code uses vector registers too: it copies, zeroes and masks whole ones.
inline Work classify(std::string_view mnemonic, uint16_t bits, bool touches_memory) {
  if (bits == 0) {
    const bool is_x87 = begins_with_any(mnemonic, {"fadd", "fsub", "fmul", "fdiv", "fsqrt"});
    return is_x87 ? Work::kScalarFloat : Work::kOther;
  }
  mnemonic.remove_prefix(mnemonic.starts_with('v') ? 1 : 0);
  if (begins_with_any(mnemonic, {"movap", "movup", "movdq", "movnt", "lddqu"})) {
    return touches_memory ? Work::kVector : Work::kOther;
  }
  if (begins_with_any(mnemonic, {"mov", "broadcast", "cvtsi2", "unpck", "extract", "insert"}) ||
      (bits == 128 && begins_with_any(mnemonic, {"xor", "pxor", "and", "or", "blend"}))) {
    return Work::kOther;
  }
  const bool is_scalar =
      !mnemonic.starts_with('p') &&
      (mnemonic.ends_with("ss") || mnemonic.ends_with("sd") || mnemonic.ends_with("2si"));
  return is_scalar ? Work::kScalarFloat : Work::kVector;
}

inline Instruction describe(csh decoder, const cs_insn& decoded) {
  const cs_x86& detail = decoded.detail->x86;
  const std::span operands(detail.operands, detail.op_count);
  Instruction made;
  bool touches_memory = false;
  for (const cs_x86_op& operand : operands) {
    made.vector_bits = std::max(made.vector_bits, bits_of(operand));
    touches_memory |= operand.type == X86_OP_MEM;
  }
  made.work = decoded.id == X86_INS_PAUSE   ? Work::kPause
              : decoded.id == X86_INS_RDTSC ? Work::kClock
              : decoded.id == X86_INS_CALL
                  ? Work::kCall
                  : classify(decoded.mnemonic, made.vector_bits, touches_memory);
  if (decoded.id != X86_INS_JMP && decoded.id != X86_INS_UD2 && decoded.id != X86_INS_HLT &&
      decoded.id != X86_INS_INT3 && !cs_insn_group(decoder, &decoded, CS_GRP_RET)) {
    made.next = decoded.address + decoded.size;
  }
  if (cs_insn_group(decoder, &decoded, CS_GRP_JUMP) && operands.size() == 1 &&
      operands[0].type == X86_OP_IMM) {
    made.target = static_cast<uint64_t>(operands[0].imm);
  }
  return made;
}

}  // namespace detail

class Decoder {
 public:
  static constexpr size_t kLongestInstruction = 15;

  Decoder() {
    cs_open(CS_ARCH_X86, CS_MODE_64, &handle_);
    cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { cs_close(&handle_); }

  // The first instruction of `code`. What is no instruction leads nowhere.
  Instruction decode(std::span<const uint8_t> code, uint64_t address) const {
    cs_insn* decoded = nullptr;
    if (cs_disasm(handle_, code.data(), code.size(), address, 1, &decoded) != 1) {
      return {};
    }
    const Instruction made = detail::describe(handle_, *decoded);
    cs_free(decoded, 1);
    return made;
  }

 private:
  csh handle_ = 0;
};

}  // namespace shim::arch
