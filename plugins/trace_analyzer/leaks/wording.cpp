#include "leaks/wording.hpp"

#include <fmt/format.h>
#include <shim/handles.h>

#include <algorithm>

#include "tools/frames.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::leaks {
namespace {

constexpr size_t kBriefFrames = 3;
constexpr size_t kMostPaths = 3;

std::string show_amount(const Amount& amount) {
  if (amount.count == 0) {
    return "";
  }
  return show_count(amount.count) +
         (amount.bytes != 0 ? " (" + show_bytes(amount.bytes) + ")" : "");
}

// What lies beyond is the same in every program.
bool is_outermost(const shim_frame& frame) {
  return (std::string_view(frame.function) == "main" && frame.module != nullptr) ||
         frame.caller == nullptr || std::string_view(frame.caller->function) == "start_thread";
}

void add_frames(shim::Strings& lines, const shim_frame* stack, bool is_brief) {
  if (stack == nullptr) {
    return;
  }
  const auto add_frame = [&](const shim_frame& frame) {
    lines.emplace_back(fmt::format(
        "     {}  {}", is_brief ? shortened(frame.function) : frame.function, show_place(frame)));
  };
  const shim_frame* frame = is_brief ? &telling_frame(*stack) : stack;
  if (const shim_frame& responsible = responsible_frame(*stack);
      is_brief && frame != &responsible) {
    add_frame(responsible);
    if (responsible.caller != frame) {
      lines.emplace_back("     ...");
    }
  }
  const shim_frame* script = script_frame(frame);
  for (size_t shown = 0; frame != nullptr && (!is_brief || shown < kBriefFrames); ++shown) {
    add_frame(*frame);
    script = frame != script ? script : nullptr;
    frame = is_outermost(*frame) ? nullptr : frame->caller;
  }
  if (script != nullptr) {
    if (script != frame) {
      lines.emplace_back("     ...");
    }
    add_frame(*script);
  }
}

std::string title_of(const Leak& leak) {
  const char* state = kStateNames.at(leak.state).label;
  if (leak.state == kAtPeak) {
    return fmt::format("{}: {} {}, from {}", leak.kind, show_bytes(leak.amount.bytes), state,
                       leak.origin.function);
  }
  std::string title =
      fmt::format("{}: {}, {} {}", leak.kind,
                  leak.kind == SHIM_HANDLE_HEAP && leak.state != kReleasedTwice
                      ? fmt::format("{} {} in {}", show_bytes(leak.amount.bytes), state,
                                    count_of(leak.amount.count, "block", "blocks"))
                      : fmt::format("{} {}", show_amount(leak.amount), state),
                  leak.state == kReleasedTwice ? "by" : "from", leak.origin.function);
  if (leak.processes.size() > 1) {
    title += fmt::format(", in {} processes", leak.processes.size());
  } else if (const int32_t rank = (*leak.processes.begin())->rank; rank >= 0) {
    title += fmt::format(", on rank {}", rank);
  }
  size_t named = 0;
  for (const std::string_view path : leak.paths) {
    if (named++ == kMostPaths) {
      return title + ", ...";
    }
    title += fmt::format("{} {}", named == 1 ? ":" : ",", path);
  }
  return title;
}

}  // namespace

std::string headline(const Findings& findings) {
  Amount lost = findings.total(kLost);
  lost += findings.total(kIndirectlyLost);
  std::vector<std::string> parts;
  if (lost.count != 0) {
    parts.push_back(fmt::format("{} lost in {}", show_bytes(lost.bytes),
                                count_of(lost.count, "block", "blocks")));
  }
  if (const uint64_t handles = findings.total(kNotReleased).count; handles != 0) {
    parts.push_back(count_of(handles, "handle", "handles") + " not released");
  }
  const auto add = [&parts](const Amount& amount, const char* label) {
    if (amount.count != 0) {
      parts.push_back(fmt::format("{} {}", show_count(amount.count), label));
    }
  };
  add(findings.total(kReleasedTwice), kStateNames[kReleasedTwice].label);
  if (parts.empty()) {
    parts.emplace_back(findings.warnings.empty() && !findings.has_lost_events ? "none"
                                                                              : "none found");
  }
  add(findings.total(kPossiblyLost), kStateNames[kPossiblyLost].label);
  add(findings.total(kUndetermined), kStateNames[kUndetermined].label);
  add(findings.suppressed(), "suppressed");
  return fmt::format("leaks: {}", fmt::join(parts, "; "));
}

std::string describe(const Leak& leak, bool is_brief) {
  shim::Strings lines{title_of(leak)};
  add_frames(lines, leak.origin.stack, is_brief);
  if (leak.acquisition.stack != nullptr) {
    lines.push_back(fmt::format("   acquired by {}", leak.acquisition.function));
    add_frames(lines, leak.acquisition.stack, is_brief);
  }
  std::ranges::transform(lines, lines.begin(), shim::printable);
  return shim::join(lines, "\n");
}

}  // namespace trace_analyzer::leaks
