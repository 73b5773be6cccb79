#include "adapters/cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "reckon/clock.h"

namespace reckon {
namespace {

constexpr Duration kPatience = 300 * kMillisecond;
constexpr Duration kFrameTime = 100 * kMillisecond;
constexpr size_t kBarWidth = 24;
constexpr std::string_view kWipeLine = "\r\x1b[K";
constexpr std::string_view kSpinner = "|/-\\";

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace

Progress::Progress() : on_terminal_(can_redraw()), next_draw_(steady_time() + kPatience) {}

void Progress::update(std::string_view step, uint64_t done, uint64_t total) {
  if (!on_terminal_ || steady_time() < next_draw_) return;
  next_draw_ = steady_time() + kFrameTime;
  drawn_ = true;
  if (total == 0 || done > total)
    return fmt::print(stderr, "{}{} {}", kWipeLine, step, kSpinner[frame_++ % kSpinner.size()]);
  fmt::print(stderr, "{}{:8} [{:{}}] {:3}%", kWipeLine, step, std::string(kBarWidth * done / total, '#'), kBarWidth,
             100 * done / total);
}

void Progress::clear() {
  if (std::exchange(drawn_, false)) fmt::print(stderr, "{}", kWipeLine);
}

Progress& reading_progress() {
  static Progress progress;
  return progress;
}

}  // namespace reckon
