#include <algorithm>

#include "replay/credentials/in_text.h"
#include "replay/credentials/names.h"
#include "replay/credentials/scanning.h"

namespace reckon {
namespace {

using namespace scanning;

constexpr size_t kShortestToken = 16;
constexpr std::string_view kTokenPrefixes[] = {"eyJhbGci", "eyJ0eXAi",    "eyJraWQi", "ghp_",  "gho_",  "ghs_",
                                               "ghu_",     "github_pat_", "glpat-",   "xoxb-", "xoxp-", "sk_live_",
                                               "sk-ant-",  "sk-proj-",    "AKIA",     "AIza",  "hvs."};
constexpr std::string_view kSecretPaths[] = {"hooks.slack.com/services/", "discord.com/api/webhooks/"};
// "oidc:alice@example.com" is no password.
constexpr std::string_view kIdentities[] = {"mailto", "oidc", "group", "serviceAccount", "sip"};

// In "scheme://user:password@host/path". People put any character in a password unescaped, so it runs to the last "@".
void find_in_url(std::string_view text, Span url, std::vector<Span>& found) {
  const std::string_view rest = part(text, url);
  const size_t authority = next_of(rest, "/?#", 0);
  const size_t colon = rest.find(':');
  const size_t first_at = rest.find('@');
  if (first_at == kNowhere) return;
  const size_t at = rest.rfind('@');
  if (colon > first_at) {
    if (first_at < authority && first_at >= kShortestToken) found.push_back({url.begin, url.begin + first_at});
    return;
  }
  const bool port = first_at > authority && colon + 1 < authority && skip(rest, "0123456789", colon + 1) == authority;
  if (colon < authority && !port && !rest.starts_with('[') && marks(Marking::kAlways, part(rest, {colon + 1, at})))
    found.push_back({url.begin + colon + 1, url.begin + at});
}

// "user:password@host" without a scheme, as Go's MySQL driver has it.
void find_in_address(std::string_view text, Span word, const KnownValues& known, std::vector<Span>& found) {
  const std::string_view all = part(text, without_trailing(text, ".,:;)\\", word));
  const size_t at = all.rfind('@');
  const size_t colon = all.find(':');
  if (at == kNowhere || colon > at || at + 1 == all.size() || all.substr(at).starts_with("@sha") || known.is_name(all))
    return;
  const std::string_view user = all.substr(0, colon);
  if (!is_one_of(user, kIdentities) && !text.substr(0, word.begin).ends_with("User \"") &&
      marks(Marking::kAlways, part(all, {colon + 1, at})))
    found.push_back({word.begin + colon + 1, word.begin + at});
}

void find_in_word(std::string_view text, Span word, const KnownValues& known, std::vector<Span>& found) {
  const std::string_view all = part(text, word);
  size_t scheme = all.find("://");
  if (scheme == kNowhere) find_in_address(text, word, known, found);
  while (scheme != kNowhere) {
    const size_t begin = scheme + 3;
    scheme = all.find("://", begin);
    find_in_url(text, {word.begin + begin, word.begin + std::min(scheme, all.size())}, found);
  }
  for (const std::string_view path : kSecretPaths) {
    if (const size_t at = all.find(path); at != kNowhere) found.push_back({word.begin + at + path.size(), word.end});
  }
  for (Span name = next_name(all, 0); name.begin < all.size(); name = next_name(all, name.end)) {
    const std::string_view token = part(all, name);
    if (token.size() > kShortestToken &&
        std::ranges::any_of(kTokenPrefixes, [&](std::string_view prefix) { return token.starts_with(prefix); }))
      found.push_back({word.begin + name.begin, word.begin + name.end});
  }
}

}  // namespace

void find_shaped(std::string_view text, const KnownValues& known, std::vector<Span>& found) {
  for (size_t at = 0; at < text.size();) {
    // An apostrophe may be in a password.
    const Span word{at, next_of(text, " \t\r\n\"`", at)};
    find_in_word(text, word, known, found);
    at = word.end + 1;
  }
  for (size_t at = 0; (at = text.find("PRIVATE KEY", at)) != kNowhere;) {
    const size_t body = skip(text, "-", skip(text, " BLOCK", at + std::string_view("PRIVATE KEY").size()));
    const size_t end = text[body - 1] == '-' ? std::min(text.find("-----END", body), text.size()) : body;
    if (end > body) found.push_back({body, end});
    at = end > body ? next_of(text, "Y", end) : body;
  }
}

}  // namespace reckon
