#include "core/testkit/schemas.h"

#include <fmt/core.h>

#include <vector>

#include "core/testkit/schema_cursor.h"
#include "reckon/pointer.h"
#include "reckon/text.h"

namespace reckon {
namespace {

std::span<const std::string_view> versions_of(const Kind& kind) {
  return kind.versions.empty() ? std::span(&kind.api_version, 1) : kind.versions;
}

// `where` is the part of a path that is known, and `cursor` stands at its end.
std::string unknown_step(const SchemaCursor& cursor, std::string_view where, std::string_view step) {
  return fmt::format("{} {}", where.empty() ? "the object" : where, cursor.why_not(step));
}

using Move = SchemaCursor (SchemaCursor::*)(std::string_view step) const;

// Why the path is not known, if it is not.
std::optional<std::string> follow(SchemaCursor cursor, std::string_view path, Move move) {
  for (std::string_view rest = path; !rest.empty();) {
    const std::string_view where = path.substr(0, path.size() - rest.size());
    const std::string_view step = pop_step(rest);
    SchemaCursor next = (cursor.*move)(step);
    if (!next) return unknown_step(cursor, where, step);
    cursor = std::move(next);
  }
  return std::nullopt;
}

struct Unknown {
  std::string path;
  std::string why;
};

std::optional<Unknown> first_unknown_pointer(const SchemaCursor& root, const Value& pointers) {
  for (const Value& pointer : pointers.items()) {
    if (auto why = follow(root, pointer.str(), &SchemaCursor::step)) return Unknown{std::string(pointer.str()), *why};
  }
  return std::nullopt;
}

std::optional<Unknown> first_unknown_member(const SchemaCursor& cursor, const std::string& where, const Value& value) {
  for (size_t i = 0; i < value.size(); ++i) {
    const Value& child = value.children()[i];
    if (child.is_null()) continue;  // A merge patch may remove what should never have been there.
    const std::string name = value.is_array() ? std::to_string(i) : std::string(value.shape().item(i).str());
    const std::string path = pointer_to(where, name);
    const SchemaCursor next = value.is_array() ? cursor.items() : cursor.member(name);
    if (!next) return Unknown{path, unknown_step(cursor, where, std::string_view(path).substr(where.size() + 1))};
    if (auto unknown = first_unknown_member(next, path, child)) return unknown;
  }
  return std::nullopt;
}

std::string describe(std::string_view controller, std::string_view use, std::string_view kind,
                     std::string_view api_version, const Unknown& unknown) {
  return fmt::format("controller {} {} {} of {} in {}, but {}", controller, use, unknown.path, kind, api_version,
                     unknown.why);
}

}  // namespace

Result<Schemas> Schemas::from_crds(std::span<const Value> crds) {
  Schemas all;
  all.object_meta_ = object_meta_schema();
  for (const Value& crd : crds) {
    if (crd["kind"] != "CustomResourceDefinition") continue;  // A release's manifest holds more.
    const std::string_view group = crd.at("/spec/group").str();
    const std::string_view kind = crd.at("/spec/names/kind").str();
    if (kind.empty() || crd.at("/spec/versions").empty())
      return fail(fmt::format("CRD {} lacks spec.names.kind or spec.versions", crd.at("/metadata/name").str()));
    for (const Value& version : crd.at("/spec/versions").items()) {
      const std::string api_version = fmt::format("{}{}{}", group, group.empty() ? "" : "/", version["name"].str());
      const Value schema = version.at("/schema/openAPIV3Schema");
      if (!schema.is_object())
        return fail(fmt::format("the CRD of {} in {} lacks schema.openAPIV3Schema", kind, api_version));
      all.schemas_ =
          all.schemas_.with(pointer_to(pointer_to("", kind), api_version), all.of(api_version, kind).appended(schema));
    }
  }
  return all;
}

Value Schemas::of(std::string_view api_version, std::string_view kind) const { return schemas_[kind][api_version]; }

Value Schemas::of(const Kind& kind) const {
  Value all;
  for (const std::string_view version : versions_of(kind)) {
    for (const Value& schema : of(version, kind.kind).items()) all = all.appended(schema);
  }
  return all;
}

bool Schemas::has(const Kind& kind) const { return !of(kind).empty(); }

std::optional<std::string> Schemas::check(const Controller& controller) const {
  for (const Use& use : controller.uses) {
    const SchemaCursor root(of(use.kind), object_meta_);
    for (const auto& [verb, patterns] : {std::pair("masks", &use.sensitive), std::pair("drops", &use.dropped)}) {
      for (const std::string_view pattern : *patterns) {
        const std::optional<std::string> why = follow(root, pattern, &SchemaCursor::pattern_step);
        if (!why) continue;
        std::vector<std::string> versions;
        for (const std::string_view version : versions_of(use.kind)) {
          if (!has(use.kind) || of(version, use.kind.kind)) versions.emplace_back(version);
        }
        return describe(controller.name, verb, use.kind.kind, join(versions, " or "), {std::string(pattern), *why});
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> Schemas::check(const Decision& decision) const {
  const auto root = [&](const Key& key) { return SchemaCursor(of(key.api_version(), key.kind()), object_meta_); };
  const auto fault = [&](std::string_view verb, const Key& key, const Unknown& unknown) {
    return describe(decision.task.controller.str(), verb, key.kind(), key.api_version(), unknown);
  };
  // Writes first, since a part that a plan sets also counts as read.
  for (const Write& write : decision.writes) {
    const SchemaCursor cursor = root(write.key);
    if (const auto unknown = first_unknown_pointer(cursor, write.owned)) return fault("writes", write.key, *unknown);
    if (const auto unknown = first_unknown_member(cursor, "", write.body)) return fault("writes", write.key, *unknown);
  }
  for (const Read& read : decision.reads) {
    if (read.key.is_question()) continue;
    if (const auto unknown = first_unknown_pointer(root(read.key), read.fields))
      return fault("reads", read.key, *unknown);
  }
  return std::nullopt;
}

}  // namespace reckon
