#include "formats/gaudi_csv/gaudi_csv.hpp"

#include <shim/base.h>

#include <algorithm>

#include "base/text.hpp"

namespace shim::gaudi_csv {
namespace {

// Without numbers and brackets, which may name another engine: "ENG ARC [DCORE0_TPC0]".
Strings words_of(std::string_view engine) {
  std::string plain;
  int depth = 0;
  for (const char letter : engine) {
    depth += letter == '[' || letter == '(' ? 1 : 0;
    plain += depth > 0 || letter == '_' || (letter >= '0' && letter <= '9') ? ' ' : letter;
    depth -= letter == ']' || letter == ')' ? 1 : 0;
  }
  return split(plain, ' ');
}

}  // namespace

bool is_note_key(std::string_view key) {
  constexpr std::array kKeys{kNoteApi, kNoteUnit, kNoteKind, kNoteModel, kNotePid, kNotePair};
  return std::ranges::count(kKeys, key) != 0;
}

Unit unit_of_engine(std::string_view engine) {
  struct Known {
    const char* word;
    const char* unit;
    uint16_t kind;
  };
  constexpr std::array<Known, 11> kKnown{{{"arc", "ARC", SHIM_KIND_UNKNOWN},
                                          {"mme", "MME", SHIM_KIND_COMPUTE},
                                          {"tpc", "TPC", SHIM_KIND_COMPUTE},
                                          {"rot", "ROT", SHIM_KIND_COMPUTE},
                                          {"rotator", "ROT", SHIM_KIND_COMPUTE},
                                          {"vdec", "VDEC", SHIM_KIND_COMPUTE},
                                          {"dma", "DMA", SHIM_KIND_COPY},
                                          {"edma", "DMA", SHIM_KIND_COPY},
                                          {"pdma", "DMA", SHIM_KIND_COPY},
                                          {"nic", "NIC", SHIM_KIND_COMMUNICATION},
                                          {"port", "NIC", SHIM_KIND_COMMUNICATION}}};
  const Strings words = words_of(lower_case(engine));
  for (const Known& known : kKnown) {
    if (contains(words, known.word)) {
      return {known.unit, known.kind};
    }
  }
  return {words.empty() ? std::string(engine) : join(words_of(engine), " "), SHIM_KIND_UNKNOWN};
}

std::string letters_of(std::string_view text) {
  std::string letters = lower_case(text);
  std::erase_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; });
  return letters;
}

std::string_view find_heading(std::string_view head) {
  head = without_byte_order_mark(head);
  while (!head.empty()) {
    const std::string_view line = head.substr(0, head.find_first_of("\r\n"));
    if (line.find('\0') != std::string_view::npos) {
      break;
    }
    if (const std::string letters = letters_of(line);
        letters.find("timestampusec") != std::string::npos ||
        letters.find("tracesource") != std::string::npos) {
      return line;
    }
    head.remove_prefix(std::min(head.size(), line.size() + 1));
  }
  return {};
}

}  // namespace shim::gaudi_csv
