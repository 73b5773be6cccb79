#pragma once

#include <memory>

#include "reckon/external.h"
#include "reckon/http.h"

namespace reckon {

// Blocking requests to one server, for an External's handler. It keeps its connection, takes the proxy from the
// environment, and follows no redirect. One thread uses it.
class HttpClient {
 public:
  explicit HttpClient(const HttpService& service);
  ~HttpClient();

  // It ends when the call is cancelled, whatever the request's own timeout. Any reply is a response, a 500 too.
  Result<HttpResponse> send(const External::Call& call, HttpRequest request);

 private:
  struct Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace reckon
