#include "controllers/postgres/protocol/lsn.h"

#include <algorithm>

#include "controllers/postgres/protocol/whole_number.h"

namespace reckon::postgres {

uint64_t parse_lsn(std::string_view text) {
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return 0;
  const auto high = parse_whole<uint32_t>(text.substr(0, slash), 16);
  const auto low = parse_whole<uint32_t>(text.substr(slash + 1), 16);
  return high && low ? (uint64_t{*high} << 32) | *low : 0;
}

uint64_t lsn_held_by(const Value& standby) {
  return std::max(parse_lsn(standby["receivedLsn"].str()), parse_lsn(standby["replayLsn"].str()));
}

}  // namespace reckon::postgres
