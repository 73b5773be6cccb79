#include "core/testkit/fake_server.h"

#include "reckon/patch.h"

namespace reckon {
namespace {

Value status(int code, std::string_view reason) {
  return Value::object({{"kind", "Status"}, {"code", code}, {"reason", reason}, {"message", reason}});
}

}  // namespace

WriteOutcome serve_write(FakeCluster& cluster, const WriteRequest& request, Time now) {
  const Write& write = request.write;
  const Value live = cluster.get(write.key);
  if (!live && write.verb != Verb::kCreate) return {request, WriteResult::kConflict, 404, status(404, "NotFound")};
  if (write.uid != live.at("/metadata/uid") ||
      (write.resource_version && write.resource_version != live.at("/metadata/resourceVersion"))) {
    return {request, WriteResult::kConflict, 409, status(409, "Conflict"), live};
  }
  Value wanted = apply_merge_patch(live, write.body);
  if (cluster.admission) wanted = cluster.admission(write.key, wanted);
  if (wanted["kind"].str() == "Status")
    return {request, WriteResult::kRefused, static_cast<int>(wanted["code"].integer()), wanted};
  WriteOutcome outcome{request, WriteResult::kStored, 200};
  if (removes(write.verb)) cluster.remove(write.key, now);
  outcome.reply = removes(write.verb) ? cluster.get(write.key).or_else(status(200, "Success"))
                                      : cluster.store(write.key, wanted, now);
  if (outcome.needs_read()) outcome.current = cluster.get(write.key);
  return outcome;
}

void deliver(const FakeCluster::Event& event, const Source& source, InputSink& inputs) {
  if (source.covers(event.key, event.after)) {
    inputs.step(input::Changed{source, event.after});
  } else if (source.covers(event.key, event.before)) {
    inputs.step(input::Deleted{source, event.before});
  }
}

}  // namespace reckon
