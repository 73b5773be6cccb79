#include "adapters/cli/serve/gate.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>

#include "reckon/text.h"
#include "replay/serve/list_options.h"
#include "store/seal.h"

namespace reckon {
namespace {

std::string random_word(size_t bytes) { return absl::BytesToHexString(random_bytes(bytes)); }

// Any port will do, since a tunnel may have another.
bool is_loopback_host(std::string_view host) {
  const bool has_port = !host.ends_with(']') && host.find(':') != std::string_view::npos;
  const Result<ListenAddress> address = ListenAddress::parse(to_lower(host) + (has_port ? "" : ":80"));
  return address && (address->host == "127.0.0.1" || address->host == "localhost" || address->host == "::1");
}

}  // namespace

std::string_view header_of(const HttpServer::Request& request, std::string_view name) {
  return parameter(request.headers, name);
}

// Each server has a cookie of its own name, so that several can be open.
Gate::Gate()
    : token_(random_word(Seal::kKeyBytes)), cookie_(fmt::format("reckon-{}={}", random_word(4), random_word(16))) {}

std::optional<std::string_view> Gate::objection_to(const HttpServer::Request& request, std::string_view scheme) {
  const std::string_view host = header_of(request, "host");
  if (!is_loopback_host(host)) return "the Host header must name 127.0.0.1 or localhost";
  if (request.headers.contains("origin") && header_of(request, "origin") != fmt::format("{}://{}", scheme, host))
    return "the request is from a page of another origin";
  return std::nullopt;
}

bool Gate::has_token(const HttpServer::Request& request) const {
  return is_same(header_of(request, "authorization"), "Bearer " + token_) ||
         is_same(parameter(request.query, "token"), token_);
}

bool Gate::has_cookie(const HttpServer::Request& request) const {
  return std::ranges::any_of(split(header_of(request, "cookie"), ';'),
                             [&](std::string_view one) { return is_same(trim(one), cookie_); });
}

// Comparing hashes under a secret key tells nothing by how long it takes.
bool Gate::is_same(std::string_view given, std::string_view secret) const {
  return keyed_hash(token_, given) == keyed_hash(token_, secret);
}

}  // namespace reckon
