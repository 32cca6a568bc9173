#include "results/filter_flags.hpp"

#include <shim/ranges.hpp>

#include "command_line/amount_flags.hpp"
#include "console/output.hpp"

namespace shim::ctl {
namespace {

std::optional<EventFilter::Ranks> parse_numbers(std::string_view text) {
  const size_t dash = text.find('-');
  const std::optional<uint64_t> first = parse_whole_number(text.substr(0, dash));
  const std::optional<uint64_t> last =
      dash == std::string_view::npos ? first : parse_whole_number(text.substr(dash + 1));
  if (!first || !last || *last < *first) {
    return std::nullopt;
  }
  return EventFilter::Ranks{*first, *last};
}

EventFilter::Ranks parse_ranks(std::string_view text) {
  if (const auto ranks = parse_numbers(text)) {
    return *ranks;
  }
  throw Error("--rank: expected ranks such as 0,4-7, found '{}'", printable(text));
}

EventFilter::Ranks parse_windows(std::string_view text) {
  if (const auto numbers = parse_numbers(text);
      text == "last" || (numbers && numbers->first != 0)) {
    return numbers.value_or(EventFilter::Ranks{0, 0});
  }
  throw Error("--window: expected a number from 1, a range such as 2-4, or last, found '{}'",
              printable(text));
}

}  // namespace

EventFilter parse_filter(const FilterFlags& flags) {
  EventFilter filter;
  Strings words;
  const auto take_time = [&words](const char* flag, const std::optional<std::string>& text,
                                  int64_t& time_ns) {
    if (text) {
      time_ns = parse_time(flag, *text);
      words.push_back(format("{} {}", flag, shell_word(*text)));
    }
  };
  take_time("--from", flags.from, filter.from_ns);
  take_time("--to", flags.to, filter.to_ns);
  take_time("--last", flags.last, filter.last_ns);
  if (flags.last && filter.last_ns == 0) {
    throw Error("--last: nothing lies in no time");
  }
  if (flags.window) {
    filter.windows = parse_windows(*flags.window);
    words.push_back(format("--window {}", shell_word(*flags.window)));
  }
  take_time("--min-duration", flags.min_duration, filter.min_duration_ns);
  if (filter.to_ns <= filter.from_ns) {
    throw Error("--to {} is not later than --from {}", flags.to.value_or(""),
                flags.from.value_or("0"));
  }
  for (const std::string& ranks : flags.ranks) {
    filter.ranks.push_back(parse_ranks(ranks));
  }
  filter.threads = flags.threads;
  filter.names = flags.names;
  for (const auto& [flag, values] : {std::pair("--rank", &flags.ranks),
                                     {"--thread", &flags.threads},
                                     {"--name", &flags.names}}) {
    if (!values->empty()) {
      words.push_back(format("{} {}", flag, shell_word(join(*values, ","))));
    }
  }
  filter.text = join(words, " ");
  return filter;
}

}  // namespace shim::ctl
