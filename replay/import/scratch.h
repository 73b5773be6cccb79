#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "store/io/files.h"
#include "store/segment.h"

namespace reckon {

// Bytes that are kept in memory while they are few, and then in a file without a name under $TMPDIR, which no crash
// can leave behind. Seal whatever may be secret first.
class ScratchFile {
 public:
  struct Extent {
    uint64_t offset = 0;
    size_t size = 0;
  };

  Result<Extent> append(std::string_view bytes);
  Result<std::string> read(const Extent& extent) const;

 private:
  std::string memory_;  // The first bytes; the file has the rest.
  Descriptor file_;
  uint64_t size_ = 0;
};

// An empty log in a ScratchFile, under a throwaway key.
LogStorage scratch_log();

}  // namespace reckon
