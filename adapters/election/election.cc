#include "adapters/election/election.h"

#include <algorithm>

namespace reckon {

Election::Election(ApiServer& server, const ElectionOptions& options, Elector::OnChange on_change)
    : on_change_(std::move(on_change)) {
  ElectionOptions one = options;
  one.further_names.clear();
  const auto add = [&] { electors_.emplace_back(server, one, [this](bool /*leading*/) { changed(); }); };
  add();
  for (const std::string& name : options.further_names) {
    one.name = name;
    add();
  }
}

void Election::stand() {
  standing_ = true;
  changed();
}

void Election::resign() {
  standing_ = false;
  for (Elector& elector : electors_) elector.resign();
}

void Election::abandon() {
  standing_ = false;
  for (Elector& elector : electors_) elector.abandon();
}

bool Election::releasing() const { return std::ranges::any_of(electors_, &Elector::releasing); }

std::string Election::obstacle() const {
  const auto stuck = std::ranges::find_if(electors_, [](const Elector& one) { return !one.obstacle().empty(); });
  return stuck == electors_.end() ? "" : stuck->obstacle();
}

void Election::changed() {
  const bool leading = std::ranges::all_of(electors_, &Elector::leading);
  if (std::exchange(leading_, leading) != leading) on_change_(leading);
  if (!standing_) return;
  bool holds_earlier = true;
  for (Elector& elector : electors_) {
    holds_earlier ? elector.stand() : elector.watch();
    holds_earlier = elector.leading();
  }
}

}  // namespace reckon
