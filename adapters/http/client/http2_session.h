// Private to the transport.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "adapters/http/client/carrier.h"

struct nghttp2_session;

namespace reckon {

// The client's side of one HTTP/2 connection, on nghttp2: requests and bytes in, bytes and replies out. It has no I/O.
class Http2Session {
 public:
  explicit Http2Session(std::string_view base_url);
  Http2Session(const Http2Session&) = delete;
  Http2Session& operator=(const Http2Session&) = delete;
  ~Http2Session();

  bool has_room() const;
  bool ended() const;
  size_t open_streams() const { return streams_.size(); }
  uint64_t streams_started() const { return streams_started_; }

  // Returns the stream's number.
  int32_t submit(Transfer& transfer);
  void reset(int32_t stream);

  void receive(std::string_view bytes);
  std::string take_output();
  void connection_lost();

  // Their responses are complete. One that the server says it never looked at has `sent` false again.
  std::vector<Transfer*> take_finished() { return std::exchange(finished_, {}); }

 private:
  struct Stream {
    Transfer* transfer = nullptr;
    size_t body_sent = 0;
    bool complete = false;
  };
  struct Callbacks;

  Stream* find(int32_t id);
  void learn_headers(const std::shared_ptr<const Identity>& identity);

  nghttp2_session* session_ = nullptr;
  std::string authority_;
  std::string path_prefix_;
  std::string user_agent_;
  std::shared_ptr<const Identity> identity_;
  std::vector<std::pair<std::string, std::string>> identity_headers_;
  std::unordered_map<int32_t, Stream> streams_;
  std::vector<Transfer*> finished_;
  uint64_t streams_started_ = 0;
  bool greeted_ = false;  // Only then is the server's limit on streams known.
  bool lost_ = false;
};

}  // namespace reckon
