// The Python module `shim`.
#include "support/pythons.hpp"

namespace shim::test {
namespace {

constexpr std::string_view kAnnotated = R"(
import contextlib, os, shim
file = os.open("x", os.O_RDWR | os.O_CREAT)
def work(): os.ftruncate(file, 0)
@shim.range("step")
def one_step(index):
    "Its own words."
    work()
    shim.counter("index", index)
    if index == 2: raise KeyError
@contextlib.contextmanager
def helper():
    with shim.range("helped"): yield
for index in range(3):
    with contextlib.suppress(KeyError): one_step(index)
    with helper(): work()
shim.stop()
with shim.range("unseen"): work()
shim.start()
with shim.range("größe"): work()
print(shim.is_active(), one_step.__doc__)
)";

}  // namespace

TEST_CASE_FIXTURE(Python,
                  "the module shim gives ranges, counters, start and stop, with no set-up") {
  WITH_EACH_PYTHON
  for (const char* name : {"default", "python"}) {
    CHECK(succeed({"-t", name}, script(kAnnotated)).out == "True Its own words.\n");
    const Json document = report();
    for (const char* range : {"step", "helped"}) {
      CAPTURE(range);
      CHECK(row(document["functions"], range)["api"].string() == "user");
      CHECK(row(document["ranges"], range)["calls"].integer() == 3);
      CHECK(row(document["ranges"], range)["unfinished"].integer() == 0);
      CHECK(row(document["ranges"], range)["inside_ns"].integer() > 0);
    }
    CHECK(row(document["ranges"], "größe")["calls"].integer() == 1);
    CHECK(row(document["ranges"], "unseen") == Json());
    CHECK(row(document["functions"], "ftruncate64")["calls"].integer() == 7);
    CHECK(events("index").at(2).value == 2);
  }
  CHECK(calls("helper") == 6);
  CHECK(function("helper")["unfinished"].integer() == 0);
  CHECK(events("one_step").front().depth == events("step").front().depth + 1);
}

TEST_CASE_FIXTURE(Python,
                  "the module shim does nothing without Shim, and gives way to a program's own") {
  const Strings installed{"PYTHONDONTWRITEBYTECODE=1",
                          "PYTHONPATH=" + built("share/shim/python").string()};
  CHECK(run(script(kAnnotated), installed).out == "False Its own words.\n");
  CHECK_HAS(run(script("import shim\n@shim.range\ndef f(): pass"), installed).err,
            "the name must be a str");
  CHECK_HAS(run(script("import shim\n@shim.range('x')\nasync def f(): pass"), installed).err,
            "returns before its body runs");
  write("shim.py", "print('mine')");
  CHECK(succeed({}, script("import shim")).out == "mine\n");
}

}  // namespace shim::test
