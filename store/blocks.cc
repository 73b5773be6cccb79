#include "store/blocks.h"

namespace reckon {
namespace {

void append_big_endian(uint64_t number, std::string& out) {
  for (int shift = 56; shift >= 0; shift -= 8) out += static_cast<char>(number >> shift);
}

uint64_t big_endian(std::string_view bytes) {
  uint64_t number = 0;
  for (const char byte : bytes) number = (number << 8) | static_cast<uint8_t>(byte);
  return number;
}

}  // namespace

std::string BlockKey::bytes() const {
  std::string out;
  append_big_endian(segment, out);
  out += static_cast<char>(part);
  append_big_endian(index, out);
  return out;
}

std::optional<BlockKey> BlockKey::from_bytes(std::string_view bytes) {
  if (bytes.size() != 17 || static_cast<uint8_t>(bytes[8]) > static_cast<uint8_t>(BlockPart::kRecords))
    return std::nullopt;
  return BlockKey{big_endian(bytes.substr(0, 8)), static_cast<BlockPart>(bytes[8]), big_endian(bytes.substr(9))};
}

Result<std::optional<Block>> MemoryBlocks::next(const BlockKey& from) {
  const auto found = all.lower_bound(from);
  return found == all.end() ? std::nullopt : std::optional(Block{found->first, found->second});
}

Result<void> MemoryBlocks::put(const BlockKey& key, std::string_view bytes) {
  all[key] = bytes;
  return {};
}

Result<void> MemoryBlocks::trim(uint64_t first_kept) {
  all.erase(all.begin(), all.lower_bound({first_kept}));
  return {};
}

}  // namespace reckon
