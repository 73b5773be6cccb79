#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "adapters/cli/serve/gate.h"
#include "reckon/loop.h"
#include "replay/diagnose/diagnose.h"
#include "replay/serve/served_history.h"

namespace reckon {

// The page of `reckon serve`, on loopback. It has no TLS, since a browser would not trust the certificate.
// The history is read on the loop's thread alone. Once this is gone, the loop must not run again.
class PageEndpoint {
 public:
  PageEndpoint(Loop& loop, ServedHistory& served, const Gate& gate, DiagnoseOptions words)
      : loop_(loop), served_(served), gate_(gate), words_(std::move(words)) {}
  PageEndpoint(const PageEndpoint&) = delete;
  PageEndpoint& operator=(const PageEndpoint&) = delete;
  ~PageEndpoint() { stopping_ = true; }

  Result<ListenAddress> listen(uint16_t port);

  // Open pages then load what is new.
  void note_growth() {
    last_events_.reset();
    ++growths_;
  }

 private:
  HttpServer::Response respond(const HttpServer::Request& request);
  HttpServer::Response from_history(const HttpServer::Request& request);
  Result<std::string> events(const HttpServer::Fields& query);

  Loop& loop_;
  ServedHistory& served_;
  const Gate& gate_;
  DiagnoseOptions words_;
  std::optional<std::pair<HttpServer::Fields, std::string>> last_events_;  // For a reload, or a second tab.
  std::atomic<uint64_t> growths_ = 0;
  std::atomic<bool> stopping_ = false;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace reckon
