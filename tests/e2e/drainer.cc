// A program on the public API, for test_library.py. A ConfigMap with the key `node` empties that Node of the
// namespace's Pods, and scales the Deployment of its own name to `replicas`.
#include <reckon/answerer.h>
#include <reckon/files.h>
#include <reckon/http_client.h>
#include <reckon/metrics.h>
#include <reckon/reckon.h>

#include <cstdlib>

using namespace reckon;

namespace {

constexpr Kind kPod{"v1", "Pod", "pods"};
constexpr Kind kDeployment{"apps/v1", "Deployment", "deployments"};
constexpr QuestionType kPermit{"permit", QuestionType::Mode::kLive};

// Asks an HTTP service, with a header of its own.
class Permits {
 public:
  explicit Permits(const Value& config) : client_({std::string(config["PERMITS_URL"].str())}) {}

  Result<Value> get(const External::Call& call) {
    const auto reply =
        client_.send(call, {.path = "/permit", .headers = {"X-Ticket: " + std::string(call.arguments.str())}});
    RECKON_TRY(reply);
    return Value::object({{"status", reply->status}});
  }

 private:
  HttpClient client_;
};

Plan drain(const View& view, const Key& key, const std::string& field) {
  const Object order = view.self();
  if (const Value ticket = order.at("/data/ticket")) {
    const Attempt<Value> permit = view.try_ask(question(kPermit, ticket));
    const Value said = permit.known() ? Value(to_json(permit.value["status"])) : permit.message;
    return Plan().report(Change::edit(order).set("/data/permit", said));
  }
  if (!order.at("/data/node")) return {};
  Plan plan;
  plan.also(
      Change::scale(view.get(kDeployment, key.ns(), key.name()), std::stoi(std::string(order.str("/data/replicas")))));
  Value refusal;
  for (const Object& pod : view.list(kPod, key.ns(), "", field + "=" + std::string(order.str("/data/node")))) {
    const Change eviction = Change::evict(pod);
    if (const auto why = eviction.refusal()) refusal = *why;
    plan.also(eviction);
  }
  return plan.report(Change::edit(order).set("/data/refusal", refusal));
}

}  // namespace

int main(int argc, char** argv) {
  const char* home = std::getenv("HOME");
  const auto needs = [folder = std::string(home != nullptr ? home : "")](const char* name) {
    return [path = folder + "/" + name]() -> Result<void> {
      RECKON_TRY(read_file(path));
      return {};
    };
  };
  const Controller controllers[] = {{
      .name = "drainer",
      .summary = "Empties Nodes",
      .reconcilers = {{kConfigMap, [field = std::string("spec.nodeName")](
                                       const View& view, const Key& key) { return drain(view, key, field); }}},
      .uses = {{kConfigMap, Watch::kAll, kMayPatch},
               {kPod, Watch::kAsRead, kMayEvict},
               {kDeployment, Watch::kAsRead, kMayScale}},
      .config = {{"PERMITS_URL", ""}},
      .externals = {{kPermit, with_client(&Permits::get)}},
      .lease_name = "drainer-lock",
      .metrics = [scrapes =
                      0](Exposition& out) mutable { out.counter("drainer_scrapes_total", "Scrapes.").add(++scrapes); },
      .health_checks = {{"alive", needs("alive")}},
      .readiness_checks = {{"warm", needs("warm")}},
  }};
  return run_program(argc, argv, controllers);
}
