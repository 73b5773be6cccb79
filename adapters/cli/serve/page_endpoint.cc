#include "adapters/cli/serve/page_endpoint.h"

#include <fmt/core.h>

#include <chrono>
#include <future>
#include <string>

#include "adapters/cli/progress.h"
#include "reckon/clock.h"
#include "reckon/text.h"
#include "replay/report/report.h"
#include "replay/serve/page_answers.h"

namespace reckon {

Result<ListenAddress> PageEndpoint::listen(uint16_t port) {
  Result<std::unique_ptr<HttpServer>> server =
      HttpServer::start({.address = {"127.0.0.1", port}}, [this](const HttpServer::Request& request) {
        HttpServer::Response response = respond(request);
        response.headers.insert({{"Cache-Control", "no-store"},
                                 {"Content-Security-Policy", "frame-ancestors 'none'"},
                                 {"Cross-Origin-Resource-Policy", "same-origin"},
                                 {"Referrer-Policy", "no-referrer"}});
        return response;
      });
  RECKON_TRY(server);
  server_ = std::move(*server);
  return server_->address();
}

HttpServer::Response PageEndpoint::respond(const HttpServer::Request& request) {
  if (const auto objection = Gate::objection_to(request, "http")) return {403, fmt::format("{}\n", *objection)};
  const bool is_page = request.path == "/";
  if (!gate_.has_token(request) && !(is_page && gate_.has_cookie(request)))
    return {401, "open the address that this reckon serve printed, with its token\n"};
  if (request.method != "GET") return {405, "a history is read-only\n"};
  if (is_page) return {200, served_page(), "text/html; charset=utf-8", {{"Set-Cookie", gate_.cookie()}}};
  if (request.path == "/growth") return {200, std::to_string(growths_), "application/json"};
  if (request.path == "/events" || request.path == "/object") return from_history(request);
  return {404, "there is no such page\n"};
}

Result<std::string> PageEndpoint::events(const HttpServer::Fields& query) {
  if (last_events_ && last_events_->first == query) return last_events_->second;
  Result<std::string> json = events_answer(served_, words_, query);
  if (json) last_events_ = {query, *json};
  return json;
}

HttpServer::Response PageEndpoint::from_history(const HttpServer::Request& request) {
  const auto promise = std::make_shared<std::promise<HttpServer::Response>>();
  std::future<HttpServer::Response> answered = promise->get_future();
  loop_.post([this, promise, is_object = request.path == "/object", query = request.query] {
    words_.now = wall_time();
    Result<std::string> json = is_object ? object_answer(served_, words_, query) : events(query);
    reading_progress().clear();
    if (json) return promise->set_value({200, std::move(*json), "application/json"});
    promise->set_value({json.error().code == ErrorCode::kCorrupt ? 500 : 400, printable(json.error().text()) + "\n"});
  });
  while (answered.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    if (stopping_) return {503, "reckon serve is ending\n"};
  }
  return answered.get();
}

}  // namespace reckon
