#include <cmath>

#include "config/scheme.hpp"
#include "support/profile.hpp"

namespace shim::test {

TEST_CASE("JSON as people save it reads like clean JSON") {
  const Json clean = parse_json(R"({"a": [1, 2.5], "b": "é"})", "f");
  CHECK(
      parse_json(
          "\xEF\xBB\xBF// note\r\n{\"a\": [1, /* two */ 2.5,],\r\n\t\"b\": \"\\u00e9\",}\r\n// end",
          "f") == clean);
  CHECK(parse_json("{\r\n\r\n\"a\":\r\n1}", "f")["a"].line() == 3);
}

TEST_CASE("bad JSON is refused with its place and cause") {
  CHECK_THROWS_WITH(parse_json("{\n  \"a\": 1\n  \"b\": 2}", "f"),
                    "f:3:3: Missing a comma or '}' after an object member.");
  CHECK_THROWS_WITH(parse_json(R"({"a": 1, "a": 2})", "f"), "f:1:13: the key 'a' appears twice");
  CHECK_THROWS_WITH(parse_json("", "f"), "f:1:1: The document is empty.");
  CHECK_THROWS_WITH(parse_json({"\xFF\xFE{\0}\0", 6}, "f"),
                    "f:1:4: a NUL byte; save the file as UTF-8, not UTF-16");
  CHECK_THROWS_WITH(parse_json("\"caf\xE9 au lait\"", "f"),
                    "f:1:5: a byte that is not UTF-8; save the file as UTF-8");
}

TEST_CASE("JSON past the limits is refused") {
  CHECK(parse_json(std::string(64, '[') + std::string(64, ']'), "f").is_array());
  CHECK_THROWS_WITH(parse_json(std::string(1'000'000, '['), "f"),
                    "f:1:66: nested deeper than the limit of 64 levels");
  CHECK_THROWS_WITH(read_json("/dev/zero"), "/dev/zero: larger than the limit of 4194304 bytes");
}

TEST_CASE("what is written is always JSON") {
  CHECK(to_json(Json::Array{"a\xFF\"\n\xE2\x82", NAN, INT64_MIN}) ==
        "[\"a\uFFFD\\\"\\n\uFFFD\",null,-9223372036854775808]");
  CHECK(parse_raw_json(to_raw_json("\xFF"), "f") == Json("\xFF"));
}

TEST_CASE("text stays text on a terminal, in XML and in a spreadsheet") {
  CHECK(printable("a\x1b[2J\xc2\x9b") == "a\\x1b[2J\\x9b");
  CHECK(valid_xml("a\uFFFEb\uFFFF") == "a\uFFFDb\uFFFD");
  CHECK(csv_cell(" =3+3") == "' =3+3");
}

TEST_CASE("a scheme's own mistakes are named") {
  const auto error_of = [](const std::string& fields) -> std::string {
    try {
      Scheme::parse(
          format(
              R"({{"scheme": 1, "name": "A", "version": "1", "description": "", "fields": [{}]}})",
              fields),
          "s");
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  };
  CHECK(error_of(R"({"id": "a", "type": "integer", "default": 0, "minimum": 1})") ==
        "s:1: error: a.default: expected an integer of at least 1, found 0");
  CHECK(error_of(R"({"id": "a", "type": "integer", "default": 0, "minimun": 1})") ==
        "s:1: error: fields[0].minimun: unknown key; did you mean 'minimum'?");
  CHECK(error_of(R"({"id": "a", "type": "string", "default": "", "maximum": 1})") ==
        "s:1: error: a.maximum: does not apply to the type string");
  CHECK(error_of(R"({"id": "a", "type": "choice", "default": ""})") ==
        "s:1: error: a: a choice needs 'options'");
  CHECK(error_of(R"({"id": "a", "fields": []}, {"id": "a", "fields": []})") ==
        "s:1: error: a: the id appears twice in its group");
  CHECK_HAS(error_of(R"({"id": "a.b", "fields": []})"), "may hold only letters");
  CHECK_HAS(error_of(R"({"id": "a", "type": "int", "default": 0})"), "did you mean 'integer'?");
  CHECK_HAS(error_of(R"({"id": "a"})"), "a field needs 'type' and 'default'");
}

TEST_CASE("globs include, exclude and follow aliases") {
  const GlobList globs({"open*", "read", "!openat"});
  CHECK(globs.matches("open64"));
  CHECK(globs.matches("__read_chk", "read"));
  CHECK_FALSE(globs.matches("openat64", "openat"));
  CHECK_FALSE(globs.matches("write"));
  CHECK(GlobList({"!a"}).matches("b"));
}

}  // namespace shim::test
