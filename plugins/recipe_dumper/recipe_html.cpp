#include "recipe_html.hpp"

#include <fmt/format.h>

#include "drawings.hpp"
#include "tables.hpp"

namespace recipe_dumper {
namespace {

constexpr const char* kStyle = R"css(
:root { color-scheme: light dark; }
body { font: 14px system-ui, sans-serif; margin: 2em; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { text-align: left; white-space: nowrap; padding: 2px 14px 2px 0; border-bottom: 1px solid #8884; }
tr:target { background: #fc05; }
summary { cursor: pointer; }
details table { margin: 0.3em 0 1em 1.2em; }
.wide { overflow: auto; }
svg text { font: 11px system-ui, sans-serif; fill: currentColor; }
svg .box text { fill: #111; text-anchor: middle; }
svg path { fill: none; stroke: #888; }
svg marker path { fill: #888; }
svg .order { stroke-dasharray: 4 3; }
.MME { fill: #f6b26b; } .TPC { fill: #9fc5e8; } .DMA { fill: #b6d7a8; } .NIC { fill: #d5a6bd; }
.tensor { fill: #e4e4e4; }
)css";

// Rows are linked to as #ANCHOR0, #ANCHOR1 and so on, unless `anchor` is null.
std::string table_html(const Table& table, const char* anchor = nullptr) {
  std::string html = "<div class=wide><table><tr>";
  for (const std::string& heading : table.headings) {
    html += "<th>" + escaped(heading);
  }
  for (size_t row = 0; row < table.rows.size(); ++row) {
    html += anchor != nullptr ? fmt::format("\n<tr id={}{}>", anchor, row) : "\n<tr>";
    for (const std::string& cell : table.rows[row]) {
      html += "<td>" + escaped(cell);
    }
  }
  return html + "</table></div>\n";
}

}  // namespace

std::string recipe_html(const gaudi::Recipe& recipe) {
  std::string html = fmt::format(
      "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<title>{0}</title>\n"
      "<style>{1}</style>\n<h1>{0}</h1>\n<p>{2}\n"
      "<h2>Schedule</h2>\n<div class=wide>{3}</div>\n<h2>Graph</h2>\n<div class=wide>{4}</div>\n"
      "<h2>Nodes</h2>\n{5}<h2>Tensors</h2>\n{6}<h2>Command buffers</h2>\n",
      escaped(printable(recipe.graph.name)), kStyle, escaped(summary_of(recipe)),
      draw_schedule(recipe), draw_graph(recipe), table_html(node_table(recipe), "node"),
      table_html(tensor_table(recipe), "tensor"));
  for (const Table& table : command_tables(recipe)) {
    html += fmt::format("<details><summary>{}</summary>{}</details>\n", escaped(table.title),
                        table_html(table));
  }
  return html + "</html>";
}

}  // namespace recipe_dumper
