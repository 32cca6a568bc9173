#include "runtime/modules/unwind_tables.hpp"

#include <doctest/doctest.h>
#include <link.h>
#include <sys/mman.h>

#include <map>
#include <random>
#include <shim/arch/cpu.hpp>

#include "arch/frames.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "runtime/modules/module_table.hpp"
#include "support/process.hpp"

namespace shim::modules {
namespace {

// In readelf's words, with "?" for all that the unwinder does not follow.
std::string in_words(const std::optional<UnwindRow>& row) {
  if (!row) {
    return "nothing";
  }
  const auto place = [](Saved saved) {
    return saved.how == Saved::How::kAtOffset    ? format("c{:+}", saved.offset)
           : saved.how == Saved::How::kUnchanged ? "u"
                                                 : "?";
  };
  const char* name = row->base_register == arch::kStackPointerRegister   ? "rsp"
                     : row->base_register == arch::kFramePointerRegister ? "rbp"
                                                                         : "?";
  return format("{} {} {}",
                row->has_base_expression ? "exp" : format("{}{:+}", name, row->base_offset),
                place(row->frame_pointer), place(row->return_address));
}

// Holds each row that readelf prints against ours, at its first and last address.
class Comparison {
 public:
  explicit Comparison(const Module& module) : module_(module) {}

  void take(const std::string& line) {
    Strings words = split(line, ' ');
    std::erase_if(words, [](const std::string& word) { return word.starts_with('('); });
    if (words.size() > 3 && (words[3] == "CIE" || words[3] == "FDE")) {
      begin_entry(words);
    } else if (words[0] == "LOC") {
      columns_ = words;
    } else if (words[0].size() == 16 && common_.empty()) {
      compare_up_to(hex(words[0]));
      row_ = row_in(words);
    } else if (words[0].size() == 16) {
      first_rows_[common_] = row_in(words);
    }
  }

  size_t finish() {
    compare_up_to(end_);
    return row_count_;
  }

  Strings differences;

 private:
  static uintptr_t hex(const std::string& text) { return std::stoull(text, nullptr, 16); }

  void begin_entry(const Strings& words) {
    finish();
    common_ = words[3] == "CIE" ? words[0] : "";
    if (common_.empty()) {  // as in "FDE cie=00000030 pc=0026000..0026360"
      row_ = first_rows_[words[4].substr(4)];
      next_ = start_ = hex(words[5].substr(3));
      end_ = hex(words[5].substr(words[5].rfind('.') + 1));
    }
  }

  Strings row_in(const Strings& words) const {
    Strings row{words[1], "u", "u"};
    if (row[0] != "exp" && !row[0].starts_with("rsp") && !row[0].starts_with("rbp")) {
      row[0].replace(0, row[0].find_first_of("+-"), "?");
    }
    for (size_t column = 2; column < columns_.size(); ++column) {
      const std::string& word = words.at(column);
      if (columns_[column] == "rbp" || columns_[column] == "ra") {
        row[columns_[column] == "rbp" ? 1 : 2] =
            word.starts_with('c') || word == "u" ? word : (word == "s" ? "u" : "?");
      }
    }
    return row;
  }

  void compare_up_to(uintptr_t end) {
    end = std::min(end, end_);
    if (next_ >= end) {
      return;
    }
    for (const uintptr_t address : {next_, end - 1}) {
      const std::string ours = in_words(unwind_row_at(module_, module_.bias + address));
      // readelf has "u" also for a register that is lost, which only the return address should be.
      const std::string theirs =
          format("{} {} {}", row_[0], row_[1], row_[2] == "u" ? "?" : row_[2]);
      if (ours != theirs ||
          start_of_function(module_, module_.bias + address) != module_.bias + start_) {
        differences.push_back(format("{:#x}: {} for {}", address, ours, theirs));
      }
    }
    next_ = end;
    ++row_count_;
  }

  Module module_;
  std::map<std::string, Strings> first_rows_;
  std::string common_;  // empty within a function's entry
  Strings columns_;
  Strings row_;
  uintptr_t start_ = 0;
  uintptr_t next_ = 0;
  uintptr_t end_ = 0;
  size_t row_count_ = 0;
};

// The loader's unwind tables, copied to between two pages that cannot be read.
class CopiedTables {
 public:
  CopiedTables() : real(*ModuleFinder().at(_r_debug.r_brk)) {
    const auto index =
        std::ranges::find(real.segments, uint32_t{PT_GNU_EH_FRAME}, &Elf64_Phdr::p_type);
    const std::span<const uint8_t> source = real.bytes_from(real.bias + index->p_vaddr);
    room_bytes_ = (source.size() / arch::kPageBytes + 3) * arch::kPageBytes;
    room_ = static_cast<uint8_t*>(
        mmap(nullptr, room_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(room_ + arch::kPageBytes, room_bytes_ - 2 * arch::kPageBytes, PROT_READ | PROT_WRITE);
    bytes = {room_ + room_bytes_ - arch::kPageBytes - source.size(), source.size()};
    std::ranges::copy(source, bytes.begin());
    segments_ = {*index, {PT_LOAD, PF_R, 0, index->p_vaddr, 0, bytes.size(), bytes.size(), 0}};
    copy = {.bias = reinterpret_cast<uintptr_t>(bytes.data()) - index->p_vaddr,
            .segments = segments_};
  }
  CopiedTables(const CopiedTables&) = delete;
  CopiedTables& operator=(const CopiedTables&) = delete;
  ~CopiedTables() { munmap(room_, room_bytes_); }

  // At how many addresses the copy says something else.
  int count_differences(uintptr_t step) const {
    int count = 0;
    for (uintptr_t offset = 0; offset < real.end - real.bias; offset += step) {
      count += unwind_row_at(copy, copy.bias + offset) != unwind_row_at(real, real.bias + offset)
                   ? 1
                   : 0;
    }
    return count;
  }

  Module real;
  Module copy;
  std::span<uint8_t> bytes;

 private:
  uint8_t* room_;
  size_t room_bytes_;
  std::array<Elf64_Phdr, 2> segments_{};
};

}  // namespace

// Preload a library to have it compared too.
TEST_CASE_FIXTURE(test::Sandbox, "unwind tables are read as readelf reads them") {
  size_t row_count = 0;
  const std::string preloaded = environment("LD_PRELOAD");
  for (const link_map* link = _r_debug.r_map; link != nullptr; link = link->l_next) {
    const std::string path = link->l_name;
    if (!GlobList({"*/libc.so*", "*/libstdc++*", "*/ld-linux*"}).matches(path.c_str()) &&
        !contains(split(preloaded, ':'), path)) {
      continue;
    }
    Comparison comparison(*ModuleFinder().at(reinterpret_cast<uintptr_t>(link->l_ld)));
    const std::string text =
        run({"readelf", "--debug-dump=frames-interp", path}, {"LD_PRELOAD="}).out;
    for (const std::string& line : split(text.substr(0, text.find("Contents of", 1)), '\n')) {
      comparison.take(line);
    }
    row_count += comparison.finish();
    CHECK_MESSAGE(comparison.differences.empty(), path, " has ", comparison.differences.size(),
                  ", such as ", comparison.differences.front());
  }
  MESSAGE(row_count, " rows");
  CHECK(row_count > 10'000);
}

TEST_CASE_FIXTURE(CopiedTables, "unwind tables whose index has no rows are searched in order") {
  REQUIRE(unwind_row_at(real, _r_debug.r_brk).has_value());
  bytes[2] = bytes[3] = 0xFF;
  CHECK(count_differences(97) == 0);
}

TEST_CASE_FIXTURE(CopiedTables, "damaged unwind tables lead to no read outside them") {
  REQUIRE(count_differences(97) == 0);
  const std::vector<uint8_t> whole(bytes.begin(), bytes.end());
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  int differences = 0;
  for (int round = 0; round < 200; ++round) {
    std::ranges::copy(whole, bytes.begin());
    for (int change = 0; change < 10 * round; ++change) {
      bytes[random() % bytes.size()] = static_cast<uint8_t>(random());
    }
    differences += count_differences(211);
  }
  CHECK(differences > 1000);
}

}  // namespace shim::modules
