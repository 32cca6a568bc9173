#include <doctest/doctest.h>
#include <sys/resource.h>

#include <shim/support/checksum.hpp>
#include <shim/support/globs.hpp>
#include <shim/support/scratch.hpp>
#include <shim/support/text_table.hpp>
#include <shim/support/units.hpp>

namespace shim {

TEST_CASE("a list of globs takes what one names and none excludes") {
  const GlobList reads({"*read*", "!readlink"});
  CHECK(reads.matches("pread"));
  CHECK_FALSE(reads.matches("readlink"));
  CHECK_FALSE(reads.matches("write"));
  CHECK_FALSE(reads.matches("__readlink_chk", "readlink"));
  CHECK(GlobList({"!read"}).matches("write"));
  CHECK(GlobList({}).matches("write"));
}

TEST_CASE("a table aligns names to the left and figures to the right") {
  CHECK(aligned_lines({{"name", "calls", "note"}, {"\u00e9crire", "5", ""}}, {.first_figure = 1}) ==
        Strings{"name     calls  note", "\u00e9crire       5"});
  CHECK(aligned_lines({{"a", "b"}, {"much too long", "c"}}, {.widest = 3}) ==
        Strings{"a    b", "much too long  c"});
}

TEST_CASE("a scratch file gives back what was appended, and refuses what was not") {
  ScratchFile file;
  file.append(std::as_bytes(std::span(std::string_view("first"))));
  CHECK(file.append(std::as_bytes(std::span(std::string_view("second")))) == 5);
  std::string text(4, ' ');
  file.read(3, std::as_writable_bytes(std::span(text)));
  CHECK(text == "stse");
  CHECK_THROWS_AS(file.read(9, std::as_writable_bytes(std::span(text))), std::system_error);
}

TEST_CASE("a scratch file that would exceed the limit on files' sizes is an error, and no signal") {
  rlimit usual{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const rlimit small{10, usual.rlim_max};
  const std::vector<std::byte> bytes(6);
  ScratchFile file;
  std::string refusal;
  REQUIRE(setrlimit(RLIMIT_FSIZE, &small) == 0);
  try {
    file.append(bytes);
    file.append(bytes);
  } catch (const std::system_error& error) {
    refusal = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  CHECK(file.size() == bytes.size());
  CHECK(refusal.ends_with("(TMPDIR): File too large"));
}

TEST_CASE("figures have three digits, and a checksum is CRC-64/XZ") {
  CHECK(show_duration(999'600) == "1.00 ms");
  CHECK(show_bytes(153'600) == "150 KiB");
  CHECK(count_of(2000, "process", "processes") == "2,000 processes");
  CHECK(checksum("123456789") == "995dc9bbdf1939fa");
}

}  // namespace shim
