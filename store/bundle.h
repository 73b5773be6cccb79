// A log in one file, written front to back so that it can go down a pipe. store/README.md gives the bytes.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "store/segment.h"

namespace reckon {

class BundleWriter {
 public:
  using Output = std::function<Result<void>(std::string_view bytes)>;

  // With a key file the bundle is sealed under it. Without, it is marked as masked, and anyone can open it.
  static Result<BundleWriter> begin(Output output, const std::optional<std::string>& key_file);

  // For a LogWriter.
  const LogStorage& storage() const { return storage_; }

  // After the LogWriter's last sync. A bundle without its end does not open.
  Result<void> finish();

 private:
  BundleWriter(LogStorage storage, std::string head) : storage_(std::move(storage)), head_(std::move(head)) {}

  LogStorage storage_;
  std::string head_;
};

bool is_bundle(const std::string& path);

// The key is read only for a sealed bundle. Errors: kWrongKey, kNewerFormat, kCorrupt.
Result<LogStorage> open_bundle(const std::string& path, const std::string& key_file);

}  // namespace reckon
