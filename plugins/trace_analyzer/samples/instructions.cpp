#include "samples/instructions.hpp"

#ifdef SHIM_WITH_CAPSTONE

#include <capstone.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace trace_analyzer::samples {
namespace {

using Work = Instruction::Work;

bool begins_with_any(std::string_view text, std::initializer_list<std::string_view> beginnings) {
  return std::ranges::any_of(beginnings, [text](auto each) { return text.starts_with(each); });
}

uint16_t bits_of(const cs_x86_op& operand) {
  const auto is_among = [&operand](x86_reg first, x86_reg last) {
    return operand.type == X86_OP_REG && operand.reg >= first && operand.reg <= last;
  };
  return is_among(X86_REG_ZMM0, X86_REG_ZMM31)   ? 512
         : is_among(X86_REG_YMM0, X86_REG_YMM31) ? 256
         : is_among(X86_REG_XMM0, X86_REG_XMM31) ? 128
                                                 : 0;
}

// Scalar code uses vector registers too: it copies, zeroes and masks whole ones.
Work classify(std::string_view mnemonic, uint16_t bits, bool touches_memory) {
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

Instruction describe(csh decoder, const cs_insn& decoded) {
  const cs_x86& detail = decoded.detail->x86;
  const std::span operands(detail.operands, detail.op_count);
  Instruction made;
  bool touches_memory = false;
  for (const cs_x86_op& operand : operands) {
    made.vector_bits = std::max(made.vector_bits, bits_of(operand));
    touches_memory |= operand.type == X86_OP_MEM;
  }
  made.work = decoded.id == X86_INS_PAUSE ? Work::kPause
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

class ElfInstructions : public Instructions {
 public:
  explicit ElfInstructions(int descriptor) : descriptor_(descriptor) {
    elf_version(EV_CURRENT);
    Elf* elf = elf_begin(descriptor, ELF_C_READ, nullptr);
    GElf_Phdr segment{};
    for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; ++index) {
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) {
        segments_.push_back(segment);
      }
    }
    elf_end(elf);
    cs_open(CS_ARCH_X86, CS_MODE_64, &decoder_);
    cs_option(decoder_, CS_OPT_DETAIL, CS_OPT_ON);
  }
  ElfInstructions(const ElfInstructions&) = delete;
  ElfInstructions& operator=(const ElfInstructions&) = delete;
  ~ElfInstructions() override {
    cs_close(&decoder_);
    close(descriptor_);
  }

  const Instruction& at(uint64_t address) override {
    const auto [entry, is_new] = known_.try_emplace(address);
    if (is_new) {
      entry->second = decode(address);
    }
    return entry->second;
  }

 private:
  Instruction decode(uint64_t address) const {
    const auto segment = std::ranges::find_if(
        segments_, [address](const auto& each) { return address - each.p_vaddr < each.p_filesz; });
    if (segment == segments_.end()) {
      return {};
    }
    std::array<uint8_t, 16> bytes{};
    const ssize_t length =
        pread(descriptor_, bytes.data(), bytes.size(),
              static_cast<off_t>(address - segment->p_vaddr + segment->p_offset));
    cs_insn* decoded = nullptr;
    if (length <= 0 ||
        cs_disasm(decoder_, bytes.data(), static_cast<size_t>(length), address, 1, &decoded) != 1) {
      return {};
    }
    const Instruction made = describe(decoder_, *decoded);
    cs_free(decoded, 1);
    return made;
  }

  int descriptor_;
  csh decoder_ = 0;
  std::vector<GElf_Phdr> segments_;
  std::unordered_map<uint64_t, Instruction> known_;
};

}  // namespace

bool Instructions::can_decode() { return true; }

std::unique_ptr<Instructions> Instructions::open(const char* path) {
  const int descriptor = ::open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  return descriptor < 0 ? nullptr : std::make_unique<ElfInstructions>(descriptor);
}

}  // namespace trace_analyzer::samples

#else

namespace trace_analyzer::samples {

bool Instructions::can_decode() { return false; }
std::unique_ptr<Instructions> Instructions::open(const char* /*path*/) { return nullptr; }

}  // namespace trace_analyzer::samples

#endif
