#pragma once

#include <list>

#include "adapters/election/elector.h"

namespace reckon {

// Leadership that takes every one of the options' Leases, so that it excludes whoever campaigns for any of them.
//
// They are claimed in order, so replicas that name them in one order cannot block each other. The later ones are
// watched meanwhile: after a crash they all expire together. The methods are Elector's.
class Election {
 public:
  Election(ApiServer& server, const ElectionOptions& options, Elector::OnChange on_change);

  void stand();
  void resign();
  void abandon();

  bool releasing() const;
  bool leading() const { return leading_; }
  const ElectionOptions& options() const { return electors_.front().options(); }
  std::string obstacle() const;

 private:
  void changed();

  std::list<Elector> electors_;
  Elector::OnChange on_change_;
  bool standing_ = false;
  bool leading_ = false;
};

}  // namespace reckon
