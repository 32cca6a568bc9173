// Saving and loading an analysis in C++. One line at the end of its class lists the members:
//
//   SHIM_SAVED(rows_, calls_);
//   SHIM_SAVED_EXCEPT((latest_row_, setting_), rows_, calls_);
//
// It does not compile unless it names every member. Those in brackets stay as a new part has them,
// which suits settings, and whatever `merge` does not read.
//
// A member may be a number, an enum, a text, a pointer to something that events point to, a class
// with such a line, a plain struct of up to 24 members, or a standard container, tuple, optional
// or unique_ptr of these. See <shim/saving.h> for the rules.
#pragma once

#include <shim/events.h>
#include <shim/saving.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

// clang-format off
// For a `transfer` that is written by hand: it compiles only if these are all of the members.
#define SHIM_ALL_MEMBERS(...)                                                 \
  {                                                                           \
    static_cast<void>(std::tie(__VA_ARGS__));                                 \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"") \
    [[maybe_unused]] auto& [__VA_ARGS__] = *this;                             \
    _Pragma("GCC diagnostic pop")                                             \
  }
#define SHIM_WITHOUT_BRACKETS(...) __VA_ARGS__

#define SHIM_SAVED(...)                                                       \
 public:                                                                      \
  void transfer(auto& archive) { archive(__VA_ARGS__); SHIM_ALL_MEMBERS(__VA_ARGS__) } \
  static_assert(true)

#define SHIM_SAVED_EXCEPT(unsaved, ...)                                       \
 public:                                                                      \
  void transfer(auto& archive) {                                              \
    archive(__VA_ARGS__);                                                     \
    SHIM_ALL_MEMBERS(SHIM_WITHOUT_BRACKETS unsaved, __VA_ARGS__)              \
  }                                                                           \
  static_assert(true)
// clang-format on

namespace shim {
namespace detail {

struct AnyMember {
  template <class Type>
  operator Type() const&&;
};

template <class Plain, class... Members>
constexpr size_t count_members() {
  constexpr bool kTakesThese = requires { Plain{Members()...}; };
  constexpr bool kTakesMore = requires { Plain{Members()..., AnyMember()}; };
  if constexpr ((kTakesThese && !kTakesMore) || sizeof...(Members) > 24) {
    return sizeof...(Members);
  } else {
    return count_members<Plain, Members..., AnyMember>();
  }
}

template <size_t kCount>
struct Members;

#define SHIM_MEMBERS(count, ...)                    \
  template <>                                       \
  struct Members<count> {                           \
    static void visit(auto& plain, auto& archive) { \
      auto& [__VA_ARGS__] = plain;                  \
      archive(__VA_ARGS__);                         \
    }                                               \
  };
#define SHIM_FOUR_COUNTS(first, ...)           \
  SHIM_MEMBERS(first, __VA_ARGS__)             \
  SHIM_MEMBERS((first) + 1, __VA_ARGS__, x)    \
  SHIM_MEMBERS((first) + 2, __VA_ARGS__, x, y) \
  SHIM_MEMBERS((first) + 3, __VA_ARGS__, x, y, z)
SHIM_FOUR_COUNTS(1, a)
SHIM_FOUR_COUNTS(5, a, b, c, d, e)
SHIM_FOUR_COUNTS(9, a, b, c, d, e, f, g, h, i)
SHIM_FOUR_COUNTS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
SHIM_FOUR_COUNTS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
SHIM_FOUR_COUNTS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
#undef SHIM_FOUR_COUNTS
#undef SHIM_MEMBERS

template <class Type>
concept PointedTo = std::remove_cv_t<Type>::kIsPointedTo;

}  // namespace detail

// Saves the values that it is called with, or loads into them. So one function does both.
//
// A pointer to one of the part's own objects can be saved after that object, if its type has
// `static constexpr bool kIsPointedTo = true`.
class PartArchive {
 public:
  PartArchive(const shim_saved& saved, bool is_loading)
      : saved_(saved), is_loading_(is_loading), buffer_(kBufferBytes) {
    end_ = next_ + (is_loading ? 0 : kBufferBytes);
  }
  PartArchive(const PartArchive&) = delete;
  PartArchive& operator=(const PartArchive&) = delete;
  ~PartArchive() = default;

  bool is_loading() const { return is_loading_; }

  template <class... Values>
  void operator()(Values&... values) {
    (take(values), ...);
  }

  // Saves the number, or returns the one that was saved.
  [[gnu::noinline]] uint64_t number(uint64_t value) {
    if (!is_loading_) {
      uint64_t rest = value;
      for (; rest >= 0x80; rest >>= 7) {
        next_byte() = static_cast<unsigned char>(rest | 0x80);
      }
      next_byte() = static_cast<unsigned char>(rest);
      return value;
    }
    value = 0;
    for (unsigned shift = 0, byte = 0x80; byte >= 0x80 && shift < 64; shift += 7) {
      byte = next_byte();
      value |= uint64_t{byte & 0x7FU} << shift;
    }
    return value;
  }

  // As they are, so they must hold no pointer.
  [[gnu::noinline]] void bytes(void* data, size_t count) {
    for (auto* place = static_cast<unsigned char*>(data); count != 0;) {
      if (next_ == end_) {
        turn();
      }
      const size_t some = std::min(count, static_cast<size_t>(end_ - next_));
      std::memcpy(is_loading_ ? place : next_, is_loading_ ? next_ : place, some);
      next_ += some;
      place += some;
      count -= some;
    }
  }

  // After the last value.
  void finish() {
    if (!is_loading_) {
      turn();
    } else if (next_ != end_ || saved_.read(&saved_, buffer_.data(), 1) != 0) {
      throw std::runtime_error("it loads less than it has saved");
    }
  }

 private:
  static constexpr size_t kBufferBytes = 1 << 16;

  unsigned char& next_byte() {
    if (next_ == end_) {
      turn();
    }
    return *next_++;
  }

  [[gnu::noinline]] void turn() {
    if (is_loading_) {
      end_ = buffer_.data() + saved_.read(&saved_, buffer_.data(), kBufferBytes);
    } else {
      saved_.write(&saved_, buffer_.data(), static_cast<uint64_t>(next_ - buffer_.data()));
    }
    next_ = buffer_.data();
    if (next_ == end_) {
      throw std::runtime_error("it loads more than it has saved");
    }
  }

  [[gnu::noinline]] const void* reference(uint32_t kind, const void* thing) {
    const uint64_t given = number(is_loading_ ? 0 : saved_.refer(&saved_, kind, thing));
    if (is_loading_ && (thing = saved_.resolve(&saved_, kind, given)) == nullptr && given != 0) {
      throw std::runtime_error("it loads something else than it has saved");
    }
    return thing;
  }

  [[gnu::noinline]] void note_object(const void* object) {
    objects_.push_back(object);
    if (!is_loading_) {
      numbers_[object] = objects_.size() - 1;
    }
  }

  [[gnu::noinline]] const void* own_object(const void* object) {
    const auto found = is_loading_ ? numbers_.begin() : numbers_.find(object);
    if (found == numbers_.end()) {
      throw std::runtime_error("it saves a pointer to something that it has not saved before");
    }
    return objects_.at(number(found->second));
  }

  template <class Type>
  void refer(uint32_t kind, const Type*& thing) {
    thing = static_cast<const Type*>(reference(kind, thing));
  }

  void take(const char*& text) { refer(SHIM_SAVED_TEXT, text); }
  void take(const shim_process*& process) { refer(SHIM_SAVED_PROCESS, process); }
  void take(const shim_track*& track) { refer(SHIM_SAVED_TRACK, track); }
  void take(const shim_name*& name) { refer(SHIM_SAVED_NAME, name); }
  void take(const shim_module*& module) { refer(SHIM_SAVED_MODULE, module); }
  void take(const shim_frame*& frame) { refer(SHIM_SAVED_FRAME, frame); }

  [[gnu::noinline]] void take(std::string& text) {
    text.resize(number(text.size()));
    bytes(text.data(), text.size());
  }

  [[gnu::noinline]] void take(std::string_view& text) {
    std::string copy(text);
    take(copy);
    if (is_loading_) {
      const char* kept = saved_.keep_text(&saved_, copy.data(), copy.size());
      text = {kept, kept != nullptr ? copy.size() : 0};
    }
  }

  template <class Type>
  void take(Type*& object) {
    static_assert(detail::PointedTo<Type>, "to save this pointer, its type needs kIsPointedTo");
    object = static_cast<Type*>(const_cast<void*>(own_object(object)));
  }

  // One that takes arguments must be there already.
  template <class Type>
  void take(std::optional<Type>& value) {
    if (number(value ? 1 : 0) == 0) {
      value.reset();
      return;
    }
    if constexpr (std::is_default_constructible_v<Type>) {
      if (!value) {
        value.emplace();
      }
    }
    take(value.value());
  }

  template <class Type>
  void take(std::unique_ptr<Type>& value) {
    if (number(value ? 1 : 0) == 0) {
      value.reset();
      return;
    }
    if (!value) {
      value = std::make_unique<Type>();
    }
    take(*value);
  }

  template <class Type>
  void take(Type& value) {
    static_assert(!std::is_const_v<Type>, "a constant cannot be loaded");
    if constexpr (detail::PointedTo<Type>) {
      note_object(&value);
    }
    if constexpr (std::is_unsigned_v<Type> || std::is_enum_v<Type>) {
      value = static_cast<Type>(number(static_cast<uint64_t>(value)));
    } else if constexpr (std::is_integral_v<Type>) {
      const auto wide = static_cast<uint64_t>(value);
      const uint64_t folded = number(wide << 1 ^ (0 - (wide >> 63)));  // so that -1 is short
      value = static_cast<Type>(folded >> 1 ^ (0 - (folded & 1)));
    } else if constexpr (std::is_floating_point_v<Type>) {
      bytes(&value, sizeof value);
    } else if constexpr (requires { value.transfer(*this); }) {
      value.transfer(*this);
    } else if constexpr (requires { std::tuple_size<Type>::value; }) {
      std::apply(*this, value);
    } else if constexpr (requires { typename Type::key_type; }) {
      take_keyed(value);
    } else if constexpr (requires { value.resize(0); }) {
      take_sequence(value);
    } else if constexpr (!std::is_empty_v<Type>) {
      static_assert(std::is_aggregate_v<Type>, "to save this class, give it SHIM_SAVED");
      detail::Members<detail::count_members<Type>()>::visit(value, *this);
    }
  }

  template <class Sequence>
  void take_sequence(Sequence& items) {
    if (const uint64_t count = number(items.size()); is_loading_) {
      items = Sequence(count);
    }
    for (auto& item : items) {
      take(item);
    }
  }

  template <class Keyed>
  void take_keyed(Keyed& items) {
    using ItemKey = typename Keyed::key_type;
    constexpr bool kIsMap = requires { typename Keyed::mapped_type; };
    const uint64_t count = number(items.size());
    if (is_loading_) {
      items.clear();
    }
    auto place = items.begin();
    for (uint64_t index = 0; index < count; ++index, ++place) {
      if constexpr (kIsMap) {
        ItemKey key = is_loading_ ? ItemKey() : place->first;
        take(key);
        place = is_loading_ ? items.try_emplace(items.end(), std::move(key)) : place;
        take(place->second);
      } else {
        ItemKey key = is_loading_ ? ItemKey() : *place;
        take(key);
        place = is_loading_ ? items.insert(items.end(), std::move(key)) : place;
      }
    }
  }

  const shim_saved& saved_;
  bool is_loading_;
  std::vector<unsigned char> buffer_;
  unsigned char* next_ = buffer_.data();
  unsigned char* end_;
  std::vector<const void*> objects_{nullptr};
  std::unordered_map<const void*, uint64_t> numbers_{{nullptr, 0}};
};

// For shim::analyse.
template <class Analysis>
void transfer_part(Analysis& part, const shim_saved& saved, bool is_loading) {
  PartArchive archive(saved, is_loading);
  archive(part);
  archive.finish();
}

}  // namespace shim
