#pragma once

#include <cstdint>
#include <string_view>

#include "reckon/time.h"

namespace reckon {

// One line on standard error that says how far long work has come. It appears only on a terminal, only once the work
// has taken a moment, and is wiped when this goes. update() is cheap enough to call for every record.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  // A `total` of 0 means that it is not known.
  void update(std::string_view step, uint64_t done, uint64_t total);

  // Call it before printing anything else.
  void clear();

 private:
  bool on_terminal_;
  bool drawn_ = false;
  Duration next_draw_;
  unsigned frame_ = 0;
};

// The one that shows a log being read. print() and remark() clear it.
Progress& reading_progress();

}  // namespace reckon
