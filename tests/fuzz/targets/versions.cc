#include <cstdlib>

#include "controllers/aks_pool/version.h"
#include "controllers/postgres/protocol/image.h"
#include "controllers/postgres/protocol/lsn.h"
#include "core/log/resource_version.h"
#include "reckon/text.h"
#include "tests/fuzz/support.h"
#include "tests/fuzz/targets.h"

namespace reckon::fuzz {
namespace {

using aks_pool::choose_version;
using aks_pool::higher_version;

constexpr size_t kLongestVersion = 100;

std::string padded(std::string_view digits) { return std::string(kLongestVersion - digits.size(), '0').append(digits); }

// A text that sorts as Semantic Versioning 2.0.0 orders the version. Empty if it is invalid.
std::string rank_of(std::string_view version) {
  static const std::string number = "(0|[1-9][0-9]*)";
  static const std::string word = "(" + number + "|[0-9]*[A-Za-z-][0-9A-Za-z-]*)";
  static const Pattern valid("v?" + number + "(\\." + number + "(\\." + number + "(-" + word + "(\\." + word +
                             R"()*)?(\+[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?)?)?)");
  if (!valid.matches(version)) return {};
  version = version.substr(0, version.find('+')).substr(version.starts_with('v') ? 1 : 0);
  const size_t dash = version.find('-');
  std::string rank;
  for (const std::string_view part : split(version.substr(0, dash), '.')) rank += padded(part);
  rank.resize(3 * kLongestVersion, '0');
  if (dash == std::string_view::npos) return rank + "~";
  for (const std::string_view part : split(version.substr(dash + 1), '.')) {
    const bool numeric = part.find_first_not_of("0123456789") == std::string_view::npos;
    rank += numeric ? " 0" + padded(part) : " 1" + std::string(part);
  }
  return rank;
}

void check_resource_versions(std::string_view a, std::string_view b) {
  static const Pattern digits("[0-9]+");
  RECKON_CHECK(!is_older_version(a, b) || !is_older_version(b, a));
  if (!digits.matches(a) || !digits.matches(b)) {
    RECKON_CHECK(!is_older_version(a, b));
  } else if (!a.starts_with('0') && !b.starts_with('0')) {
    RECKON_CHECK(is_older_version(a, b) == (padded(a) < padded(b)));
  }
}

void check_postgres(std::string_view text) {
  static const Pattern image("[^@]*:([0-9]+)[^:/@]*(@.*)?");
  const std::vector<std::string> tag = image.groups(text);
  const int64_t major = tag.empty() ? 0 : std::strtoll(tag[1].c_str(), nullptr, 10);
  if (text.find('\0') == std::string_view::npos)
    RECKON_CHECK(postgres::major_version(text) == (major > INT32_MAX ? 0 : major));

  static const Pattern position("0*([0-9A-Fa-f]{1,8})/0*([0-9A-Fa-f]{1,8})");
  const std::vector<std::string> halves = position.groups(text);
  const auto half = [&](size_t index) { return halves.empty() ? 0 : std::stoull(halves[index], nullptr, 16); };
  RECKON_CHECK(postgres::parse_lsn(text) == (half(1) << 32) + half(2));
}

}  // namespace

// The input is three versions, one a line.
void versions(std::string_view input) {
  std::vector<std::string_view> lines = pieces(input, "\n");
  lines.resize(3);
  std::vector<std::string> ranks;
  ranks.reserve(lines.size());
  for (std::string_view& line : lines) ranks.push_back(rank_of(line = line.substr(0, kLongestVersion)));
  for (size_t a = 0; a < 3; ++a) {
    for (size_t b = 0; b < 3; ++b)
      RECKON_CHECK(higher_version(lines[a], lines[b]) == lines[ranks[a] < ranks[b] ? b : a]);
  }
  RECKON_CHECK(higher_version(higher_version(lines[0], lines[1]), lines[2]) ==
               higher_version(lines[0], higher_version(lines[1], lines[2])));
  const std::string chosen = rank_of(choose_version(lines[0], lines[1], lines[2]));
  for (const std::string& rank : ranks) RECKON_CHECK(chosen >= rank);
  check_resource_versions(lines[0], lines[1]);
  check_postgres(lines[0]);
}

}  // namespace reckon::fuzz
