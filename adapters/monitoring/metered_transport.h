#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "adapters/monitoring/exposition.h"
#include "reckon/http.h"
#include "reckon/loop.h"

namespace reckon {

class State;

// Passes requests on, and notes how they end and when each watch last heard from the server.
class MeteredTransport final : public Transport {
 public:
  MeteredTransport(Loop& loop, Transport& inner, std::string host)
      : loop_(loop), inner_(inner), host_(std::move(host)) {}

  // Whether the latest reply was a 401.
  bool rejected() const { return rejected_; }

  // `state` may be null. It tells which broken watches are still wanted.
  void expose(Exposition& out, const State* state) const;

 private:
  struct Flight {
    Call call;
    std::string watched;  // The resource, if it is a watch.
    Duration heard_at = 0;
  };

  uint64_t start(HttpRequest request, Done done) override;
  void cancel(uint64_t id) override { flights_.erase(id); }
  void withdraw(uint64_t id) override;
  void ended(const Flight& flight, Method method, const HttpResponse& response);

  Loop& loop_;
  Transport& inner_;
  std::string host_;
  uint64_t last_id_ = 0;
  std::unordered_map<uint64_t, Flight> flights_;
  std::map<std::pair<Method, int>, uint64_t> replies_;
  std::map<std::string, Duration> broken_;  // When each resource whose watch is not open again was last heard of.
  uint64_t stalls_ = 0;
  bool rejected_ = false;
};

}  // namespace reckon
