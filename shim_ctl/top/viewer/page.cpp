#include "top/viewer/page.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <shim/support/files.hpp>
#include <shim/support/units.hpp>
#include <span>
#include <utility>

#include "top/viewer/cells.hpp"

namespace shim::top {
namespace {

struct Column {
  std::string title;
  int need;  // in a narrow terminal, the least needed goes first
};

// Its last column is text, and takes the room that the others leave.
struct Table {
  std::vector<Column> columns;
  std::vector<Strings> rows{};
  size_t chosen = SIZE_MAX;
  size_t shown = 0;  // lines, with the one that counts the rest
};

std::string show_age(int64_t ns) {
  const int64_t seconds = ns / 1'000'000'000;
  if (seconds < 100) {
    return show_duration(ns);
  }
  return seconds < 3600 ? format("{} min {:02} s", seconds / 60, seconds % 60)
                        : format("{} h {:02} min", seconds / 3600, seconds / 60 % 60);
}

std::string show_rate(double rate) {
  return rate > 0 && rate < 9.95 ? format("{:.1f}", rate)
                                 : show_count(static_cast<uint64_t>(std::llround(rate)));
}

std::vector<Column> figure_columns(Order order) {
  std::vector<Column> columns{
      {"time", 5}, {"calls/s", 6}, {"mean", 2}, {"bytes/s", 4}, {"errors/s", 3}};
  Column& sorted = columns.at(static_cast<size_t>(order));
  sorted = {"*" + sorted.title, 9};
  return columns;
}

// In the order of Order.
Strings figure_cells(const Summary& summary, const live::Figures& figures, bool is_partial) {
  const std::string mark = is_partial ? ">" : "";
  return {
      mark + show_percent(static_cast<int64_t>(figures.self_time), summary.frame.interval_ns),
      mark + show_rate(summary.per_second(figures.calls)),
      figures.calls != 0 ? show_age(static_cast<int64_t>(figures.total_time / figures.calls)) : "",
      figures.has_bytes
          ? mark + show_bytes(static_cast<uint64_t>(summary.per_second(figures.bytes)))
          : "",
      figures.errors != 0 ? mark + show_rate(summary.per_second(figures.errors)) : ""};
}

std::string label_of(const live::ProcessFrame& process) {
  return process.rank >= 0 ? format("rank {}", process.rank) : std::to_string(process.pid);
}

// On a screen it has all of them, to choose from.
Table process_table(const Summary& summary, bool is_on_screen) {
  Table table{figure_columns(summary.choice.order)};
  table.columns.insert(table.columns.end(), {{"process", 8}, {"command", 0}});
  const bool has_choice = summary.choice.pid >= 0 || summary.choice.rank >= 0;
  for (const auto& [process, figures] : summary.processes) {
    const bool is_taken = summary.choice.takes(*process);
    if (is_taken || is_on_screen) {
      table.chosen = has_choice && is_taken ? table.rows.size() : table.chosen;
      Strings& row = table.rows.emplace_back(figure_cells(summary, figures, process->is_partial));
      row.push_back(label_of(*process));
      row.push_back((process->has_ended ? "(ended) " : "") + process->command);
    }
  }
  return table;
}

Table function_table(const Summary& summary) {
  Table table{figure_columns(summary.choice.order)};
  table.columns.insert(table.columns.end(), {{"API", 1}, {"function", 0}});
  for (const auto& [name, figures] : summary.functions) {
    Strings& row = table.rows.emplace_back(figure_cells(summary, figures, summary.is_partial));
    row.insert(row.end(), {name->api, short_function(name->name)});
  }
  return table;
}

std::string call_text(const live::OpenCall& call) {
  std::string text = short_function(call.name->name);
  if (!call.subject.empty()) {
    text += " " + call.subject;
  }
  if (!call.awaited.empty()) {
    text += " awaits " + describe(call.awaited.front());
  }
  return call.awaited.size() > 1 ? format("{} and {} more", text, call.awaited.size() - 1) : text;
}

Table thread_table(const Summary& summary) {
  constexpr size_t kMostCalls = 8;
  Table table{{{"for", 9}, {"process", 5}, {"thread", 2}, {"name", 1}, {"in progress", 0}}};
  for (const auto& [process, thread] : summary.threads) {
    const std::span calls = thread->calls;
    std::string text = call_text(calls.front());
    for (const live::OpenCall& call : calls.first(std::min(calls.size(), kMostCalls)).subspan(1)) {
      text += format(" < {} ({})", call_text(call), show_age(call.age_ns));
    }
    table.rows.push_back({(thread->is_from_totals ? ">" : "") + show_age(calls.front().age_ns),
                          label_of(*process), std::to_string(thread->id), thread->name, text});
  }
  return table;
}

Table stack_table(const Summary& summary) {
  Table table{{{"CPU", 9}, {"hottest stacks", 0}}};
  for (const auto& [names, cpu_ns] : summary.stacks) {
    Strings shown;
    for (const std::string_view name : names) {
      shown.push_back(short_function(name));
    }
    table.rows.push_back({(summary.is_partial ? ">" : "") +
                              show_percent(static_cast<int64_t>(cpu_ns), summary.frame.interval_ns),
                          join(shown, " < ")});
  }
  return table;
}

// Of the columns of figures; 0 for one that is left out.
std::vector<size_t> widths_of(const Table& table, std::span<const Strings> rows, size_t room) {
  constexpr size_t kWidestFigure = 20;
  const size_t least_text = std::min<size_t>(room / 2, 20);
  std::vector<size_t> widths;
  for (size_t column = 0; column + 1 < table.columns.size(); ++column) {
    size_t width = std::max<size_t>(table.columns[column].title.size(), 6);
    for (const Strings& row : rows) {
      width = std::max(width, in_cells(row[column], kWidestFigure).count);
    }
    widths.push_back(width + 2);
  }
  for (int need = 1; need < 9 && std::reduce(widths.begin(), widths.end(), least_text) > room;
       ++need) {
    for (size_t column = 0; column < widths.size(); ++column) {
      widths[column] = table.columns[column].need == need ? 0 : widths[column];
    }
  }
  return widths;
}

void add_table(const Table& table, size_t room, std::vector<Line>& lines) {
  const bool tells_rest = table.shown < table.rows.size() && table.shown > 1;
  const size_t count = table.shown - (tells_rest ? 1 : 0);
  const size_t first =
      table.chosen != SIZE_MAX && table.chosen >= count ? table.chosen + 1 - count : 0;
  const std::span rows = std::span(table.rows).subspan(first, count);
  const std::vector<size_t> widths = widths_of(table, rows, room);
  const auto add = [&](const Strings& row, Line::Style style) {
    std::string text;
    for (size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] != 0) {
        const Cells cells = in_cells(row[column], widths[column] - 2);
        text.append(widths[column] - 2 - cells.count, ' ').append(cells.text).append("  ");
      }
    }
    lines.push_back({text + row.back(), style});
  };
  Strings titles;
  for (const Column& column : table.columns) {
    titles.push_back(column.title);
  }
  lines.emplace_back();
  add(titles, Line::Style::kHeading);
  for (size_t index = 0; index < count; ++index) {
    add(rows[index], first + index == table.chosen ? Line::Style::kChosen : Line::Style::kPlain);
  }
  if (tells_rest) {
    lines.push_back({format("  and {} more", show_count(table.rows.size() - count))});
  }
}

// A line to each table in turn. The first also needs a gap and a heading.
void share_lines(std::span<Table> tables, size_t lines, size_t most_rows) {
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (Table& table : tables) {
      const size_t cost = table.shown == 0 ? 3 : 1;
      const size_t wanted = table.rows.size() > most_rows ? most_rows + 1 : table.rows.size();
      if (table.shown < wanted && cost <= lines) {
        lines -= cost;
        ++table.shown;
        has_grown = true;
      }
    }
  }
  for (Table& table : tables) {
    // The line that counts the rest must not become a row.
    table.shown -= table.shown > most_rows && table.shown == table.rows.size() ? 1U : 0U;
  }
}

std::vector<Line> heading_of(const Summary& summary, const Room& room) {
  const live::Frame& frame = summary.frame;
  const Choice& choice = summary.choice;
  const Strings figures = figure_cells(summary, summary.total, summary.is_partial);
  const std::string who = choice.pid >= 0 ? format("process {}", choice.pid)
                          : choice.rank >= 0
                              ? format("rank {}", choice.rank)
                              : count_of(frame.processes.size(), "process", "processes");
  std::vector<Line> lines{
      {format("{}{}, {} into {}", room.is_paused ? "PAUSED  " : "", name_of(frame.state),
              show_age(frame.run_age_ns), short_path(frame.folder)),
       Line::Style::kBold},
      {format("{} in the last {}: {} calls/s{}{}", who, show_age(frame.interval_ns), figures[1],
              figures[3].empty() ? "" : format(", {}/s", figures[3]),
              figures[4].empty() ? "" : format(", {} errors/s", figures[4]))}};
  for (const std::string& note : summary.notes) {
    lines.push_back({note, Line::Style::kBold});
  }
  return lines;
}

}  // namespace

std::vector<Line> lay_out(const Summary& summary, const Room& room) {
  std::vector<Line> lines = heading_of(summary, room);
  std::array<Table, kTableCount> all{process_table(summary, room.rows != SIZE_MAX),
                                     function_table(summary), thread_table(summary),
                                     stack_table(summary)};
  const std::span tables =
      room.only_table == 0 ? std::span<Table>(all) : std::span(all).subspan(room.only_table - 1, 1);
  share_lines(tables, room.rows - std::min(room.rows, lines.size()), summary.choice.most_rows);
  for (const Table& table : tables) {
    if (table.shown != 0) {
      add_table(table, room.columns, lines);
    } else if (room.only_table != 0) {
      lines.insert(lines.end(), {{}, {table.columns.back().title + ": none"}});
    }
  }
  lines.resize(std::min(lines.size(), room.rows));
  for (Line& line : lines) {
    line.text = in_cells(line.text, room.columns).text;
  }
  return lines;
}

std::string last_words(const live::Frame& frame) {
  return format("The run is over{}. For its summary: shim_ctl report {}",
                frame.ending.empty() ? "" : ": the program " + frame.ending,
                shell_word(short_path(frame.folder)));
}

}  // namespace shim::top
