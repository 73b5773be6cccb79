#include "adapters/kube/sources.h"

#include <limits>

#include "adapters/kube/shared_watch.h"
#include "reckon/view.h"

namespace reckon {

// The sources of one cluster.
class Sources::Cluster {
 public:
  Cluster(ApiServer& server, InputSink& inputs, bool by_namespace)
      : server_(server), inputs_(inputs), by_namespace_(by_namespace) {}

  void open(const Source& source) {
    close(source);
    const Key scope = source.scope();
    const bool crowded = is_named(source) && single_counts_[kind_of(source)] >= kMostSingleWatches;
    if (!crowded || !is_path_segment(scope.ns()) || !is_path_segment(scope.name())) {
      watch_singly(source);
      return;
    }
    const Key shared_scope = shared_scope_of(source);
    const auto give_up = [this](const Source& member) { watch_singly(member); };
    SharedWatch& shared = shared_.try_emplace(shared_scope, server_, shared_scope, inputs_, give_up).first->second;
    if (shared.refused()) {
      watch_singly(source);
    } else {
      shared.add(source);
    }
  }

  void close(const Source& source) {
    if (singles_.erase(source) > 0) {
      if (is_named(source)) --single_counts_[kind_of(source)];
      return;
    }
    const auto shared = shared_.find(shared_scope_of(source));
    if (!is_named(source) || shared == shared_.end()) return;
    shared->second.remove(source);
    if (shared->second.empty() && !shared->second.refused()) shared_.erase(shared);
  }

 private:
  static bool is_named(const Source& source) { return !source.scope().name().empty() && source.selector().empty(); }
  static Key kind_of(const Source& source) { return {source.scope().type(), "", ""}; }

  Key shared_scope_of(const Source& source) const {
    return by_namespace_ ? Key(source.scope().type(), source.scope().ns_value(), "") : kind_of(source);
  }

  void watch_singly(const Source& source) {
    singles_.try_emplace(source, server_, source, inputs_);
    if (is_named(source)) ++single_counts_[kind_of(source)];
  }

  ApiServer& server_;
  InputSink& inputs_;
  bool by_namespace_;
  std::map<Source, Watcher> singles_;
  std::map<Key, size_t> single_counts_;  // Of named sources, by kind.
  std::map<Key, SharedWatch> shared_;
};

struct Sources::Remote {
  Remote(Value text, std::unique_ptr<Transport> connection, ApiServer& home, InputSink& inputs)
      : kubeconfig(std::move(text)),
        transport(std::move(connection)),
        server(home.loop, *transport, home.jitter.between(0, std::numeric_limits<int32_t>::max())),
        cluster(server, inputs, false) {}

  Value kubeconfig;
  std::unique_ptr<Transport> transport;
  ApiServer server;
  Cluster cluster;
};

Sources::Sources(ApiServer& home, Connect connect, InputSink& inputs, bool by_namespace)
    : home_server_(home),
      connect_(std::move(connect)),
      inputs_(inputs),
      by_namespace_(by_namespace),
      home_(std::make_unique<Cluster>(home, inputs, by_namespace)) {}

Sources::~Sources() = default;

void Sources::open(const Source& source, const Value& kubeconfig) {
  const std::string cluster(source.scope().cluster());
  if (cluster.empty()) {
    home_->open(source);
    return;
  }
  const Result<std::shared_ptr<Remote>> remote = remote_for(cluster, kubeconfig);
  close(source);
  if (!remote) {
    inputs_.step(input::Failed{source, kKubeconfigInvalid, remote.error().text()});
    return;
  }
  remote_of_[source] = *remote;
  (*remote)->cluster.open(source);
}

Result<std::shared_ptr<Sources::Remote>> Sources::remote_for(const std::string& name, const Value& kubeconfig) {
  if (const auto found = remotes_.find(name); found != remotes_.end()) {
    if (auto remote = found->second.lock(); remote && remote->kubeconfig == kubeconfig) return remote;
  }
  Result<ClusterConfig> config = parse_inline_kubeconfig(kubeconfig.str());
  RECKON_TRY(config);
  auto remote = std::make_shared<Remote>(kubeconfig, connect_(std::move(*config)), home_server_, inputs_);
  remotes_[name] = remote;
  return remote;
}

void Sources::close(const Source& source) {
  const std::string cluster(source.scope().cluster());
  if (cluster.empty()) {
    home_->close(source);
    return;
  }
  if (const auto open = remote_of_.extract(source)) open.mapped()->cluster.close(source);
  if (const auto found = remotes_.find(cluster); found != remotes_.end() && found->second.expired())
    remotes_.erase(found);
}

void Sources::close_all() {
  remote_of_.clear();
  remotes_.clear();
  home_ = std::make_unique<Cluster>(home_server_, inputs_, by_namespace_);
}

}  // namespace reckon
