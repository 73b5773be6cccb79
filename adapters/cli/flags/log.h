// The flags of the commands that write a log.
#pragma once

#include "adapters/cli/command.h"
#include "store/log_writer.h"

namespace reckon {

constexpr Flag kDataDirFlag{"data-dir", "DIR", "Where the log is kept; made if it is missing"};
constexpr Flag kKeyFileFlag{"key-file", "FILE",
                            "The key that seals the log (default $XDG_CONFIG_HOME/reckon/key, made on first use)"};
constexpr Flag kRetainFlag{"retain", "LIMITS",
                           "How much history to keep: an age, a size, both, or 'forever' (default 7d,1GiB)"};
constexpr Flag kOnUnreadableLogFlag{"on-unreadable-log", "fail|set-aside",
                                    "If the log is damaged, newer or under a lost key: stop (the default), or move it "
                                    "into a side folder and start afresh"};

// Checks the flags and touches no file.
Result<LogOptions> log_options(const Arguments& arguments);

Result<LogWriter::Opened> open_log_for_writing(const Arguments& arguments, const LogOptions& options);

}  // namespace reckon
