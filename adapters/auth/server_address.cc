#include "adapters/auth/server_address.h"

#include <curl/curl.h>

#include <filesystem>
#include <memory>

#include "reckon/text.h"

namespace reckon {
namespace {

std::string part_of(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, flags) != CURLUE_OK) return {};
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text;
}

}  // namespace

std::optional<ServerAddress> parse_server_address(std::string_view url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> owner(curl_url(), curl_url_cleanup);
  CURLU* parsed = owner.get();
  if (curl_url_set(parsed, CURLUPART_URL, std::string(url).c_str(), CURLU_ALLOW_SPACE) != CURLUE_OK)
    return std::nullopt;
  ServerAddress address;
  address.scheme = to_lower(part_of(parsed, CURLUPART_SCHEME));
  if (address.scheme != "https" && address.scheme != "http") return std::nullopt;
  address.host = part_of(parsed, CURLUPART_HOST);
  address.port = part_of(parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT);
  const std::filesystem::path path = part_of(parsed, CURLUPART_PATH, CURLU_URLDECODE);
  address.prefix = percent_encode(path.lexically_normal().native(), "-._~/:@$&+,;=");
  while (address.prefix.ends_with('/')) address.prefix.pop_back();
  if (const std::string user = part_of(parsed, CURLUPART_USER, CURLU_URLDECODE); !user.empty())
    address.login = user + ":" + part_of(parsed, CURLUPART_PASSWORD, CURLU_URLDECODE);

  for (const CURLUPart part : {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_PATH, CURLUPART_QUERY, CURLUPART_FRAGMENT})
    curl_url_set(parsed, part, nullptr, 0);
  address.url = part_of(parsed, CURLUPART_URL);
  if (address.url.ends_with('/')) address.url.pop_back();
  address.url += address.prefix;
  return address;
}

}  // namespace reckon
