#include "adapters/kube/sources.h"

#include <limits>

#include "adapters/kube/label_watch.h"
#include "adapters/kube/shared_watch.h"
#include "reckon/view.h"

namespace reckon {

// The sources of one cluster.
class Sources::Cluster {
 public:
  Cluster(ApiServer& server, InputSink& inputs, bool by_namespace)
      : server_(server), inputs_(inputs), by_namespace_(by_namespace) {}

  void open(const Source& source) {
    if (const auto member = sharing_.find(source); member != sharing_.end() && !member->second->refused())
      return member->second->add(source);
    close(source);
    const Source group = group_of(source);
    auto shared = shared_.find(group);
    if (shared == shared_.end() && group && single_counts_[kind_of(group)] >= kMostSingleWatches) shared = share(group);
    if (shared == shared_.end() || shared->second->refused()) return watch_singly(source);
    sharing_[source] = shared->second.get();
    shared->second->add(source);
  }

  void close(const Source& source) {
    const Source group = group_of(source);
    if (singles_.erase(source) > 0 && group) --single_counts_[kind_of(group)];
    if (const auto member = sharing_.extract(source)) {
      member.mapped()->remove(source);
      if (member.mapped()->empty() && !member.mapped()->refused()) shared_.erase(group);
    }
  }

 private:
  using Shared = std::map<Source, std::unique_ptr<WatchSharing>>;

  // What a watch that this source could share would cover, or none.
  Source group_of(const Source& source) const {
    const Key scope = source.scope();
    const std::string_view label = sole_label_of(source);
    const bool named = !scope.name().empty() && source.selector().empty();
    if ((!named && label.empty()) || !is_path_segment(scope.ns()) || !is_path_segment(scope.name())) return {};
    return Source(Key(scope.type(), by_namespace_ ? scope.ns_value() : Value(""), ""), label);
  }

  static Source kind_of(const Source& group) { return Source(Key(group.scope().type(), "", ""), group.selector()); }

  // The single watches of the group join it.
  Shared::iterator share(const Source& group) {
    const auto give_up = [this](const Source& member) {
      sharing_.erase(member);
      watch_singly(member);
    };
    std::unique_ptr<WatchSharing> made;
    if (group.selector().empty()) {
      made = std::make_unique<SharedWatch>(server_, group.scope(), inputs_, give_up);
    } else {
      made = std::make_unique<LabelWatch>(server_, group, inputs_, give_up);
    }
    single_counts_[kind_of(group)] -= std::erase_if(singles_, [&](const auto& single) {
      if (group_of(single.first) != group) return false;
      sharing_[single.first] = made.get();
      made->add(single.first);
      return true;
    });
    return shared_.emplace(group, std::move(made)).first;
  }

  void watch_singly(const Source& source) {
    singles_.try_emplace(source, server_, source, inputs_);
    if (const Source group = group_of(source)) ++single_counts_[kind_of(group)];
  }

  ApiServer& server_;
  InputSink& inputs_;
  bool by_namespace_;
  std::map<Source, Watcher> singles_;
  std::map<Source, size_t> single_counts_;  // Of those that could share, by kind and label.
  Shared shared_;
  std::map<Source, WatchSharing*> sharing_;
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
