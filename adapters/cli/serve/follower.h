#pragma once

#include <string>

#include "adapters/cli/command.h"
#include "replay/serve/served_history.h"

namespace reckon {

// Opens a command's sources again when their files change.
class Follower {
 public:
  // Make it before they are first opened.
  explicit Follower(const Arguments& arguments) : arguments_(arguments), stamp_(stamp()) {}

  // Whether there was something new. After an error, it tries again at the next change.
  Result<bool> catch_up(ServedHistory& served);

 private:
  std::string stamp() const;

  const Arguments& arguments_;
  std::string stamp_;
};

}  // namespace reckon
