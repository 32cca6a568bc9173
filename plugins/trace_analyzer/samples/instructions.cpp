#include "samples/instructions.hpp"

#if SHIM_WITH_CAPSTONE

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <shim/arch/decoder.hpp>
#include <unordered_map>
#include <vector>

namespace trace_analyzer::samples {
namespace {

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
  }
  ElfInstructions(const ElfInstructions&) = delete;
  ElfInstructions& operator=(const ElfInstructions&) = delete;
  ~ElfInstructions() override { close(descriptor_); }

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
    std::array<uint8_t, shim::arch::Decoder::kLongestInstruction> bytes{};
    const ssize_t length =
        pread(descriptor_, bytes.data(), bytes.size(),
              static_cast<off_t>(address - segment->p_vaddr + segment->p_offset));
    return length > 0 ? decoder_.decode({bytes.data(), static_cast<size_t>(length)}, address)
                      : Instruction();
  }

  int descriptor_;
  shim::arch::Decoder decoder_;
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
