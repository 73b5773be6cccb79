#include "controllers/aks_pool/version.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "reckon/text.h"

namespace reckon::aks_pool {
namespace {

// Numbers stay text, since they have no size limit.
struct Version {
  std::array<std::string_view, 3> numbers = {"0", "0", "0"};
  std::vector<std::string_view> prerelease;
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool all_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }
bool is_number(std::string_view text) { return all_digits(text) && (text.size() == 1 || text.front() != '0'); }

bool is_identifier(std::string_view text) {
  const auto allowed = [](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '-';
  };
  return !text.empty() && std::ranges::all_of(text, allowed);
}

bool is_prerelease_identifier(std::string_view text) {
  return all_digits(text) ? is_number(text) : is_identifier(text);
}

std::string_view without_v(std::string_view text) { return text.substr(text.starts_with('v') ? 1 : 0); }

// Moves what follows `mark` from `text` to `identifiers`. Returns whether that suffix is valid or absent.
bool take_suffix(std::string_view& text, char mark, bool (*valid)(std::string_view),
                 std::vector<std::string_view>& identifiers) {
  const size_t at = text.find(mark);
  if (at == std::string_view::npos) return true;
  identifiers = split(text.substr(at + 1), '.');
  text = text.substr(0, at);
  return !identifiers.empty() && std::ranges::all_of(identifiers, valid);
}

std::optional<Version> parse(std::string_view text) {
  Version version;
  std::vector<std::string_view> build;
  text = without_v(text);
  if (!take_suffix(text, '+', is_identifier, build)) return std::nullopt;
  if (!take_suffix(text, '-', is_prerelease_identifier, version.prerelease)) return std::nullopt;
  const std::vector<std::string_view> numbers = split(text, '.');
  const size_t fewest = build.empty() && version.prerelease.empty() ? 1 : version.numbers.size();
  if (numbers.size() < fewest || numbers.size() > version.numbers.size() || !std::ranges::all_of(numbers, is_number)) {
    return std::nullopt;
  }
  std::ranges::copy(numbers, version.numbers.begin());
  return version;
}

bool identifier_below(std::string_view a, std::string_view b) {
  if (all_digits(a) != all_digits(b)) return all_digits(a);
  return all_digits(a) ? std::pair(a.size(), a) < std::pair(b.size(), b) : a < b;
}

bool below(const Version& a, const Version& b) {
  if (a.numbers != b.numbers) return std::ranges::lexicographical_compare(a.numbers, b.numbers, identifier_below);
  if (a.prerelease.empty() || b.prerelease.empty()) return !a.prerelease.empty();
  return std::ranges::lexicographical_compare(a.prerelease, b.prerelease, identifier_below);
}

}  // namespace

std::string_view higher_version(std::string_view a, std::string_view b) {
  if (b.empty() || a == b) return a;
  const std::optional<Version> first = parse(a);
  const std::optional<Version> second = parse(b);
  return second && (!first || below(*first, *second)) ? b : a;
}

std::string_view choose_version(std::string_view machine_pool, std::string_view auto_upgrade, std::string_view stored) {
  const std::string_view wanted = without_v(higher_version(machine_pool, auto_upgrade));
  return wanted.empty() ? stored : higher_version(wanted, stored);
}

}  // namespace reckon::aks_pool
