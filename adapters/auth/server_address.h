#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace reckon {

// The URL of an API server, taken apart.
struct ServerAddress {
  std::string scheme;  // In lower case.
  std::string host;    // An IPv6 address keeps its brackets.
  std::string port;    // Never empty.
  std::string prefix;  // Encoded, and with no final slash.
  std::string login;   // "user:password", if the URL has one.
  std::string url;     // With no login, query, fragment or final slash.

  bool has_tls() const { return scheme == "https"; }
  std::string host_header() const { return port == (has_tls() ? "443" : "80") ? host : host + ":" + port; }
};

// Null unless the scheme is http or https.
std::optional<ServerAddress> parse_server_address(std::string_view url);

}  // namespace reckon
