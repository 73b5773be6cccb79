#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "adapters/auth/kubeconfig.h"
#include "adapters/kube/api_server.h"
#include "core/engine/input.h"

namespace reckon {

// Makes the transport to another cluster.
using Connect = std::function<std::unique_ptr<Transport>(ClusterConfig)>;

// Every open source, in our cluster and in others. Neither open() nor close() may be called while it reports.
class Sources {
 public:
  // Beyond this, the named sources of a kind share one watch, as do those that select by the same label.
  static constexpr size_t kMostSingleWatches = 24;

  // `by_namespace` says that rights may end at a namespace, so that watches are shared within one only.
  Sources(ApiServer& home, Connect connect, InputSink& inputs, bool by_namespace);
  ~Sources();

  // Opening what is open starts it over. `kubeconfig` is text, for a source in another cluster.
  void open(const Source& source, const Value& kubeconfig);
  void close(const Source& source);
  void close_all();

 private:
  class Cluster;
  struct Remote;

  Result<std::shared_ptr<Remote>> remote_for(const std::string& name, const Value& kubeconfig);

  ApiServer& home_server_;
  Connect connect_;
  InputSink& inputs_;
  bool by_namespace_;
  std::unique_ptr<Cluster> home_;
  std::map<std::string, std::weak_ptr<Remote>> remotes_;  // The newest connection to each cluster.
  std::map<Source, std::shared_ptr<Remote>> remote_of_;
};

}  // namespace reckon
