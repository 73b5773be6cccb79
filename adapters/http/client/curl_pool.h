// Private to the transport.
#pragma once

#include <curl/curl.h>

#include <functional>
#include <unordered_set>
#include <vector>

#include "adapters/http/client/carrier.h"
#include "adapters/system/event_loop.h"

namespace reckon {

struct CurlListDeleter {
  void operator()(curl_slist* list) const { curl_slist_free_all(list); }
};
using CurlList = std::unique_ptr<curl_slist, CurlListDeleter>;
CurlList make_curl_list(const std::vector<std::string>& lines);

TransferFailure transfer_failure(CURLcode result);
TransferFailure transfer_failure(CURL* handle, CURLcode result);

// What $SSL_CERT_FILE and $SSL_CERT_DIR hold. libcurl reads neither, and OpenSSL finds only files named by hash.
std::string roots_from_environment();

// The connections made with one set of TLS material, and the handles that use them, driven by the event loop.
class CurlPool {
 public:
  // `progressed` is called from the loop, outside libcurl, whenever take_finished() may have something.
  CurlPool(EventLoop& loop, const ClusterConfig& config, TlsMaterial tls, std::function<void()> progressed);
  ~CurlPool();

  // Its host is the name for TLS, so a request must carry host_header().
  const std::string& base_url() const { return base_url_; }
  const std::string& host_header() const { return host_header_; }

  // A handle that has everything set that does not depend on the request.
  CURL* borrow();
  void start(CURL* handle);
  void give_back(CURL* handle);

  // libcurl tells only one transfer that the peer has ended TLS. While the socket stays open, the others would wait
  // for their deadlines. Each call tells one more.
  void read_again();

  // Null if there is none.
  CURL* take_finished(CURLcode& result);

 private:
  static int on_socket(CURL* handle, curl_socket_t socket, int what, void* self, void* assigned);
  static int on_timeout(CURLM* multi, long milliseconds, void* self);
  void act(curl_socket_t socket, int events);
  CURL* new_handle() const;

  EventLoop& loop_;
  const ClusterConfig& config_;
  TlsMaterial tls_;
  std::function<void()> progressed_;
  std::string base_url_;
  std::string host_header_;
  std::string proxy_;
  std::string added_roots_;
  CurlList connect_to_;
  CURLM* multi_;
  Timer timer_;
  std::vector<CURL*> spare_;
  std::unordered_set<CURL*> lent_;
  std::unordered_set<int> sockets_;
};

}  // namespace reckon
