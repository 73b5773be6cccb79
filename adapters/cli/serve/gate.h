// Who may ask `reckon serve`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "adapters/http/server/server.h"

namespace reckon {

// "" if the request lacks it.
std::string_view header_of(const HttpServer::Request& request, std::string_view name);

// Any thread may use it.
class Gate {
 public:
  Gate();

  const std::string& token() const { return token_; }

  // Why the request may be from another site's page in the user's browser, by its Host or its Origin.
  static std::optional<std::string_view> objection_to(const HttpServer::Request& request, std::string_view scheme);

  // As a bearer token, or as the parameter `token`.
  bool has_token(const HttpServer::Request& request) const;

  // A browser sends a cookie to every port of the host. So this one opens only the page without its data, which lets
  // that be reloaded with no token in its address.
  std::string cookie() const { return cookie_ + "; HttpOnly; SameSite=Strict; Max-Age=604800"; }
  bool has_cookie(const HttpServer::Request& request) const;

 private:
  bool is_same(std::string_view given, std::string_view secret) const;

  std::string token_;
  std::string cookie_;
};

}  // namespace reckon
