#include "layout.hpp"

#include <algorithm>

namespace recipe_dumper {
namespace {

using Indexes = std::vector<uint32_t>;

constexpr double kRowHeight = 66;
constexpr double kGap = 12;
// A longer edge goes straight, so that the layout stays linear in the size of the graph.
constexpr uint32_t kLongestRoutedEdge = 40;

// A box, or the place where an edge crosses a row.
struct Item {
  uint32_t row = 0;
  double width = 0;
  double x = 0;
  Indexes above;
  Indexes below;
};

// Each box is below all that lead to it, and one that nothing leads to is just above its first use.
void assign_rows(std::vector<Item>& boxes) {
  Indexes order;
  std::vector<size_t> waiting;
  for (const Item& box : boxes) {
    if (box.above.empty()) {
      order.push_back(static_cast<uint32_t>(waiting.size()));
    }
    waiting.push_back(box.above.size());
  }
  for (size_t done = 0; done < order.size(); ++done) {
    const Item& box = boxes[order[done]];
    for (const uint32_t next : box.below) {
      boxes[next].row = std::max(boxes[next].row, box.row + 1);
      if (--waiting[next] == 0) {
        order.push_back(next);
      }
    }
  }
  for (Item& box : boxes) {
    if (box.above.empty() && !box.below.empty()) {
      box.row =
          boxes[std::ranges::min(box.below, {}, [&](uint32_t next) { return boxes[next].row; })]
              .row -
          1;
    }
  }
}

// Moves each item of the row towards its neighbours on one side, and keeps them apart.
void settle(Indexes& row, std::vector<Item>& items, Indexes Item::*side) {
  // Edges give way to boxes.
  const auto weight = [](const Item& item) { return item.width + 1; };
  double shift = 0;
  double weights = 0;
  for (const uint32_t index : row) {
    Item& item = items[index];
    if (!(item.*side).empty()) {
      item.x = 0;
      for (const uint32_t neighbour : item.*side) {
        item.x += items[neighbour].x / static_cast<double>((item.*side).size());
      }
    }
    shift += weight(item) * item.x;
    weights += weight(item);
  }
  std::ranges::stable_sort(row, {}, [&items](uint32_t index) { return items[index].x; });
  for (size_t place = 0; place < row.size(); ++place) {
    Item& item = items[row[place]];
    if (place > 0) {
      const Item& left = items[row[place - 1]];
      item.x = std::max(item.x, left.x + (left.width + item.width) / 2 + kGap);
    }
    shift -= weight(item) * item.x;
  }
  for (const uint32_t index : row) {
    items[index].x += shift / weights;
  }
}

void link(std::vector<Item>& items, uint32_t from, uint32_t to) {
  items[from].below.push_back(to);
  items[to].above.push_back(from);
}

// Returns the items that each edge passes through, its ends included.
std::vector<Indexes> add_crossings(std::vector<Item>& items, const std::vector<Edge>& edges) {
  for (Item& box : items) {
    box.above.clear();
    box.below.clear();
  }
  std::vector<Indexes> chains;
  for (const Edge& edge : edges) {
    Indexes& chain = chains.emplace_back(Indexes{edge.from});
    const uint32_t last_row = items[edge.to].row;
    const bool is_routed = last_row - items[edge.from].row <= kLongestRoutedEdge;
    for (uint32_t row = items[edge.from].row + 1; is_routed && row < last_row; ++row) {
      chain.push_back(static_cast<uint32_t>(items.size()));
      items.push_back({row, 0, 0, {}, {}});
    }
    chain.push_back(edge.to);
    for (size_t place = 1; place < chain.size(); ++place) {
      link(items, chain[place - 1], chain[place]);
    }
  }
  return chains;
}

// Returns the rows, each from left to right.
std::vector<Indexes> arrange(std::vector<Item>& items) {
  std::vector<Indexes> rows;
  for (uint32_t index = 0; index < items.size(); ++index) {
    rows.resize(std::max<size_t>(rows.size(), items[index].row + 1));
    rows[items[index].row].push_back(index);
  }
  constexpr int kSweeps = 4;
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    std::for_each(rows.begin(), rows.end(),
                  [&](Indexes& row) { settle(row, items, &Item::above); });
    std::for_each(rows.rbegin(), rows.rend(),
                  [&](Indexes& row) { settle(row, items, &Item::below); });
  }
  return rows;
}

// Lets each edge run straight for as long as the gaps that it passes through allow.
void straighten(std::vector<Item>& items, const std::vector<Indexes>& rows,
                const std::vector<Indexes>& chains) {
  constexpr double kFar = 1e18;
  std::vector<size_t> places(items.size());
  for (const Indexes& row : rows) {
    for (size_t place = 0; place < row.size(); ++place) {
      places[row[place]] = place;
    }
  }
  const auto limit = [&](uint32_t index, int side) {
    const Indexes& row = rows[items[index].row];
    const size_t place = places[index] + static_cast<size_t>(side);
    return place < row.size() ? items[row[place]].x - side * (items[row[place]].width / 2 + kGap)
                              : side * kFar;
  };
  for (const Indexes& chain : chains) {
    for (size_t first = 1, end = 1; end + 1 < chain.size(); first = end) {
      double low = limit(chain[first], -1);
      double high = limit(chain[first], 1);
      for (++end;
           end + 1 < chain.size() && limit(chain[end], -1) <= high && limit(chain[end], 1) >= low;
           ++end) {
        low = std::max(low, limit(chain[end], -1));
        high = std::min(high, limit(chain[end], 1));
      }
      for (size_t place = first; place < end; ++place) {
        items[chain[place]].x = std::max(low, std::min(high, items[chain[first - 1]].x));
      }
    }
  }
}

}  // namespace

Layout lay_out(size_t box_count, const std::vector<Edge>& edges) {
  std::vector<Item> items(box_count, {0, kBoxWidth, 0, {}, {}});
  for (const Edge& edge : edges) {
    link(items, edge.from, edge.to);
  }
  assign_rows(items);
  const std::vector<Indexes> chains = add_crossings(items, edges);
  const std::vector<Indexes> rows = arrange(items);
  straighten(items, rows, chains);
  Layout layout;
  layout.height = static_cast<double>(rows.size()) * kRowHeight;
  double left = items.empty() ? 0 : items.front().x;
  for (const Item& item : items) {
    left = std::min(left, item.x - item.width / 2 - kGap);
  }
  const auto point = [&](uint32_t index, double down) {
    return Point{items[index].x - left,
                 (items[index].row + 0.5) * kRowHeight + down * kBoxHeight / 2};
  };
  for (uint32_t index = 0; index < items.size(); ++index) {
    layout.width = std::max(layout.width, point(index, 0).x + items[index].width / 2 + kGap);
    if (index < box_count) {
      layout.centres.push_back(point(index, 0));
    }
  }
  for (const Indexes& chain : chains) {
    std::vector<Point>& route = layout.routes.emplace_back();
    for (const uint32_t index : chain) {
      route.insert(route.end(), {point(index, -1), point(index, 1)});
    }
    route.erase(route.begin());
    route.pop_back();
  }
  return layout;
}

}  // namespace recipe_dumper
