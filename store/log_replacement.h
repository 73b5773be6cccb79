#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "store/io/files.h"
#include "store/segment.h"

namespace reckon {

// A new log that is written beside a data directory's own, if it has one, and takes its place once it is whole.
//
// Guarantees: the directory is locked throughout. Until commit(), and after a crash, readers see the old log; where
// there is none they get an error. Without a commit, all that was made is removed.
class LogReplacement {
 public:
  static Result<std::unique_ptr<LogReplacement>> begin(const std::string& path, const std::string& key_file);

  LogReplacement(std::string path, Descriptor lock) : path_(std::move(path)), lock_(std::move(lock)) {}
  LogReplacement(const LogReplacement&) = delete;
  LogReplacement& operator=(const LogReplacement&) = delete;
  ~LogReplacement();

  const std::string& path() const { return path_; }

  // Both have one seal. Let go of all copies before commit().
  const LogStorage& old_log() const { return old_; }
  const LogStorage& new_log() const { return new_; }

  // Paths for a file that belongs to a log, and is replaced with it.
  std::string old_file(std::string_view name) const;
  std::string new_file(std::string_view name) const;

  Result<void> commit();

 private:
  std::string path_;
  Descriptor lock_;
  bool made_folder_ = false;
  bool made_label_ = false;
  bool committing_ = false;
  LogStorage old_ = memory_log();
  LogStorage new_ = memory_log();
};

}  // namespace reckon
