// A small controller for the engine's tests: a Widget owns a Part of the same name.
#pragma once

#include "core/engine/engine.h"
#include "reckon/controller.h"
#include "reckon/scenario.h"

namespace reckon {

constexpr Kind kWidget{"test.dev/v1", "Widget", "widgets"};
constexpr Kind kPart{"test.dev/v1", "Part", "parts"};

constexpr std::string_view kOneWidget = R"(
{apiVersion: test.dev/v1, kind: Widget, metadata: {namespace: a, name: w}, spec: {part: {size: 1}, unread: 1}}
)";

inline Plan reduce_widget(const View& view, const Key& key) {
  const Object widget = view.self();
  const Object part = view.get(kPart, key.ns(), key.name());
  Plan plan;
  if (widget.deleting()) {
    plan.then(Change::remove(part));
    return part ? plan.waiting("its Part to go") : plan.then(Change::edit(widget).remove_finalizer("test.dev/part"));
  }
  const Change built = Change::ensure(part).set("/spec", widget.at("/spec/part")).owned_by(widget);
  const std::optional<std::string> refusal = built.refusal();
  return plan.then(Change::edit(widget).add_finalizer("test.dev/part"))
      .then(built)
      .report(Change::edit(widget)
                  .set_condition({"Built", refusal ? "False" : "True", "Tried", "", refusal.value_or("")},
                                 ConditionStyle::kKubernetes)
                  .event("Normal", "Tried", "tried to build it"));
}

inline Controller widget_controller(Reducer reduce = reduce_widget) {
  return {"widget",
          "Builds parts",
          {{kWidget, reduce}},
          {{kWidget, Watch::kAll, kMayPatch | kMayPatchStatus},
           {kPart, Watch::kAll, kMayCreate | kMayPatch | kMayDelete},
           {kSecret, Watch::kAsRead, kMayPatch}}};
}

}  // namespace reckon
