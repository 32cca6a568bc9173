// The events of <shim/leaks.h>, written once and then updated in place.
#pragma once

#include <shim/in_place.h>
#include <shim/leaks.h>

#include <shim/stack.hpp>
#include <span>

#include "owned_mutex.hpp"

namespace leak_checker {

// An event in the capture, whose numbers can be changed.
class Record {
 public:
  static constexpr size_t kMostNumbers = 9;

  Record() = default;
  Record(shim_event_record* event, int64_t* numbers, uint32_t words)
      : event_(event), numbers_(numbers), words_(words) {}

  bool is_written() const { return numbers_ != nullptr; }
  int64_t& operator[](size_t index) const { return numbers_[index * SHIM_NUMBER_STRIDE]; }

  void show(bool is_shown) const {
    if (event_ != nullptr) {
      shim_show_event(event_, words_, is_shown);
    }
  }

 private:
  shim_event_record* event_ = nullptr;
  int64_t* numbers_ = nullptr;
  uint32_t words_ = 0;
};

// The numbers of each event, in order. Each count of an acquisition is followed by its bytes.
enum UseNumber { kAcquired, kPeak, kPeakBytes };
enum AcquisitionNumber { kHeld = 0, kLost = 2, kIndirect = 4, kPossible = 6, kBytesAtPeak = 8 };

// Who acquired or released, and where.
struct Origin {
  const char* kind;
  const char* function;
  const shim::Stack& stack;
};

// Where an event belongs. 0 is no site.
struct Place {
  uint32_t part;
  uint32_t site;
};

class Records {
 public:
  explicit Records(const shim::Host& host);

  // Take it after a ledger's, never before.
  OwnedMutex& mutex() { return mutex_; }

  uint64_t now() const { return writer_.now(); }

  Record check() { return write(check_, {}, {}); }
  Record use(const char* kind, uint32_t part) {
    return write(use_, {{{kind_key_, kind}}}, {part, 0});
  }
  Record acquisition(const Origin& origin, Place place) {
    return write(acquisition_, origin, place);
  }
  Record released_twice(const Origin& origin, Place place) {
    return write(released_twice_, origin, place);
  }
  void left_open(const char* path, uint32_t site) {
    write(left_open_, {{{path_key_, path}}}, {0, site});
  }

  // Never null. The caller holds the mutex.
  shim_event_record* counter(uint32_t name_id);

 private:
  struct Form {
    uint32_t name_id;
    std::vector<uint32_t> number_keys;
  };

  struct Text {
    uint32_t key_id;
    const char* text;  // null for none
  };

  static Form form_of(const shim::Host& host, const char* name,
                      std::initializer_list<const char*> numbers);
  Record write(const Form& form, const Origin& origin, Place place);
  Record write(const Form& form, const std::array<Text, 2>& texts, Place place,
               const shim::Stack* stack = nullptr);

  OwnedMutex mutex_;
  shim::Writer writer_;
  shim::Stacks stacks_;
  uint32_t lane_id_;
  uint32_t kind_key_;
  uint32_t function_key_;
  uint32_t part_key_;
  uint32_t site_key_;
  uint32_t path_key_;
  Form check_;
  Form use_;
  Form acquisition_;
  Form released_twice_;
  Form left_open_;

  // These take the changes to events for which the capture had no room.
  shim_event_record lost_counter_{};
  std::array<int64_t, Record::kMostNumbers * SHIM_NUMBER_STRIDE> lost_numbers_{};
};

}  // namespace leak_checker
