#include <doctest/doctest.h>
#include <sys/resource.h>

#include <numeric>
#include <random>

#include "formats/imported/in_order.hpp"
#include "formats/imported/slices.hpp"

namespace shim::imported {

TEST_CASE("jobs on any number of threads finish in order, up to the first that fails") {
  for (const size_t threads : {1U, 2U, 5U}) {
    int next = 0;
    std::vector<int> finished;
    const auto run = [&](int first_failure) {
      next = 0;
      finished.clear();
      in_order<int>(
          threads, [&](int& job) { return (job = next++) < 500; },
          [=](int& job) { job = job < first_failure ? 2 * job : throw Error("job {}", job); },
          [&](int& job) { finished.push_back(job / 2); });
    };
    std::vector<int> expected(500);
    std::iota(expected.begin(), expected.end(), 0);
    run(500);
    CHECK(finished == expected);
    CHECK_THROWS_WITH(run(123), "job 123");
    expected.resize(123);
    CHECK(finished == expected);
  }
}

TEST_CASE("a shelf gives back what it has in memory and what it has in its file") {
  Shelf shelf(100);
  std::vector<Shelf::Block> blocks;
  for (size_t size = 1; size < 40; ++size) {
    blocks.push_back(shelf.put(std::vector(size, static_cast<std::byte>(size))));
  }
  CHECK(blocks.front().held != nullptr);
  CHECK(blocks.back().held == nullptr);
  std::vector<std::byte> buffer;
  for (size_t size = 39; size > 0; --size) {
    CHECK(std::ranges::equal(shelf.get(blocks[size - 1], buffer),
                             std::vector(size, static_cast<std::byte>(size))));
  }
}

TEST_CASE("a shelf keeps in memory what its file has no room for") {
  rlimit usual{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const rlimit small{15, usual.rlim_max};
  const std::vector bytes(10, std::byte{7});
  Shelf shelf(0);
  REQUIRE(setrlimit(RLIMIT_FSIZE, &small) == 0);
  const Shelf::Block stored = shelf.put(bytes);
  const Shelf::Block held = shelf.put(bytes);
  setrlimit(RLIMIT_FSIZE, &usual);
  CHECK(stored.held == nullptr);
  CHECK(held.held != nullptr);
  std::vector<std::byte> buffer;
  CHECK(std::ranges::equal(shelf.get(stored, buffer), bytes));
  CHECK(std::ranges::equal(shelf.get(held, buffer), bytes));
}

TEST_CASE("rows are sorted as a stable sort would") {
  std::mt19937 random(1);
  for (uint32_t count = 0; count < 300; ++count) {
    std::vector<Row> rows;
    for (uint32_t index = 0; index < count; ++index) {
      const int64_t start_ns = count % 2 == 0 ? index % 50 : 0;
      rows.push_back({start_ns + static_cast<int64_t>(random() % 4),
                      static_cast<int64_t>(random() % 3), index});
    }
    std::vector<Row> expected = rows;
    std::ranges::stable_sort(expected, comes_before);
    sort_rows(rows);
    REQUIRE(std::ranges::equal(rows, expected, {}, &Row::subject, &Row::subject));
  }
}

TEST_CASE("texts get one id each, however little they differ") {
  EventTables tables;
  Texts texts(tables);
  Strings all{""};
  for (size_t size = 1; size < 40; ++size) {
    all.emplace_back(size, '\0');
    for (size_t place = 0; place < size; ++place) {
      all.emplace_back(size, '\0').at(place) = 'x';
    }
  }
  for (int round = 0; round < 2; ++round) {
    for (uint32_t id = 0; id < all.size(); ++id) {
      REQUIRE(texts.id(all[id]) == id);
      REQUIRE(texts[id] == all[id]);
    }
  }
}

TEST_CASE("attributes keep values of every size, under keys that they share") {
  std::mt19937_64 random(1);
  AttributeStore store;
  std::vector<std::pair<uint64_t, std::vector<Attribute>>> lists;
  for (int count = 0; count < 2000; ++count) {
    std::vector<Attribute> list(random() % 4);
    for (Attribute& attribute : list) {
      attribute = {static_cast<int64_t>(random()) >> random() % 64,
                   static_cast<uint32_t>(random() % 3), static_cast<Attribute::Type>(random() % 3)};
    }
    lists.emplace_back(store.add(list), list);
  }
  const auto fields = [](const Attribute& each) {
    return std::tuple(each.value, each.key, each.type);
  };
  for (const auto& [place, list] : lists) {
    REQUIRE(std::ranges::equal(store.list_at(place), list, {}, fields, fields));
    const auto first = std::ranges::find(list, 1U, &Attribute::key);
    const std::optional<Attribute> found = store.find(place, 1);
    REQUIRE(found.has_value() == (first != list.end()));
    REQUIRE((!found || fields(*found) == fields(*first)));
  }
}

}  // namespace shim::imported
