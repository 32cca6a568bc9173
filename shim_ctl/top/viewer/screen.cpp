#include "top/viewer/screen.hpp"

#include <langinfo.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <utility>

#include "top/viewer/cells.hpp"

#define NCURSES_NOMACROS
#include <curses.h>

namespace shim::top {
namespace {

constexpr const char* kFooter = "q quit  h help  space pause  s sort  up/down process  tab table";

constexpr std::array kHelp{"Keys",
                           "  t c m b e   sort by time, calls, mean, bytes or errors",
                           "  s           sort by the next column",
                           "  up down     choose a process (also k and j)",
                           "  a           all processes (also Esc)",
                           "  tab         one table at a time; 1 to 4 pick it, 0 all",
                           "  space       pause the view, not the program (also p)",
                           "  h           this page (also ?)",
                           "  q           quit; the run goes on",
                           "",
                           "Columns",
                           "  time        in that function and not in the calls it made;",
                           "              100% is one thread for the whole frame",
                           "  mean        of the calls that ended in the frame",
                           "  for         since the thread's innermost call began",
                           "  CPU         of samples; 100% is one core",
                           "  *           what the table is sorted by",
                           "  >           at least this much"};

void put(int row, const Line& line) {
  constexpr std::array<attr_t, 4> kLooks{A_NORMAL, A_BOLD, A_REVERSE, A_BOLD | A_UNDERLINE};
  const auto columns = static_cast<size_t>(COLS);
  Cells cells = in_cells(line.text, columns, std::string_view(nl_langinfo(CODESET)) != "UTF-8");
  if (line.style == Line::Style::kHeading) {
    cells.text.append(columns - cells.count, ' ');
  }
  wattr_set(stdscr, kLooks.at(static_cast<size_t>(line.style)), 0, nullptr);
  mvaddstr(row, 0, cells.text.c_str());
}

}  // namespace

Screen::Screen(const Choice& choice) : choice_(choice) {
  static_cast<void>(std::setlocale(LC_CTYPE, ""));
  // A bundled ncurses does not know where this system keeps its descriptions of terminals.
  setenv("TERMINFO_DIRS", ":/etc/terminfo:/lib/terminfo:/usr/share/terminfo", 0);
  terminal_ = newterm(nullptr, stdout, stdin);
  if (terminal_ == nullptr || tigetstr("cup") == nullptr) {
    endwin();
    const char* type = std::getenv("TERM");
    throw Error("a terminal of type '{}' cannot show this; --frames 0 prints plain text",
                type != nullptr ? type : "");
  }
  cbreak();
  noecho();
  keypad(stdscr, true);
  nodelay(stdscr, true);
  set_escdelay(50);
  curs_set(0);
  draw();
}

Screen::~Screen() {
  endwin();
  delscreen(terminal_);
}

void Screen::show(live::Frame frame) {
  if (!room_.is_paused || !frame_) {
    frame_ = std::move(frame);
    draw();
  }
}

bool Screen::attend(int milliseconds) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  poll(&input, 1, milliseconds);
  if ((input.revents & (POLLHUP | POLLERR | POLLNVAL)) != 0) {
    return false;
  }
  for (int key = 0; (key = getch()) != ERR; draw()) {
    if (key != KEY_RESIZE && !press(key)) {
      return false;
    }
  }
  return true;
}

bool Screen::press(int key) {
  constexpr int kEscape = 27;
  if (key == 'q' || std::exchange(shows_help_, false)) {
    return key != 'q';
  }
  for (size_t index = 0; index < kOrderNames.size(); ++index) {
    choice_.order = key == kOrderNames.at(index)[0] ? static_cast<Order>(index) : choice_.order;
  }
  if (key == 's') {
    choice_.order =
        static_cast<Order>((static_cast<size_t>(choice_.order) + 1) % kOrderNames.size());
  } else if (key == KEY_DOWN || key == 'j') {
    choose_neighbour(1);
  } else if (key == KEY_UP || key == 'k') {
    choose_neighbour(-1);
  } else if (key == 'a' || key == kEscape) {
    choice_.pid = choice_.rank = -1;
  } else if (key == '\t') {
    room_.only_table = (room_.only_table + 1) % (kTableCount + 1);
  } else if (const auto digit = static_cast<size_t>(key - '0'); digit <= kTableCount) {
    room_.only_table = digit;
  } else if (key == ' ' || key == 'p') {
    room_.is_paused = !room_.is_paused;
  }
  shows_help_ = key == 'h' || key == '?';
  return true;
}

// Above the first is the whole run.
void Screen::choose_neighbour(ptrdiff_t step) {
  if (!frame_) {
    return;
  }
  std::vector<const live::ProcessFrame*> list{nullptr};
  ptrdiff_t place = 0;
  for (const auto& row : Summary(*frame_, choice_).processes) {
    const live::ProcessFrame* process = row.first;
    // After an exec, one process has two rows.
    if (std::none_of(list.begin() + 1, list.end(),
                     [process](const auto* other) { return other->pid == process->pid; })) {
      const bool is_chosen = (choice_.pid >= 0 || choice_.rank >= 0) && choice_.takes(*process);
      place = is_chosen ? std::ssize(list) : place;
      list.push_back(process);
    }
  }
  const live::ProcessFrame* next =
      *(list.begin() + std::clamp<ptrdiff_t>(place + step, 0, std::ssize(list) - 1));
  choice_.rank = next != nullptr ? next->rank : -1;
  choice_.pid = next != nullptr && next->rank < 0 ? int64_t{next->pid} : -1;
}

void Screen::draw() const {
  Room room = room_;
  room.columns = static_cast<size_t>(COLS);
  room.rows = static_cast<size_t>(std::max(LINES - 1, 1));
  std::vector<Line> page;
  if (shows_help_) {
    for (const char* text : kHelp) {
      page.push_back({text, *text != ' ' ? Line::Style::kBold : Line::Style::kPlain});
    }
  } else {
    page = frame_ ? lay_out(Summary(*frame_, choice_), room) : std::vector<Line>{{"Measuring..."}};
  }
  page.resize(room.rows);
  page.push_back({shows_help_ ? "any key goes back" : kFooter, Line::Style::kHeading});
  erase();
  for (int row = 0; row < LINES; ++row) {
    put(row, page.at(static_cast<size_t>(row)));
  }
  refresh();
}

}  // namespace shim::top
