#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "adapters/auth/exec_plugin.h"
#include "adapters/auth/kubeconfig.h"
#include "reckon/worker.h"

namespace reckon {

// PEM. A connection is good for one of these only.
struct TlsMaterial {
  std::string authority;
  std::string certificate;
  std::string key;
  bool operator==(const TlsMaterial&) const = default;
};

struct Identity {
  TlsMaterial tls;
  std::vector<std::string> headers;
  bool operator==(const Identity&) const = default;
};

// Keeps one cluster's credentials current: files are read again each minute, and a plugin runs again when its
// credential expires. Several transports may share it.
class Credentials {
 public:
  using Listener = std::function<void()>;

  Credentials(Loop& loop, ClusterConfig config) : loop_(loop), config_(std::move(config)), worker_(loop) {}
  ~Credentials() { abandoned_ = true; }

  const ClusterConfig& config() const { return config_; }

  // The same pointer for as long as nothing changes. Null while a plugin runs: `ready` then says when to ask again.
  Result<std::shared_ptr<const Identity>> current(const std::shared_ptr<Listener>& ready);

  // The server would not take this one, so it is renewed early.
  void rejected(const std::shared_ptr<const Identity>& identity);

 private:
  Result<Identity> assemble(const ExecCredential& from_plugin);
  void adopt(const Result<ExecCredential>& from_plugin);
  void start_plugin();

  Loop& loop_;
  ClusterConfig config_;
  std::string token_ = config_.token.data;  // Then the last that its file held.
  std::shared_ptr<const Identity> identity_;
  Error error_;
  Duration renewed_at_ = 0;
  Duration good_until_ = -1;
  std::vector<std::weak_ptr<Listener>> waiting_;  // Not empty while the plugin runs.
  std::atomic<bool> abandoned_ = false;
  Worker worker_;
};

}  // namespace reckon
